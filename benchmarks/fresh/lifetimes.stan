// Weibull lifetimes in several groups, which share a shape.
data {
  int<lower=1> N, G;
  array[N] int<lower=1, upper=G> group;
  vector<lower=0>[N] y;
}
parameters {
  real<lower=0> shape;
  vector<lower=0>[G] rate;
}
model {
  shape ~ lognormal(0, 1);
  rate ~ gamma(2, 2);
  y ~ weibull(shape, rate[group] ^ (-1 / shape));
}
