// A mixture of three normals, in no order.
data {
  int<lower=1> N;
  vector[N] y;
}
parameters {
  simplex[3] share;
  vector[3] mu;
}
model {
  mu ~ normal(0, 5);
  share ~ dirichlet(rep_vector(3, 3));
  for (n in 1 : N) {
    target += log_sum_exp(log(share) + [normal_lpdf(y[n] | mu[1], 1), normal_lpdf(y[n] | mu[2], 1),
                                        normal_lpdf(y[n] | mu[3], 1)]');
  }
}
