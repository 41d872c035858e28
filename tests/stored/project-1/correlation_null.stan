// H0: K variables are normal and independent, so rho = 0.
functions {
  #include functions/normal_summary.stan
}
data {
  int<lower=2> K; // columns
  int<lower=1> n; // rows
  vector[K] sample_mean; // of each column
  matrix[K, K] sample_cov; // with divisor n
  int<lower=0, upper=1> standardized; // which priors mu and sigma get
}
parameters {
  vector<lower=0>[K] sigma;
  vector<offset=sample_mean, multiplier=sigma>[K] mu;
}
model {
  // target += keeps every constant, so R's bridgesampling gets the same answer.
  if (standardized) {
    target += std_normal_lpdf(mu);
    target += std_normal_lpdf(sigma) + K * log2(); // half-normal
  } else {
    // Flat in mu, and 1 / sigma. Improper, but it cancels in the Bayes factor.
    target += -sum(log(sigma));
  }
  target += normal_summary_lpdf(sample_cov | n, sample_mean, mu, diag_matrix(sigma));
}
