// A meta-analysis whose true effects have heavy tails, centred.
data {
  int<lower=1> N;
  vector[N] y;
  vector<lower=0>[N] se;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[N] effect;
}
model {
  mu ~ normal(0, 2);
  tau ~ exponential(1);
  effect ~ student_t(4, mu, tau);
  y ~ normal(effect, se);
}
