coin <- "
data { int n; int k; }
parameters { real<lower=0, upper=1> p; }
model { p ~ beta(2, 2); k ~ binomial(n, p); }
"
fair <- "data { int n; int k; } model { k ~ binomial(n, 0.5); }"
tosses <- list(n = 10, k = 9)
coin_log_bf10 <- lbeta(11, 3) - lbeta(2, 2) - 10 * log(0.5)

expect_close <- function(estimate, mcse, truth) {
  testthat::expect_lt(mcse, 0.01)
  testthat::expect_lte(abs(estimate - truth), 4 * mcse + 1e-9)
}

# The JZS Bayes factor of Rouder et al. (2009), as an integral over the effect size.
jzs_log_bf10 <- function(t, n, df) {
  joint <- function(delta) dt(t, df, delta * sqrt(n)) * dcauchy(delta, 0, sqrt(0.5))
  log(suppressWarnings(integrate(joint, -10, 10, rel.tol = 1e-9))$value / dt(t, df))
}
