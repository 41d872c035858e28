/**
 * The log probability that a Beta(a, b) variable lies between low and high.
 *
 * Subtracting it renormalises a prior that is confined to that range.
 */
real log_beta_mass(real low, real high, real a, real b) {
  if (low > a / (a + b)) {
    // Mirror the upper tail, where two values close to 1 would cancel.
    return log_diff_exp(beta_lcdf(1 - low | b, a), beta_lcdf(1 - high | b, a));
  }
  return log_diff_exp(beta_lcdf(high | a, b), beta_lcdf(low | a, b));
}
