// H1: the chances of a die's faces are unknown, with a Dirichlet prior.
data {
  int<lower=2> faces; // 6 for the usual die
  array[faces] int<lower=0> counts; // how often each face came up
  vector<lower=0>[faces] alpha; // Dirichlet shapes: all 1 is uniform
}
parameters {
  simplex[faces] p;
}
model {
  // target += keeps every constant, so R's bridgesampling gets the same answer.
  target += dirichlet_lpdf(p | alpha);
  target += multinomial_lpmf(counts | p);
}
