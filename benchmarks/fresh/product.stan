// Only the product of two parameters is seen, so the posterior is the two branches of a hyperbola.
data {
  int<lower=1> N;
  vector[N] y;
}
parameters {
  real a, b;
}
model {
  a ~ normal(0.5, 1.5);
  b ~ normal(0, 1.5);
  y ~ normal(a * b, 1);
}
