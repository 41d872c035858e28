// Special functions in logs, arranged so that no two large terms cancel, in the value or in its derivatives.
#ifndef STANBF_SPECIAL_HPP
#define STANBF_SPECIAL_HPP

#include "dual.hpp"

namespace stanbf {

using stan::math::HALF_LOG_TWO_PI;
using stan::math::LOG_TWO;
using stan::math::NEGATIVE_INFTY;

// log(1 + exp(x))
inline Dual log1p_exp(const Dual& x) { return x.value > 0 ? x + log1p(exp(-x)) : log1p(exp(x)); }

inline Dual log_sum_exp(const Dual& a, const Dual& b) {
  const Dual &larger = a.value > b.value ? a : b, &smaller = a.value > b.value ? b : a;
  return smaller.value == NEGATIVE_INFTY ? larger : larger + log1p(exp(smaller - larger));
}

// log(1 - exp(x))
inline Dual log1m_exp(const Dual& x) {
  if (std::exp(x.value) == 0) return 0;
  return x.value < -LOG_TWO ? log1p(-exp(x)) : log(chain(-std::expm1(x.value), -std::exp(x.value), x));
}

// log(1 - exp(-exp(x))). Below -40 that is x, to the last digit.
inline Dual log_inv_cloglog(const Dual& x) { return x.value < -40 ? x : log1m_exp(-exp(x)); }

// log(1 + a / b), even if the ratio overflows.
inline Dual log1p_ratio(const Dual& a, const Dual& b) { return a.value > b.value ? log(a + b) - log(b) : log1p(a / b); }

// log(1 + x) - x. Near 0 it is Taylor's series, whose next term is below the rounding error.
inline Dual log1p_minus_x(const Dual& x) {
  const double u = x.value;
  const double series = u * u * (-1. / 2 + u * (1. / 3 + u * (-1. / 4 + u * (1. / 5 - u / 6))));
  return chain(std::abs(u) < 1e-3 ? series : std::log1p(u) - u, -u / (1 + u), x);
}

inline double log_factorial(const Dual& n) { return stan::math::lgamma(n.value + 1); }

// What Stirling's formula leaves out of log Gamma(a). From 15 on, five terms of its series give every digit.
inline Dual stirling_error(const Dual& a) {
  const double x = a.value, r = 1 / x, s = r * r;
  if (x < 15) {
    const double stirling = (x - 0.5) * std::log(x) - x + HALF_LOG_TWO_PI;
    return chain(stan::math::lgamma(x) - stirling, stan::math::digamma(x + 1) - std::log(x) - r / 2, a);
  }
  return chain(r * (1. / 12 - s * (1. / 360 - s * (1. / 1260 - s * (1. / 1680 - s / 1188)))),
               -s * (1. / 12 - s * (1. / 120 - s * (1. / 252 - s * (1. / 240 - s / 132)))), a);
}

// log Gamma(a + n) - log Gamma(a)
inline Dual log_rising_factorial(const Dual& a, const Dual& n) {
  if (n.value == 0) return 0;
  return n * log(a + n) + (a - 0.5) * log1p_ratio(n, a) - n + stirling_error(a + n) - stirling_error(a);
}

// log(x^a exp(-x) / Gamma(a)), as its value at x = a and a deviance (Loader 2000, "Fast and accurate computation of
// binomial probabilities"). `excess` is x - a.
inline Dual log_gamma_kernel(const Dual& a, const Dual& excess, const Dual& log_x) {
  const Dual log_a = log(a);
  const bool is_near = std::abs(excess.value) < a.value / 2;
  const Dual fall = is_near ? a * log1p_minus_x(excess / a) : a * (log_x - log_a) - excess;
  return fall + 0.5 * log_a - HALF_LOG_TWO_PI - stirling_error(a);
}

// A proportion p and its complement q, each to full relative precision.
struct Proportion {
  Dual p, q, log_p, log_q;

  static Proportion of(const Dual& p) { return {p, 1 - p, log(p), log1p(-p)}; }
  static Proportion of_log_odds(const Dual& log_odds) {
    const Dual log_p = -log1p_exp(-log_odds), log_q = -log1p_exp(log_odds);
    return {exp(log_p), exp(log_q), log_p, log_q};
  }
  Proportion complement() const { return {q, p, log_q, log_p}; }
};

// log(p^a q^b / B(a, b))
inline Dual log_beta_kernel(const Dual& a, const Dual& b, const Proportion& x) {
  const Dual excess = b * x.p - a * x.q, log_total = log(a + b);
  return log_gamma_kernel(a, excess, log_total + x.log_p) + log_gamma_kernel(b, -excess, log_total + x.log_q) -
         log_gamma_kernel(a + b, 0, log_total);
}

// log(exp(-x) I_0(x)), by the power series until that nears overflow, and then by the asymptotic one.
inline Dual log_scaled_bessel_i0(const Dual& x) {
  Dual term = 1, sum = 1;
  if (x.value > 500) {
    for (int k = 1; k <= 5; ++k) sum = sum + (term = (k - 0.5) * (k - 0.5) / (2 * k) * term / x);
    return log(sum) - 0.5 * log(x) - HALF_LOG_TWO_PI;
  }
  for (int k = 1; term.value > 1e-17 * sum.value; ++k) sum = sum + (term = 0.25 / (k * k) * term * x * x);
  return log(sum) - x;
}

inline Dual log_normal_density(const Dual& z) { return -0.5 * z * z - HALF_LOG_TWO_PI; }

// From this many deviations on, 20 levels of Laplace's continued fraction for the normal's tail give every digit.
constexpr double kFarNormalTail = 6;

// The standard normal's hazard at t, less t: its mean excess over t.
inline Dual normal_mean_excess(const Dual& t) {
  const double x = t.value;
  if (x < kFarNormalTail) {
    const double hazard = 2 * std::exp(-x * x / 2 - HALF_LOG_TWO_PI) / std::erfc(x * stan::math::INV_SQRT_TWO);
    return chain(hazard - x, hazard * (hazard - x) - 1, t);
  }
  double rest = 0;
  for (int level = 20; level > 1; --level) rest = level / (x + rest);
  const double excess = 1 / (x + rest);
  return chain(excess, excess * (excess - rest), t);
}

inline Dual log_normal_cdf(const Dual& z) {
  const double x = z.value;
  if (x <= -kFarNormalTail) return log_normal_density(z) - log(normal_mean_excess(-z) - z);
  const double tail = std::erfc(std::abs(x) * stan::math::INV_SQRT_TWO) / 2;
  const double density = std::exp(-x * x / 2 - HALF_LOG_TWO_PI);
  return x < 0 ? chain(std::log(tail), density / tail, z) : chain(std::log1p(-tail), density / (1 - tail), z);
}

// The log of the standard normal's upper tail over its density.
inline Dual log_mills_ratio(const Dual& t) {
  return t.value < kFarNormalTail ? log_normal_cdf(-t) - log_normal_density(t) : -log(t + normal_mean_excess(t));
}

}  // namespace stanbf

#endif
