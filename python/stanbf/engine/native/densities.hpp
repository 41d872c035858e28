// Stable forms of univariate log densities and log masses. dispatch.hpp says what a form is.
#ifndef STANBF_DENSITIES_HPP
#define STANBF_DENSITIES_HPP

#include "dispatch.hpp"
#include "special.hpp"

namespace stanbf {

// Stan takes the log of `erfc`, which underflows at 37.5 deviations. This leaves room for the factors beside it.
constexpr double kErfcLimit = 25;

// log(exp(v^2 / 2 - v z) Phi(z - v)): the ex-Gaussian's density over its rate. v is the rate times sigma.
inline Dual log_ex_gaussian_kernel(const Dual& z, const Dual& v) {
  if (v.value > z.value) return log_normal_density(z) + log_mills_ratio(v - z);
  return v * (0.5 * v - z) + log_normal_cdf(z - v);
}

struct ExGaussian : Form {
  static constexpr Domain domains[] = {Domain::real, Domain::real, Domain::positive, Domain::positive};
  // Stan also squares sigma.
  static bool is_extreme(double y, double mu, double sigma, double rate) {
    return (rate * sigma - kErfcLimit) * sigma > y - mu || sigma < 1e-100 || sigma > 1e100;
  }
  static Dual stable(const Dual& y, const Dual& mu, const Dual& sigma, const Dual& rate) {
    return log(rate) + log_ex_gaussian_kernel((y - mu) / sigma, rate * sigma);
  }
};

struct SkewNormal : Form {
  static constexpr Domain domains[] = {Domain::real, Domain::real, Domain::positive, Domain::real};
  static bool is_extreme(double y, double mu, double sigma, double slant) {
    return slant * (y - mu) < -kErfcLimit * sigma;
  }
  static Dual stable(const Dual& y, const Dual& mu, const Dual& sigma, const Dual& slant) {
    const Dual z = (y - mu) / sigma;
    return LOG_TWO - log(sigma) + log_normal_density(z) + log_normal_cdf(slant * z);
  }
};

struct StudentT : Form {
  static constexpr Domain domains[] = {Domain::real, Domain::shape, Domain::real, Domain::positive};
  static Dual stable(const Dual& y, const Dual& nu, const Dual& mu, const Dual& sigma) {
    const Dual z = (y - mu) / sigma;
    const Dual log_peak = log_rising_factorial(0.5 * nu, 0.5) - 0.5 * log(nu) - stan::math::LOG_SQRT_PI;
    return log_peak - log(sigma) - 0.5 * (nu + 1) * log1p_ratio(z * z, nu);
  }
};

struct VonMises : Form {
  static constexpr Domain domains[] = {Domain::real, Domain::real, Domain::shape};
  static Dual stable(const Dual& y, const Dual& mu, const Dual& kappa) {
    const Dual half_chord = sin(0.5 * (y - mu));
    return -2 * kappa * half_chord * half_chord - 2 * HALF_LOG_TWO_PI - log_scaled_bessel_i0(kappa);
  }
};

struct Gamma : Form {
  static constexpr Domain domains[] = {Domain::positive, Domain::shape, Domain::positive};
  static Dual stable(const Dual& y, const Dual& shape, const Dual& rate) {
    return log_gamma_kernel(shape, rate * y - shape, log(rate) + log(y)) - log(y);
  }
};

struct InverseGamma : Gamma {
  static Dual stable(const Dual& y, const Dual& shape, const Dual& scale) {
    return log_gamma_kernel(shape, scale / y - shape, log(scale) - log(y)) - log(y);
  }
};

struct ChiSquare : Form {
  static constexpr Domain domains[] = {Domain::positive, Domain::shape};
  static Dual stable(const Dual& y, const Dual& nu) { return Gamma::stable(y, 0.5 * nu, 0.5); }
};

struct ScaledInverseChiSquare : Gamma {
  static Dual stable(const Dual& y, const Dual& nu, const Dual& scale) {
    return InverseGamma::stable(y, 0.5 * nu, 0.5 * nu * scale * scale);
  }
};

struct Beta : Form {
  static constexpr Domain domains[] = {Domain::unit, Domain::shape, Domain::shape};
  static Dual stable(const Dual& y, const Dual& a, const Dual& b) {
    const Proportion x = Proportion::of(y);
    return log_beta_kernel(a, b, x) - x.log_p - x.log_q;
  }
};

struct BetaProportion : Form {
  static constexpr Domain domains[] = {Domain::unit, Domain::unit, Domain::shape};
  static Dual stable(const Dual& y, const Dual& mean, const Dual& kappa) {
    return Beta::stable(y, mean * kappa, (1 - mean) * kappa);
  }
};

// log choose(n + shape - 1, n)
struct MultisetCoefficient : Form {
  static constexpr Domain domains[] = {Domain::nonnegative, Domain::shape};
  static Dual stable(const Dual& n, const Dual& shape) { return log_rising_factorial(shape, n) - log_factorial(n); }
};

// The odds are the mean over the shape.
inline Dual log_negative_binomial(const Dual& n, const Dual& shape, const Dual& log_odds) {
  return MultisetCoefficient::stable(n, shape) - shape * log1p_exp(log_odds) - n * log1p_exp(-log_odds);
}

struct NegativeBinomial : Form {
  static constexpr Domain domains[] = {Domain::nonnegative, Domain::shape, Domain::positive};
  static Dual stable(const Dual& n, const Dual& shape, const Dual& rate) {
    return log_negative_binomial(n, shape, -log(rate));
  }
};

struct NegativeBinomialByMean : Form {
  static constexpr Domain domains[] = {Domain::nonnegative, Domain::positive, Domain::shape};
  static Dual stable(const Dual& n, const Dual& mean, const Dual& shape) {
    return log_negative_binomial(n, shape, log(mean) - log(shape));
  }
};

struct NegativeBinomialByLogMean : Form {
  static constexpr Domain domains[] = {Domain::nonnegative, Domain::real, Domain::shape};
  static Dual stable(const Dual& n, const Dual& log_mean, const Dual& shape) {
    return log_negative_binomial(n, shape, log_mean - log(shape));
  }
};

struct BetaBinomial : Form {
  static constexpr Domain domains[] = {Domain::nonnegative, Domain::nonnegative, Domain::shape, Domain::shape};
  static constexpr bool has_constant = true;
  static double constant(double n, double trials, double, double) {
    return n > trials ? 0 : log_factorial(trials) - log_factorial(n) - log_factorial(trials - n);
  }
  static Dual stable(const Dual& n, const Dual& trials, const Dual& a, const Dual& b) {
    if (n.value > trials.value) return NEGATIVE_INFTY;
    return MultisetCoefficient::stable(n, a) + MultisetCoefficient::stable(trials - n, b) -
           MultisetCoefficient::stable(trials, a + b);
  }
};

struct BetaNegativeBinomial : Form {
  static constexpr Domain domains[] = {Domain::nonnegative, Domain::shape, Domain::shape, Domain::shape};
  static Dual stable(const Dual& n, const Dual& r, const Dual& a, const Dual& b) {
    const Dual total = a + b + r;
    // B(a + r, b) / B(a, b), by Stirling's formula for each of its four gamma functions.
    const Dual log_mass_at_zero = (a - 0.5) * log1p_ratio(r * (b / total), a) - r * log1p_ratio(b, a + r) -
                                  b * log1p_ratio(r, a + b) + stirling_error(a + r) + stirling_error(a + b) -
                                  stirling_error(a) - stirling_error(total);
    return log_mass_at_zero + MultisetCoefficient::stable(n, r) + log_rising_factorial(b, n) -
           log_rising_factorial(total, n);
  }
};

}  // namespace stanbf

#endif
