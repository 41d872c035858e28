// A banana, rotated so that no coordinate follows its bend. The log integral is 0.
data {
  int<lower=2> D;
  matrix[D, D] rotation;
}
parameters {
  vector[D] x;
}
model {
  vector[D] z = rotation * x;
  target += normal_lpdf(z[1] | 0, 10);
  target += normal_lpdf(z[2] | 0.1 * (square(z[1]) - 100), 1);
  target += std_normal_lpdf(z[3 : D]);
}
