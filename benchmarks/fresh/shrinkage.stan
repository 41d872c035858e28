// A regression whose coefficients share an unknown scale.
data {
  int<lower=1> N, K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real<lower=0> tau, sigma;
  vector[K] b;
}
model {
  {tau, sigma} ~ exponential(1);
  b ~ normal(0, tau);
  y ~ normal(X * b, sigma);
}
