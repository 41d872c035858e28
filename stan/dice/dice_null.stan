// H0: the chances of a die's faces are known. With no parameters, the likelihood is the marginal likelihood.
data {
  int<lower=2> faces; // 6 for the usual die
  array[faces] int<lower=0> counts; // how often each face came up
  simplex[faces] chances; // all equal for a fair die
}
model {
  target += multinomial_lpmf(counts | chances);
}
