// Forward differentiation by all the arguments of a distribution at once. Stan's own `fvar` takes one at a time, and
// squares a divisor, which overflows beyond 1e154.
#ifndef STANBF_DUAL_HPP
#define STANBF_DUAL_HPP

#include <cmath>

namespace stanbf {

struct Dual {
  // No univariate distribution with a stable form has more arguments.
  static constexpr int kArguments = 4;
  double value;
  double slopes[kArguments] = {};

  Dual(double constant) : value(constant) {}
};

// The chain rule: a function of x, given its value and its derivative there.
inline Dual chain(double value, double derivative, const Dual& x) {
  Dual result = value;
  for (int k = 0; k < Dual::kArguments; ++k) result.slopes[k] = derivative * x.slopes[k];
  return result;
}

inline Dual operator-(const Dual& x) { return chain(-x.value, -1, x); }
inline Dual operator*(double a, const Dual& x) { return chain(a * x.value, a, x); }

inline Dual operator+(const Dual& a, const Dual& b) {
  Dual result = a.value + b.value;
  for (int k = 0; k < Dual::kArguments; ++k) result.slopes[k] = a.slopes[k] + b.slopes[k];
  return result;
}
inline Dual operator-(const Dual& a, const Dual& b) { return a + -b; }

inline Dual operator*(const Dual& a, const Dual& b) {
  Dual result = a.value * b.value;
  for (int k = 0; k < Dual::kArguments; ++k) result.slopes[k] = a.slopes[k] * b.value + a.value * b.slopes[k];
  return result;
}

inline Dual operator/(const Dual& a, const Dual& b) {
  Dual result = a.value / b.value;
  for (int k = 0; k < Dual::kArguments; ++k) result.slopes[k] = (a.slopes[k] - result.value * b.slopes[k]) / b.value;
  return result;
}

inline Dual exp(const Dual& x) {
  const double value = std::exp(x.value);
  return chain(value, value, x);
}
inline Dual log(const Dual& x) { return chain(std::log(x.value), 1 / x.value, x); }
inline Dual log1p(const Dual& x) { return chain(std::log1p(x.value), 1 / (1 + x.value), x); }
inline Dual sin(const Dual& x) { return chain(std::sin(x.value), std::cos(x.value), x); }

}  // namespace stanbf

#endif
