// H1: two variables are bivariate normal, with a stretched-beta prior on rho.
functions {
  #include ../../functions/normal_summary.stan
  #include ../../functions/beta_mass.stan
}
data {
  int<lower=1> n; // rows
  vector[2] sample_mean; // of each column
  matrix[2, 2] sample_cov; // with divisor n
  real<lower=0> nuisance_scale; // of the priors on mu and sigma: 1 suits standardised columns
  real<lower=0> kappa; // prior width: 1 is uniform
  real<lower=-1, upper=1> rho_min; // 0 for a positive correlation only
  real<lower=rho_min, upper=1> rho_max; // 0 for a negative correlation only
}
transformed data {
  real shape = 1 / kappa;
  real log_mass = log_beta_mass((rho_min + 1) / 2, (rho_max + 1) / 2, shape, shape);
}
parameters {
  vector<lower=0>[2] sigma;
  vector<offset=sample_mean, multiplier=sigma>[2] mu;
  real<lower=rho_min, upper=rho_max> rho;
}
model {
  matrix[2, 2] Sigma;
  Sigma[1, 1] = square(sigma[1]);
  Sigma[2, 2] = square(sigma[2]);
  Sigma[1, 2] = rho * sigma[1] * sigma[2];
  Sigma[2, 1] = Sigma[1, 2];
  // target += keeps every constant, so R's bridgesampling gets the same answer.
  target += normal_lpdf(mu | 0, nuisance_scale);
  target += normal_lpdf(sigma | 0, nuisance_scale) + 2 * log2(); // half-normal
  // Stretching the beta over twice the width halves its density.
  target += beta_lpdf((rho + 1) / 2 | shape, shape) - log2() - log_mass;
  target += normal_summary_lpdf(sample_cov | n, sample_mean, mu, cholesky_decompose(Sigma));
}
