// Stable forms of the log densities that are not sums over elements. `stans` is as in dispatch.hpp.
#ifndef STANBF_MULTIVARIATE_HPP
#define STANBF_MULTIVARIATE_HPP

#include <vector>

#include "densities.hpp"

namespace stanbf {

// alpha + x beta, for each of `rows` rows. An x that is a row vector serves them all.
template <typename X, typename Alpha, typename Beta>
auto linear_predictor(std::size_t rows, const X& x, const Alpha& alpha, const Beta& beta) {
  std::vector<return_type_t<X, Alpha, Beta>> predictor(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    predictor[i] = element(alpha, i);
    for (int j = 0; j < x.cols(); ++j) predictor[i] += x.coeff(X::RowsAtCompileTime == 1 ? 0 : i, j) * element(beta, j);
  }
  return predictor;
}

struct NegativeBinomialRow : NegativeBinomialByLogMean {
  static double constant(double n, double, double) { return -log_factorial(n); }
};

template <bool propto, typename Stans, typename Y, typename X, typename Alpha, typename Beta, typename Shape>
return_type_t<X, Alpha, Beta, Shape> negative_binomial_glm(const Stans& stans, const Y& y, const X& x,
                                                           const Alpha& alpha, const Beta& beta, const Shape& shape) {
  constexpr bool mean_varies = is_parameter<X> || is_parameter<Alpha> || is_parameter<Beta>;
  if constexpr (has_higher_derivatives<X, Alpha, Beta, Shape> || (propto && !mean_varies && !is_parameter<Shape>)) {
    return stans(std::bool_constant<propto>{}, y, x, alpha, beta, shape);
  } else {
    // With a fixed mean Stan would drop more than the factorials.
    constexpr bool drops = propto && mean_varies;
    const std::size_t rows = X::RowsAtCompileTime == 1 ? stan::math::size(y) : x.rows();
    if (has_extreme_shape(shape) && has_length(alpha, rows) && has_length(beta, x.cols())) {
      using Rows = Vectorised<NegativeBinomialRow>;
      const auto log_mean = linear_predictor(rows, x, alpha, beta);
      if (Rows::is_valid(y, log_mean, shape)) return Rows::sum<drops>(y, log_mean, shape);
    }
    return stans(std::bool_constant<drops>{}, y, x, alpha, beta, shape);
  }
}

template <bool propto, typename Stans, typename Shapes>
return_type_t<Shapes> dirichlet_multinomial(const Stans& stans, const std::vector<int>& counts, const Shapes& shapes) {
  if constexpr (has_higher_derivatives<Shapes> || (propto && !is_parameter<Shapes>)) {
    return stans(std::bool_constant<propto>{}, counts, shapes);
  } else {
    using Coefficients = Vectorised<MultisetCoefficient>;
    if (!Coefficients::is_needed(counts, shapes)) return stans(std::false_type{}, counts, shapes);
    return Coefficients::sum(counts, shapes) - Coefficients::sum(stan::math::sum(counts), stan::math::sum(shapes));
  }
}

// A Dirichlet is independent gammas, given that their sum is 1. Either argument may be an array of vectors.
template <bool propto, typename Stans, typename Shares, typename Shapes>
return_type_t<Shares, Shapes> dirichlet(const Stans& stans, const Shares& shares, const Shapes& shapes) {
  if constexpr (has_higher_derivatives<Shares, Shapes> || (propto && !is_parameter<Shapes>)) {
    return stans(std::bool_constant<propto>{}, shares, shapes);
  } else {
    using Gammas = Vectorised<Gamma>;
    const stan::vector_seq_view<Shares> share(shares);
    const stan::vector_seq_view<Shapes> shape(shapes);
    const std::size_t rows = stan::math::max_size_mvt(shares, shapes);
    bool is_needed = false;
    for (std::size_t i = 0; i < stan::math::size_mvt(shapes); ++i) is_needed |= has_extreme_shape(shape[i]);
    is_needed &= !stan::is_std_vector<Shares>::value || stan::math::size_mvt(shares) == rows;
    is_needed &= !stan::is_std_vector<Shapes>::value || stan::math::size_mvt(shapes) == rows;
    for (std::size_t i = 0; i < rows && is_needed; ++i) {
      const double total = stan::math::value_of(share[i]).sum();
      is_needed = Gammas::is_valid(share[i], shape[i], 1) && std::abs(total - 1) <= stan::math::CONSTRAINT_TOLERANCE;
    }
    if (!is_needed) return stans(std::false_type{}, shares, shapes);
    return_type_t<Shares, Shapes> log_density = 0;
    for (std::size_t i = 0; i < rows; ++i) {
      const auto total = stan::math::sum(shape[i]);
      log_density += Gammas::sum(share[i], shape[i], total) - Gammas::sum(1, total, total);
    }
    return log_density;
  }
}

// Far out, the log density is linear in 1 / nu. So it is extrapolated from two values at which Stan's is still right to
// 1e-9. At a squared Mahalanobis distance of q, that is off by q^3 / 3e12.
template <bool propto, typename Stans, typename Y, typename Nu, typename Mu, typename Scale>
return_type_t<Y, Nu, Mu, Scale> multivariate_t(const Stans& stans, const Y& y, const Nu& nu, const Mu& mu,
                                               const Scale& scale) {
  constexpr double kLargestNu = 1e6;
  const auto at = [&](const Nu& degrees) { return stans(std::bool_constant<propto>{}, y, degrees, mu, scale); };
  const double degrees = stan::math::value_of_rec(nu);
  if (!(degrees > kLargestNu && std::isfinite(degrees))) return at(nu);
  const auto last = at(Nu(kLargestNu));
  if (!std::isfinite(stan::math::value_of_rec(last))) return last;
  return last + (last - at(Nu(kLargestNu / 2))) * (1 - kLargestNu / nu);
}

}  // namespace stanbf

#endif
