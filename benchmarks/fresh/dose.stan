// A small logistic regression, close to separation.
data {
  int<lower=1> N;
  matrix[N, 3] X;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  vector[3] b;
}
model {
  b ~ normal(0, 2.5);
  y ~ bernoulli_logit(X * b);
}
