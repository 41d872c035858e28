// Stable forms of log distribution functions and their complements. Stan takes the log of a probability, or of 1 less
// it, so a small tail becomes noise and then zero, and a truncated density infinite.
#ifndef STANBF_TAILS_HPP
#define STANBF_TAILS_HPP

#include "densities.hpp"
#include "incomplete.hpp"

namespace stanbf {

// A tail at a point that has no mass at or below it.
inline Dual below_support(Tail tail) { return as_tail(tail, Tail::lower, NEGATIVE_INFTY); }

// For a symmetric distribution, the point whose lower tail is the given tail at z.
inline Dual mirrored(Tail tail, const Dual& z) { return tail == Tail::lower ? z : -z; }

struct LocationScale : Form {
  static constexpr Domain domains[] = {Domain::real, Domain::real, Domain::positive};
};

struct PositiveWithTwoParameters : Form {
  static constexpr Domain domains[] = {Domain::nonnegative, Domain::positive, Domain::positive};
};

// Stan's value is right, but its derivative is a fitted curve, which strays in the tail.
struct NormalLowerTail : LocationScale {
  static bool is_extreme(double y, double mu, double sigma) { return y - mu < -kFarNormalTail * sigma; }
  static Dual stable(const Dual& y, const Dual& mu, const Dual& sigma) { return log_normal_cdf((y - mu) / sigma); }
};

struct StandardNormalLowerTail : Form {
  static constexpr Domain domains[] = {Domain::real};
  static bool is_extreme(double z) { return z < -kFarNormalTail; }
  static Dual stable(const Dual& z) { return log_normal_cdf(z); }
};

template <Tail tail>
struct LognormalTail : Form {
  static constexpr Domain domains[] = {Domain::nonnegative, Domain::real, Domain::positive};
  // That takes in a y of 0, for which Stan's upper tail forgets all the other elements.
  static bool is_extreme(double y, double mu, double sigma) { return std::abs(std::log(y) - mu) > kErfcLimit * sigma; }
  static Dual stable(const Dual& y, const Dual& mu, const Dual& sigma) {
    return y.value == 0 ? below_support(tail) : log_normal_cdf(mirrored(tail, (log(y) - mu) / sigma));
  }
};

template <Tail tail>
struct ExGaussianTail : Form {
  static constexpr Domain domains[] = {Domain::real, Domain::real, Domain::positive, Domain::positive};
  static Dual stable(const Dual& y, const Dual& mu, const Dual& sigma, const Dual& rate) {
    const Dual z = (y - mu) / sigma, v = rate * sigma;
    if (tail == Tail::upper) return log_sum_exp(log_normal_cdf(-z), log_ex_gaussian_kernel(z, v));
    // The lower tail is Phi(z) times 1 less a quotient of Mills ratios, at v - z and at -z. If those points are close,
    // the midpoint rule gives the log of the quotient to 1e-9, which is better than a difference would.
    const Dual log_normal = log_normal_cdf(z);
    if (v.value < 1e-4 * std::max(1.0, -z.value)) return log_normal + log1m_exp(-v * normal_mean_excess(0.5 * v - z));
    if (z.value > 0) return log_normal + log1m_exp(log_ex_gaussian_kernel(z, v) - log_normal);
    return log_normal + log1m_exp(log_mills_ratio(v - z) - log_mills_ratio(-z));
  }
};

// The skew normal's lower tail at -h, for an h and a slant that are not negative: the integral from the slant to
// infinity of exp(-h^2 (1 + x^2) / 2) / (pi (1 + x^2)). The trapezoid rule in log(x - slant) gives it to 1e-10.
inline Dual log_thin_skew_tail(const Dual& h, const Dual& slant) {
  constexpr double kStep = 0.2;
  constexpr int kStepsEachWay = 150;
  const double t = h.value, a = slant.value, width = 1 / (t * t * a + t + 1 / (1 + a));
  double integral = 0;
  for (int k = -kStepsEachWay; k <= kStepsEachWay; ++k) {
    const double beyond = width * std::exp(k * kStep), rise = beyond * (2 * a + beyond);
    integral += kStep * beyond * std::exp(-t * t * rise / 2) / (1 + a * a + rise);
  }
  const double value = -t * t * (1 + a * a) / 2 + std::log(integral) - stan::math::LOG_PI;
  const double by_h = -std::exp(log_mills_ratio(a * t).value) / integral;
  return chain(value, by_h, h) + chain(0, -1 / ((1 + a * a) * integral), slant);
}

inline Dual log_skew_normal_cdf(const Dual& z, const Dual& slant) {
  if (z.value <= 0 && slant.value >= 0) return log_thin_skew_tail(-z, slant);
  if (z.value <= 0) {
    const Dual log_twice_normal = LOG_TWO + log_normal_cdf(z);
    return log_twice_normal + log1m_exp(log_thin_skew_tail(-z, -slant) - log_twice_normal);
  }
  if (slant.value < 0) return log1m_exp(log_thin_skew_tail(z, -slant));
  const double within = std::erf(z.value * stan::math::INV_SQRT_TWO);
  const Dual log_within = log(chain(within, 2 * std::exp(log_normal_density(z).value), z));
  return log_sum_exp(log_within, log_thin_skew_tail(z, slant));
}

template <Tail tail>
struct SkewNormalTail : Form {
  static constexpr Domain domains[] = {Domain::real, Domain::real, Domain::positive, Domain::real};
  // Within these limits the tail is over 1e-8, and Stan's rounding error of 1e-16 does no harm.
  static bool is_extreme(double y, double mu, double sigma, double slant) {
    const double side = tail == Tail::lower ? 1 : -1, z = side * (y - mu) / sigma, a = std::max(0.0, side * slant);
    return a > 1e3 || (z < 0 && z * z * (1 + a * a) > 16);
  }
  static Dual stable(const Dual& y, const Dual& mu, const Dual& sigma, const Dual& slant) {
    return log_skew_normal_cdf(mirrored(tail, (y - mu) / sigma), mirrored(tail, slant));
  }
};

template <Tail tail>
struct StudentTTail : Form {
  static constexpr Domain domains[] = {Domain::real, Domain::positive, Domain::real, Domain::positive};
  // Within these limits the tail is over 1e-5, and Stan's series for the derivative by nu converges. At the centre,
  // where a half-t is truncated, its gradient is NaN.
  static bool is_extreme(double y, double nu, double mu, double sigma) {
    const double distance = std::abs(y - mu) / sigma;
    return nu < 0.1 || nu > 30 || distance < 1e-6 || distance > 4;
  }
  static Dual stable(const Dual& y, const Dual& nu, const Dual& mu, const Dual& sigma) {
    const Dual z = mirrored(tail, (y - mu) / sigma);
    // At the centre log |z| has no derivative, and the distribution function is linear to the last digit.
    if (z.value * z.value < 1e-16 * std::min(1.0, nu.value)) return log(0.5 + z * exp(StudentT::stable(0, nu, 0, 1)));
    const Proportion x = Proportion::of_log_odds(log(nu) - 2 * log(z.value < 0 ? -z : z));
    const Dual beyond = log_beta_tail(Tail::lower, 0.5 * nu, 0.5, x) - LOG_TWO;
    return z.value < 0 ? beyond : log1m_exp(beyond);
  }
};

template <Tail tail>
struct CauchyTail : LocationScale {
  // Stan's rounding error grows with the distance, to 1e-10 here.
  static bool is_extreme(double y, double mu, double sigma) { return std::abs(y - mu) > 1e6 * sigma; }
  static Dual stable(const Dual& y, const Dual& mu, const Dual& sigma) {
    return StudentTTail<tail>::stable(y, 1, mu, sigma);
  }
};

// Stan's rounding error in a tail of exp(-z) grows as exp(z), to 1e-11 at this many scales.
constexpr double kExponentialTailLimit = 12;

template <Tail tail>
struct LogisticTail : LocationScale {
  static bool is_extreme(double y, double mu, double sigma) { return std::abs(y - mu) > kExponentialTailLimit * sigma; }
  static Dual stable(const Dual& y, const Dual& mu, const Dual& sigma) {
    return -log1p_exp(-mirrored(tail, (y - mu) / sigma));
  }
};

struct GumbelUpperTail : LocationScale {
  static bool is_extreme(double y, double mu, double scale) { return std::abs(y - mu) > kExponentialTailLimit * scale; }
  static Dual stable(const Dual& y, const Dual& mu, const Dual& scale) { return log_inv_cloglog((mu - y) / scale); }
};

struct ExponentialLowerTail : Form {
  static constexpr Domain domains[] = {Domain::positive, Domain::positive};
  // Stan's rounding error is 1e-16 over the tail.
  static bool is_extreme(double y, double rate) { return rate * y < 1e-5; }
  static Dual stable(const Dual& y, const Dual& rate) { return log_inv_cloglog(log(y) + log(rate)); }
};

struct WeibullLowerTail : PositiveWithTwoParameters {
  static Dual stable(const Dual& y, const Dual& shape, const Dual& scale) {
    return y.value == 0 ? below_support(Tail::lower) : log_inv_cloglog(shape * (log(y) - log(scale)));
  }
};

struct RayleighLowerTail : Form {
  static constexpr Domain domains[] = {Domain::positive, Domain::positive};
  static Dual stable(const Dual& y, const Dual& sigma) { return log_inv_cloglog(2 * (log(y) - log(sigma)) - LOG_TWO); }
};

struct FrechetUpperTail : Form {
  static constexpr Domain domains[] = {Domain::positive, Domain::positive, Domain::positive};
  static Dual stable(const Dual& y, const Dual& shape, const Dual& scale) {
    return log_inv_cloglog(shape * (log(scale) - log(y)));
  }
};

template <Tail tail>
struct GammaTail : PositiveWithTwoParameters {
  static Dual stable(const Dual& y, const Dual& shape, const Dual& rate) {
    return y.value == 0 ? below_support(tail) : log_gamma_tail(tail, shape, rate * y, log(rate) + log(y));
  }
};

template <Tail tail>
struct InverseGammaTail : PositiveWithTwoParameters {
  static Dual stable(const Dual& y, const Dual& shape, const Dual& scale) {
    return y.value == 0 ? below_support(tail) : log_gamma_tail(opposite(tail), shape, scale / y, log(scale) - log(y));
  }
};

template <Tail tail>
struct ChiSquareTail : Form {
  static constexpr Domain domains[] = {Domain::nonnegative, Domain::positive};
  static Dual stable(const Dual& y, const Dual& nu) { return GammaTail<tail>::stable(y, 0.5 * nu, 0.5); }
};

template <Tail tail>
struct BetaTail : Form {
  static constexpr Domain domains[] = {Domain::unit, Domain::positive, Domain::positive};
  static Dual stable(const Dual& y, const Dual& a, const Dual& b) {
    return log_beta_tail(tail, a, b, Proportion::of(y));
  }
};

template <Tail tail>
struct BinomialTail : Form {
  static constexpr Domain domains[] = {Domain::real, Domain::nonnegative, Domain::unit};
  static Dual stable(const Dual& n, const Dual& trials, const Dual& chance) {
    if (n.value < 0) return below_support(tail);
    if (n.value >= trials.value) return below_support(opposite(tail));
    return log_beta_tail(opposite(tail), n + 1, trials - n, Proportion::of(chance));
  }
};

template <Tail tail>
struct PoissonTail : Form {
  static constexpr Domain domains[] = {Domain::real, Domain::positive};
  static Dual stable(const Dual& n, const Dual& mean) {
    return n.value < 0 ? below_support(tail) : log_gamma_tail(opposite(tail), n + 1, mean, log(mean));
  }
};

// The odds are the mean over the shape.
inline Dual log_negative_binomial_tail(Tail tail, const Dual& n, const Dual& shape, const Dual& log_odds) {
  return n.value < 0 ? below_support(tail) : log_beta_tail(tail, shape, n + 1, Proportion::of_log_odds(-log_odds));
}

template <Tail tail>
struct NegativeBinomialTail : Form {
  static constexpr Domain domains[] = {Domain::real, Domain::positive, Domain::positive};
  static Dual stable(const Dual& n, const Dual& shape, const Dual& rate) {
    return log_negative_binomial_tail(tail, n, shape, -log(rate));
  }
};

template <Tail tail>
struct NegativeBinomialByMeanTail : NegativeBinomialTail<tail> {
  static Dual stable(const Dual& n, const Dual& mean, const Dual& shape) {
    return log_negative_binomial_tail(tail, n, shape, log(mean) - log(shape));
  }
};

}  // namespace stanbf

#endif
