// The logs of the regularised incomplete gamma and beta functions, and of their complements.
#ifndef STANBF_INCOMPLETE_HPP
#define STANBF_INCOMPLETE_HPP

#include "special.hpp"

namespace stanbf {

enum class Tail { lower, upper };

constexpr Tail opposite(Tail tail) { return tail == Tail::lower ? Tail::upper : Tail::lower; }

// The log probability of the tail that is wanted, from that of the tail that was computed.
inline Dual as_tail(Tail wanted, Tail computed, const Dual& log_probability) {
  return wanted == computed ? log_probability : log1m_exp(log_probability);
}

struct Level {
  Dual numerator, denominator;
};

// The log of first + a_1 / (b_1 + a_2 / (b_2 + ...)), where `level(m)` gives a_m and b_m. Lentz's method starts
// from b_1, since `first` may be 0.
template <typename Levels>
Dual log_continued_fraction(const Dual& first, const Levels& level) {
  // Only a point within a tenth of a deviation of the mean, at a shape over 1e10, needs more.
  constexpr int kMostLevels = 20000;
  const Level top = level(1);
  Dual product = top.denominator, ratio = top.denominator, inverse = 0;
  for (int m = 2; m <= kMostLevels; ++m) {
    const Level next = level(m);
    inverse = 1 / (next.denominator + next.numerator * inverse);
    ratio = next.denominator + next.numerator / ratio;
    const Dual factor = ratio * inverse;
    product = product * factor;
    // A whole shape ends the fraction early, but not its derivative.
    bool has_converged = !(std::abs(factor.value - 1) > 1e-14);
    for (int k = 0; k < Dual::kArguments; ++k) {
      const double scale = 1 + std::abs(ratio.slopes[k] / ratio.value);
      if (std::abs(factor.slopes[k]) > 1e-12 * scale) has_converged = false;
    }
    if (has_converged) break;
  }
  return log(first + top.numerator / product);
}

// Below this shape the lower tail is so near 1 that its complement needs a series in which every term is as small as
// the shape. The ratio of its terms is at most a half, so 55 of them give every digit.
constexpr double kTinyShape = 1e-5;
constexpr int kTinyShapeTerms = 55;

// log Gamma(x + a) - log Gamma(x) for a tiny a and an x of at least 1, by the midpoint rule.
inline Dual log_gamma_step(const Dual& x, const Dual& a) {
  const Dual middle = x + 0.5 * a;
  return a * chain(stan::math::digamma(middle.value), stan::math::trigamma(middle.value), middle);
}

// A tail of the gamma distribution with shape a and rate 1. Its log is given too, since x may underflow.
inline Dual log_gamma_tail(Tail tail, const Dual& a, const Dual& x, const Dual& log_x) {
  if (std::isinf(x.value)) return as_tail(tail, Tail::upper, NEGATIVE_INFTY);
  const Dual excess = x - a;
  if (excess.value > 1) {
    const auto level = [&](double m) { return Level{m * (a - m), excess + (2 * m + 1)}; };
    return as_tail(tail, Tail::upper, log_gamma_kernel(a, excess, log_x) - log_continued_fraction(excess + 1, level));
  }
  if (a.value < kTinyShape) {
    Dual term = 1, sum = 0;
    for (int k = 1; k <= kTinyShapeTerms; ++k) sum = sum + (term = -1.0 / k * term * x) / (a + k);
    return as_tail(tail, Tail::lower, a * log_x - log_gamma_step(1, a) + log1p(a * sum));
  }
  // The limit of the beta's fraction, below, as b grows.
  const auto level = [&](double m) {
    const Dual share = x / (a + (2 * m - 1));
    return Level{m * (a + (m - 1)) * share * share, m + m * share + (a + m) / (a + (2 * m + 1)) * (2 * m + 1 - excess)};
  };
  const Dual log_fraction = log_continued_fraction(a / (a + 1) * (1 - excess), level);
  return as_tail(tail, Tail::lower, log_gamma_kernel(a, excess, log_x) - log_fraction);
}

// A tail of the beta distribution. The fraction is that of DiDonato and Morris (1992, ACM TOMS 18, 360-373), which
// holds its precision when one shape is huge.
inline Dual log_beta_tail(Tail tail, const Dual& a, const Dual& b, const Proportion& x) {
  if ((b.value + 1) * x.p.value > (a.value + 1) * x.q.value) return log_beta_tail(opposite(tail), b, a, x.complement());
  if (a.value < kTinyShape) {
    Dual term = 1, sum = 0;
    for (int k = 1; k <= kTinyShapeTerms; ++k) sum = sum + (term = 1.0 / k * term * ((k - b) * x.p)) / (a + k);
    const Dual log_constant = log_gamma_step(b + 1, a) - log1p_ratio(a, b) - log_gamma_step(1, a);
    return as_tail(tail, Tail::lower, a * x.log_p + log_constant + log1p(a * sum));
  }
  const Dual shortfall = a * x.q - b * x.p + 1;
  const auto level = [&](double m) {
    const Dual width = a + (2 * m - 1), step = m * ((b - m) * x.p);
    return Level{(a + (m - 1)) / width * ((a + b + (m - 1)) * x.p / width) * step,
                 m + step / width + (a + m) / (width + 2) * (shortfall + m * (1 + x.q))};
  };
  return as_tail(tail, Tail::lower, log_beta_kernel(a, b, x) - log_continued_fraction(a / (a + 1) * shortfall, level));
}

}  // namespace stanbf

#endif
