// A normal hierarchical model, centred, with one weak observation of each latent value.
data {
  int<lower=1> J;
  vector[J] y;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] theta;
}
model {
  target += normal_lpdf(mu | 0, 5);
  target += exponential_lpdf(tau | 1);
  target += normal_lpdf(theta | mu, tau);
  target += normal_lpdf(y | theta, 1);
}
