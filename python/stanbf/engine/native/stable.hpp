// Stable forms of those of Stan's functions that lose their precision at extreme arguments. A compiled program calls
// these in their place. They are templates, so only a program that calls one pays for compiling it.
#ifndef STANBF_STABLE_HPP
#define STANBF_STABLE_HPP

#include "densities.hpp"
#include "multivariate.hpp"
#include "tails.hpp"

// Each defines stanbf_NAME. `to_ref` evaluates an Eigen expression once, for the choice and the function alike.
#define STANBF_LOG_DENSITY(name, ...)                                                                   \
  template <bool propto = false, typename... Args, typename = stanbf::unless_users<Args...>>            \
  auto stanbf_##name(const Args&... args) {                                                             \
    const auto stans = [](auto drops, const auto&... x) { return name<decltype(drops)::value>(x...); }; \
    return stanbf::__VA_ARGS__(stans, to_ref(args)...);                                                 \
  }
#define STANBF_LOG_TAIL(name, form)                                                                      \
  template <typename... Args, typename = stanbf::unless_users<Args...>>                                  \
  auto stanbf_##name(const Args&... args) {                                                              \
    return stanbf::log_tail<stanbf::form>([](const auto&... x) { return name(x...); }, to_ref(args)...); \
  }
#define STANBF_LOG_TAILS(family, form)                       \
  STANBF_LOG_TAIL(family##_lcdf, form<stanbf::Tail::lower>)  \
  STANBF_LOG_TAIL(family##_lccdf, form<stanbf::Tail::upper>)

namespace stan::math {

STANBF_LOG_DENSITY(beta_lpdf, log_density<stanbf::Beta, propto>)
STANBF_LOG_DENSITY(beta_binomial_lpmf, log_density<stanbf::BetaBinomial, propto>)
STANBF_LOG_DENSITY(beta_neg_binomial_lpmf, log_density<stanbf::BetaNegativeBinomial, propto>)
STANBF_LOG_DENSITY(beta_proportion_lpdf, log_density<stanbf::BetaProportion, propto>)
STANBF_LOG_DENSITY(chi_square_lpdf, log_density<stanbf::ChiSquare, propto>)
STANBF_LOG_DENSITY(exp_mod_normal_lpdf, log_density<stanbf::ExGaussian, propto>)
STANBF_LOG_DENSITY(gamma_lpdf, log_density<stanbf::Gamma, propto>)
STANBF_LOG_DENSITY(inv_gamma_lpdf, log_density<stanbf::InverseGamma, propto>)
STANBF_LOG_DENSITY(neg_binomial_lpmf, log_density<stanbf::NegativeBinomial, propto>)
STANBF_LOG_DENSITY(neg_binomial_2_lpmf, log_density<stanbf::NegativeBinomialByMean, propto>)
STANBF_LOG_DENSITY(neg_binomial_2_log_lpmf, log_density<stanbf::NegativeBinomialByLogMean, propto>)
STANBF_LOG_DENSITY(scaled_inv_chi_square_lpdf, log_density<stanbf::ScaledInverseChiSquare, propto>)
STANBF_LOG_DENSITY(skew_normal_lpdf, log_density<stanbf::SkewNormal, propto>)
STANBF_LOG_DENSITY(student_t_lpdf, log_density<stanbf::StudentT, propto>)
STANBF_LOG_DENSITY(von_mises_lpdf, log_density<stanbf::VonMises, propto>)

STANBF_LOG_DENSITY(dirichlet_lpdf, dirichlet<propto>)
STANBF_LOG_DENSITY(dirichlet_multinomial_lpmf, dirichlet_multinomial<propto>)
STANBF_LOG_DENSITY(multi_student_t_lpdf, multivariate_t<propto>)
STANBF_LOG_DENSITY(multi_student_t_cholesky_lpdf, multivariate_t<propto>)
STANBF_LOG_DENSITY(neg_binomial_2_log_glm_lpmf, negative_binomial_glm<propto>)

STANBF_LOG_TAILS(beta, BetaTail)
STANBF_LOG_TAILS(binomial, BinomialTail)
STANBF_LOG_TAILS(cauchy, CauchyTail)
STANBF_LOG_TAILS(chi_square, ChiSquareTail)
STANBF_LOG_TAILS(exp_mod_normal, ExGaussianTail)
STANBF_LOG_TAILS(gamma, GammaTail)
STANBF_LOG_TAILS(inv_gamma, InverseGammaTail)
STANBF_LOG_TAILS(logistic, LogisticTail)
STANBF_LOG_TAILS(lognormal, LognormalTail)
STANBF_LOG_TAILS(neg_binomial, NegativeBinomialTail)
STANBF_LOG_TAILS(neg_binomial_2, NegativeBinomialByMeanTail)
STANBF_LOG_TAILS(poisson, PoissonTail)
STANBF_LOG_TAILS(skew_normal, SkewNormalTail)
STANBF_LOG_TAILS(student_t, StudentTTail)

STANBF_LOG_TAIL(exponential_lcdf, ExponentialLowerTail)
STANBF_LOG_TAIL(frechet_lccdf, FrechetUpperTail)
STANBF_LOG_TAIL(gumbel_lccdf, GumbelUpperTail)
STANBF_LOG_TAIL(normal_lcdf, NormalLowerTail)
STANBF_LOG_TAIL(rayleigh_lcdf, RayleighLowerTail)
STANBF_LOG_TAIL(std_normal_lcdf, StandardNormalLowerTail)
STANBF_LOG_TAIL(weibull_lcdf, WeibullLowerTail)

// Stan's upper tail of the normal loses its precision from 5 deviations out, and is zero beyond 8.25. A likelihood
// under T[0, ] is then infinite. So the program gets the lower tail, mirrored.
template <typename Y, typename Mu, typename Sigma, typename = stanbf::unless_users<Sigma>>
auto stanbf_normal_lccdf(const Y& y, const Mu& mu, const Sigma& sigma) {
  return stanbf_normal_lcdf(minus(y), minus(mu), sigma);
}
template <typename Y>
auto stanbf_std_normal_lccdf(const Y& y) {
  return stanbf_std_normal_lcdf(minus(y));
}

template <typename... Args, typename = stanbf::unless_users<Args...>>
auto stanbf_exp_mod_normal_cdf(const Args&... args) {
  const auto stans = [](const auto&... x) { return log(exp_mod_normal_cdf(x...)); };
  return exp(stanbf::log_tail<stanbf::ExGaussianTail<stanbf::Tail::lower>>(stans, to_ref(args)...));
}

}  // namespace stan::math

// A variable or a function of the program with one of these names is renamed everywhere, which is harmless.
#define beta_binomial_lpmf stanbf_beta_binomial_lpmf
#define beta_lccdf stanbf_beta_lccdf
#define beta_lcdf stanbf_beta_lcdf
#define beta_lpdf stanbf_beta_lpdf
#define beta_neg_binomial_lpmf stanbf_beta_neg_binomial_lpmf
#define beta_proportion_lpdf stanbf_beta_proportion_lpdf
#define binomial_lccdf stanbf_binomial_lccdf
#define binomial_lcdf stanbf_binomial_lcdf
#define cauchy_lccdf stanbf_cauchy_lccdf
#define cauchy_lcdf stanbf_cauchy_lcdf
#define chi_square_lccdf stanbf_chi_square_lccdf
#define chi_square_lcdf stanbf_chi_square_lcdf
#define chi_square_lpdf stanbf_chi_square_lpdf
#define dirichlet_lpdf stanbf_dirichlet_lpdf
#define dirichlet_multinomial_lpmf stanbf_dirichlet_multinomial_lpmf
#define exp_mod_normal_cdf stanbf_exp_mod_normal_cdf
#define exp_mod_normal_lccdf stanbf_exp_mod_normal_lccdf
#define exp_mod_normal_lcdf stanbf_exp_mod_normal_lcdf
#define exp_mod_normal_lpdf stanbf_exp_mod_normal_lpdf
#define exponential_lcdf stanbf_exponential_lcdf
#define frechet_lccdf stanbf_frechet_lccdf
#define gamma_lccdf stanbf_gamma_lccdf
#define gamma_lcdf stanbf_gamma_lcdf
#define gamma_lpdf stanbf_gamma_lpdf
#define gumbel_lccdf stanbf_gumbel_lccdf
#define inv_gamma_lccdf stanbf_inv_gamma_lccdf
#define inv_gamma_lcdf stanbf_inv_gamma_lcdf
#define inv_gamma_lpdf stanbf_inv_gamma_lpdf
#define logistic_lccdf stanbf_logistic_lccdf
#define logistic_lcdf stanbf_logistic_lcdf
#define lognormal_lccdf stanbf_lognormal_lccdf
#define lognormal_lcdf stanbf_lognormal_lcdf
#define multi_student_t_cholesky_lpdf stanbf_multi_student_t_cholesky_lpdf
#define multi_student_t_lpdf stanbf_multi_student_t_lpdf
#define neg_binomial_2_lccdf stanbf_neg_binomial_2_lccdf
#define neg_binomial_2_lcdf stanbf_neg_binomial_2_lcdf
#define neg_binomial_2_log_glm_lpmf stanbf_neg_binomial_2_log_glm_lpmf
#define neg_binomial_2_log_lpmf stanbf_neg_binomial_2_log_lpmf
#define neg_binomial_2_lpmf stanbf_neg_binomial_2_lpmf
#define neg_binomial_lccdf stanbf_neg_binomial_lccdf
#define neg_binomial_lcdf stanbf_neg_binomial_lcdf
#define neg_binomial_lpmf stanbf_neg_binomial_lpmf
#define normal_lccdf stanbf_normal_lccdf
#define normal_lcdf stanbf_normal_lcdf
#define poisson_lccdf stanbf_poisson_lccdf
#define poisson_lcdf stanbf_poisson_lcdf
#define rayleigh_lcdf stanbf_rayleigh_lcdf
#define scaled_inv_chi_square_lpdf stanbf_scaled_inv_chi_square_lpdf
#define skew_normal_lccdf stanbf_skew_normal_lccdf
#define skew_normal_lcdf stanbf_skew_normal_lcdf
#define skew_normal_lpdf stanbf_skew_normal_lpdf
#define std_normal_lccdf stanbf_std_normal_lccdf
#define std_normal_lcdf stanbf_std_normal_lcdf
#define student_t_lccdf stanbf_student_t_lccdf
#define student_t_lcdf stanbf_student_t_lcdf
#define student_t_lpdf stanbf_student_t_lpdf
#define von_mises_lpdf stanbf_von_mises_lpdf
#define weibull_lcdf stanbf_weibull_lcdf

#endif
