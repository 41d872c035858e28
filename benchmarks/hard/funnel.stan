// Neal's funnel, centred. The density is normalised, so its log integral is 0.
parameters {
  real v;
  vector[9] x;
}
model {
  target += normal_lpdf(v | 0, 3);
  target += normal_lpdf(x | 0, exp(v / 2));
}
