// Raters crossed with essays, with most pairs missing, non-centred.
data {
  int<lower=1> N, R, E;
  array[N] int<lower=1, upper=R> rater;
  array[N] int<lower=1, upper=E> essay;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> rater_sd, essay_sd, sigma;
  vector[R] severity;
  vector[E] quality;
}
model {
  mu ~ normal(0, 3);
  {rater_sd, essay_sd, sigma} ~ exponential(1);
  severity ~ std_normal();
  quality ~ std_normal();
  y ~ normal(mu + rater_sd * severity[rater] + essay_sd * quality[essay], sigma);
}
