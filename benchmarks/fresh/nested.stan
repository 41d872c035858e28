// Pupils in classes in schools, centred.
data {
  int<lower=1> N, C, S;
  array[N] int<lower=1, upper=C> class_of;
  array[C] int<lower=1, upper=S> school_of;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> school_sd, class_sd, sigma;
  vector[S] school_mean;
  vector[C] class_mean;
}
model {
  mu ~ normal(0, 3);
  {school_sd, class_sd, sigma} ~ exponential(1);
  school_mean ~ normal(mu, school_sd);
  class_mean ~ normal(school_mean[school_of], class_sd);
  y ~ normal(class_mean[class_of], sigma);
}
