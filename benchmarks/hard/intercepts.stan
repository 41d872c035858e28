// Varying intercepts, non-centred, for a normal or a binary outcome.
data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  int<lower=0, upper=1> binary;
  vector[binary ? 0 : N] y;
  array[binary ? N : 0] int<lower=0, upper=1> hit;
}
parameters {
  real alpha;
  real<lower=0> tau;
  vector[J] z;
}
model {
  vector[J] level = alpha + tau * z;
  alpha ~ std_normal();
  tau ~ exponential(1);
  z ~ std_normal();
  if (binary) {
    hit ~ bernoulli_logit(level[group]);
  } else {
    y ~ normal(level[group], 1);
  }
}
