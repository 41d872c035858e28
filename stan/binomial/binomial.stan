// H1: the chance of a success is unknown, with a beta prior.
functions {
  #include ../functions/beta_mass.stan
}
data {
  int<lower=0> trials; // such as rolls of a die
  int<lower=0, upper=trials> successes; // such as ones
  real<lower=0> prior_successes; // first beta shape
  real<lower=0> prior_failures; // second beta shape
  real<lower=0, upper=1> p_min; // 0, unless H1 is one-sided or an interval
  real<lower=p_min, upper=1> p_max; // 1, unless H1 is one-sided or an interval
}
transformed data {
  real log_mass = log_beta_mass(p_min, p_max, prior_successes, prior_failures);
}
parameters {
  real<lower=p_min, upper=p_max> p;
}
model {
  // target += keeps every constant, so R's bridgesampling gets the same answer.
  target += beta_lpdf(p | prior_successes, prior_failures) - log_mass;
  target += binomial_lpmf(successes | trials, p);
}
