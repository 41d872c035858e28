// H0: K variables are normal and independent, so rho = 0.
functions {
  #include ../../functions/normal_summary.stan
}
data {
  int<lower=2> K; // columns
  int<lower=1> n; // rows
  vector[K] sample_mean; // of each column
  matrix[K, K] sample_cov; // with divisor n
  real<lower=0> nuisance_scale; // of the priors on mu and sigma: 1 suits standardised columns
}
parameters {
  vector<lower=0>[K] sigma;
  vector<offset=sample_mean, multiplier=sigma>[K] mu;
}
model {
  // target += keeps every constant, so R's bridgesampling gets the same answer.
  target += normal_lpdf(mu | 0, nuisance_scale);
  target += normal_lpdf(sigma | 0, nuisance_scale) + K * log2(); // half-normal
  target += normal_summary_lpdf(sample_cov | n, sample_mean, mu, diag_matrix(sigma));
}
