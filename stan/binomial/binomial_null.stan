// H0: the chance of a success is known. With no parameters, the likelihood is the marginal likelihood.
data {
  int<lower=0> trials; // such as rolls of a die
  int<lower=0, upper=trials> successes; // such as ones
  real<lower=0, upper=1> p0; // the known chance
}
model {
  target += binomial_lpmf(successes | trials, p0);
}
