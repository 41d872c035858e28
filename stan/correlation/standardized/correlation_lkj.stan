// H1: K variables are multivariate normal, with an LKJ prior on their correlations.
functions {
  #include ../../functions/normal_summary.stan
}
data {
  int<lower=2> K; // columns
  int<lower=1> n; // rows
  vector[K] sample_mean; // of each column
  matrix[K, K] sample_cov; // with divisor n
  real<lower=0> nuisance_scale; // of the priors on mu and sigma: 1 suits standardised columns
  real<lower=0> kappa; // prior width: LKJ's eta is 1 / kappa
}
parameters {
  vector<lower=0>[K] sigma;
  vector<offset=sample_mean, multiplier=sigma>[K] mu;
  cholesky_factor_corr[K] L;
}
model {
  // target += keeps every constant, so R's bridgesampling gets the same answer.
  target += normal_lpdf(mu | 0, nuisance_scale);
  target += normal_lpdf(sigma | 0, nuisance_scale) + K * log2(); // half-normal
  target += lkj_corr_cholesky_lpdf(L | 1 / kappa);
  target += normal_summary_lpdf(sample_cov | n, sample_mean, mu, diag_pre_multiply(sigma, L));
}
generated quantities {
  matrix[K, K] correlation = multiply_lower_tri_self_transpose(L);
  real rho = correlation[2, 1];
}
