// Two separated modes. Most starting points lead to the first. The log integral is 0.
parameters {
  vector[4] x;
}
model {
  target += log_mix(0.6, normal_lpdf(x | -3, 0.5), normal_lpdf(x | 6, 0.5));
}
