/**
 * The log likelihood of n rows from a multivariate normal, from their sufficient statistics.
 *
 * @param sample_cov The rows' covariance matrix, with divisor n
 * @param n The number of rows
 * @param sample_mean The rows' mean
 * @param mu The population mean
 * @param L The Cholesky factor of the population covariance matrix
 */
real normal_summary_lpdf(matrix sample_cov, int n, vector sample_mean,
                         vector mu, matrix L) {
  matrix[rows(L), rows(L)] half = mdivide_left_tri_low(L, sample_cov);
  real spread = trace(mdivide_left_tri_low(L, half'));
  real shift = dot_self(mdivide_left_tri_low(L, sample_mean - mu));
  real log_det = 2 * sum(log(diagonal(L)));
  return -0.5 * n * (rows(L) * log(2 * pi()) + log_det + spread + shift);
}
