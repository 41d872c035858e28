// A stationary autoregression, seen with noise.
data {
  int<lower=2> N;
  vector[N] y;
}
parameters {
  real<lower=0, upper=1> phi;
  real<lower=0> spread, sigma;
  vector[N] state;
}
model {
  phi ~ beta(2, 2);
  {spread, sigma} ~ exponential(1);
  state[1] ~ normal(0, spread);
  state[2 : N] ~ normal(phi * state[1 : N - 1], spread * sqrt(1 - phi ^ 2));
  y ~ normal(state, sigma);
}
