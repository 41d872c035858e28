# Fits the brms model that the command line names, and gives its marginal likelihood twice: from stanbf, and as the mean
# likelihood over draws from its prior. Those are written here from the definition of each model.
source(file.path(Sys.getenv("SCRIPTS"), "setup.R"))

set.seed(1)
n <- 10
x <- drop(scale(rnorm(n)))
y <- 0.3 + 0.5 * x + rnorm(n)
d <- data.frame(
  x, y, z = 0.5 * y + rnorm(n), positive = exp(y / 2), share = plogis(y), binary = as.integer(y > 0.3),
  count = c(0, 3, 1, 0, 5, 2, 0, 1, 4, 0), hours = runif(n, 1, 2), rating = c(1, 2, 3, 1, 3, 2, 1, 2, 3, 3),
  group = rep(1:3, length.out = n), noise = runif(n, 0.4, 0.8), is_censored = rep(c(0, 0, 1), length.out = n),
  weight = rep(c(1, 2), 5), time = 1:n, gappy = replace(x + 0.2, c(2, 7), NA)
)
d$dose <- ordered(d$rating)
d$zeros <- replace(d$positive, c(1, 4, 5), 0)

# Each parameter is a vector of `size` draws.
size <- 2e5
normal <- function(scale = 1, mean = 0) rnorm(size, mean, scale)
half_normal <- function() abs(normal())
over_rows <- function(log_density) Reduce(`+`, lapply(1:n, log_density))
# The log likelihood of a regression on x, from that of a row given its linear predictor.
regression <- function(log_density, a = normal(), b = normal()) over_rows(function(i) log_density(i, a + b * x[i]))
gaussian_rows <- function(mean, s = rexp(size)) over_rows(function(i) dnorm(y[i], mean(i), s, log = TRUE))
# For a covariance between rows i and j, by a Cholesky factor that is found for all the draws at once.
multivariate_normal <- function(mean, covariance) {
  root <- matrix(list(), n, n)
  scores <- list()
  for (i in 1:n) {
    before <- function(j, other) Reduce(`+`, lapply(seq_len(j - 1), function(k) root[[i, k]] * other[[k]]), 0)
    for (j in 1:i) {
      rest <- covariance(i, j) - before(j, root[j, ])
      root[[i, j]] <- if (i == j) sqrt(rest) else rest / root[[j, j]]
    }
    scores[[i]] <- (y[i] - mean(i) - before(i, scores)) / root[[i, i]]
  }
  over_rows(function(i) dnorm(scores[[i]], log = TRUE) - log(root[[i, i]]))
}

level <- prior(normal(0, 1), class = Intercept)
slope <- prior(normal(0, 1), class = b)
line <- level + slope
spread <- prior(exponential(1), class = sigma)
shape <- prior(gamma(2, 1), class = shape)
varying <- prior(normal(0, 1), class = sd)
of <- function(priors, ...) set_prior(priors$prior, priors$class, ...)
model <- function(formula, family, prior, log_likelihood) {
  list(formula = formula, family = family, prior = prior, log_likelihood = substitute(log_likelihood))
}

models <- list(
  gaussian = model(y ~ x, gaussian, line + spread, {
    s <- rexp(size)
    regression(function(i, eta) dnorm(y[i], eta, s, log = TRUE))
  }),
  student = model(y ~ x, student, line + spread, {
    s <- rexp(size)
    nu <- qgamma(runif(size, pgamma(1, 2, 0.1), 1), 2, 0.1)
    regression(function(i, eta) dt((y[i] - eta) / s, nu, log = TRUE) - log(s))
  }),
  lognormal = model(positive ~ x, lognormal, line + spread, {
    s <- rexp(size)
    regression(function(i, eta) dlnorm(d$positive[i], eta, s, log = TRUE))
  }),
  gamma = model(positive ~ x, Gamma("log"), line + shape, {
    k <- rgamma(size, 2)
    regression(function(i, eta) dgamma(d$positive[i], k, k / exp(eta), log = TRUE))
  }),
  weibull = model(positive ~ x, weibull, line + shape, {
    k <- rgamma(size, 2)
    # The linear predictor gives the mean.
    regression(function(i, eta) {
      log_ratio <- log(d$positive[i]) - eta + lgamma(1 + 1 / k)
      log(k / d$positive[i]) + k * log_ratio - exp(k * log_ratio)
    })
  }),
  bernoulli = model(binary ~ x, bernoulli, line, {
    regression(function(i, eta) dbinom(d$binary[i], 1, plogis(eta), log = TRUE))
  }),
  binomial = model(count | trials(6) ~ x, binomial("probit"), line, {
    regression(function(i, eta) dbinom(d$count[i], 6, pnorm(eta), log = TRUE))
  }),
  poisson = model(count ~ x + offset(log(hours)), poisson, line, {
    regression(function(i, eta) dpois(d$count[i], d$hours[i] * exp(eta), log = TRUE))
  }),
  negbinomial = model(count ~ x, negbinomial, line, {
    k <- 1 / rgamma(size, 0.4, 0.3)
    regression(function(i, eta) dnbinom(d$count[i], size = k, mu = exp(eta), log = TRUE))
  }),
  zero_inflated = model(count ~ x, zero_inflated_poisson, line, {
    zero <- runif(size)
    regression(function(i, eta) log(zero * (d$count[i] == 0) + (1 - zero) * dpois(d$count[i], exp(eta))))
  }),
  hurdle = model(zeros ~ x, hurdle_lognormal, line + spread, {
    zero <- runif(size)
    s <- rexp(size)
    regression(function(i, eta) log(if (d$zeros[i] == 0) zero else (1 - zero) * dlnorm(d$zeros[i], eta, s)))
  }),
  exgaussian = model(y ~ x, exgaussian, line + spread + prior(gamma(2, 2), class = beta), {
    s <- rexp(size)
    tail <- rgamma(size, 2, 2)
    regression(function(i, eta) {
      gap <- y[i] - eta + tail
      (s / tail)^2 / 2 - gap / tail - log(tail) + pnorm(gap / s - s / tail, log.p = TRUE)
    })
  }),
  skew_normal = model(y ~ x, skew_normal, line + spread, {
    alpha <- normal(4)
    shift <- alpha / sqrt(1 + alpha^2) * sqrt(2 / pi)
    omega <- rexp(size) / sqrt(1 - shift^2)
    regression(function(i, eta) {
      score <- (y[i] - eta) / omega + shift
      log(2 / omega) + dnorm(score, log = TRUE) + pnorm(alpha * score, log.p = TRUE)
    })
  }),
  beta = model(share ~ x, Beta, line + prior(gamma(2, 0.5), class = phi), {
    phi <- rgamma(size, 2, 0.5)
    regression(function(i, eta) dbeta(d$share[i], phi * plogis(eta), phi * plogis(-eta), log = TRUE))
  }),
  cumulative = model(rating ~ x, cumulative, line, {
    two <- list(normal(), normal())
    cuts <- list(-Inf, do.call(pmin, two), do.call(pmax, two), Inf)
    regression(function(i, eta) log(plogis(cuts[[d$rating[i] + 1]] - eta) - plogis(cuts[[d$rating[i]]] - eta)), a = 0)
  }),
  categorical = model(rating ~ x, categorical, c(of(line, dpar = "mu2"), of(line, dpar = "mu3")), {
    a <- normal()
    b <- normal()
    regression(function(i, eta) list(0, eta, a + b * x[i])[[d$rating[i]]] - log(1 + exp(eta) + exp(a + b * x[i])))
  }),
  censored = model(y | cens(is_censored) ~ x, gaussian, line + spread, {
    s <- rexp(size)
    regression(function(i, eta) {
      if (d$is_censored[i]) pnorm(y[i], eta, s, lower.tail = FALSE, log.p = TRUE) else dnorm(y[i], eta, s, log = TRUE)
    })
  }),
  truncated = model(positive | trunc(lb = 0) ~ x, gaussian, line + spread, {
    s <- rexp(size)
    regression(function(i, eta) dnorm(d$positive[i], eta, s, log = TRUE) - pnorm(eta / s, log.p = TRUE))
  }),
  weights = model(y | weights(weight) ~ x, gaussian, line + spread, {
    s <- rexp(size)
    regression(function(i, eta) d$weight[i] * dnorm(y[i], eta, s, log = TRUE))
  }),
  known_errors = model(y | se(noise) ~ 1 + (1 | time), gaussian, level + varying, {
    a <- normal()
    tau <- half_normal()
    over_rows(function(i) dnorm(y[i], a, sqrt(tau^2 + d$noise[i]^2), log = TRUE))
  }),
  intercepts = model(binary ~ x + (1 | group), bernoulli, line + varying, {
    tau <- half_normal()
    effects <- replicate(3, normal(tau), simplify = FALSE)
    regression(function(i, eta) dbinom(d$binary[i], 1, plogis(eta + effects[[d$group[i]]]), log = TRUE))
  }),
  slopes = model(y ~ x + (1 + x | group), gaussian, line + spread + varying, {
    tau <- list(half_normal(), half_normal())
    cross <- runif(size, -1, 1) * tau[[1]] * tau[[2]]
    s <- rexp(size)
    multivariate_normal(function(i) 0, function(i, j) {
      own <- tau[[1]]^2 + cross * (x[i] + x[j]) + tau[[2]]^2 * x[i] * x[j]
      1 + x[i] * x[j] + (d$group[i] == d$group[j]) * own + (i == j) * s^2
    })
  }),
  missing = model(
    bf(y ~ mi(gappy)) + bf(gappy | mi() ~ 1) + set_rescor(FALSE), gaussian,
    c(of(line + spread, resp = "y"), of(level + spread, resp = "gappy")),
    {
      centre <- normal()
      width <- rexp(size)
      a <- normal()
      b <- normal()
      s <- rexp(size)
      over_rows(function(i) {
        if (is.na(d$gappy[i])) {
          return(dnorm(y[i], a + b * centre, sqrt(s^2 + (b * width)^2), log = TRUE))
        }
        dnorm(d$gappy[i], centre, width, log = TRUE) + dnorm(y[i], a + b * d$gappy[i], s, log = TRUE)
      })
    }
  ),
  measured = model(
    y ~ me(x, noise), gaussian,
    line + spread + prior(normal(0, 1), class = meanme) + prior(exponential(1), class = sdme),
    {
      centre <- normal()
      width <- rexp(size)
      a <- normal()
      b <- normal()
      s <- rexp(size)
      over_rows(function(i) {
        total <- width^2 + d$noise[i]^2
        true <- centre + width^2 / total * (x[i] - centre)
        left <- s^2 + (b * width * d$noise[i])^2 / total
        dnorm(x[i], centre, sqrt(total), log = TRUE) + dnorm(y[i], a + b * true, sqrt(left), log = TRUE)
      })
    }
  ),
  monotonic = model(y ~ mo(dose), gaussian, line + spread, {
    a <- normal()
    b <- normal()
    steps <- list(0, 2 * runif(size), 2)
    gaussian_rows(function(i) a + b * steps[[d$rating[i]]])
  }),
  smooth = model(y ~ s(x, k = 4), gaussian, line + spread + prior(normal(0, 1), class = sds), {
    basis <- standata(y ~ s(x, k = 4), d)
    wiggle <- half_normal()
    s <- rexp(size)
    multivariate_normal(function(i) 0, function(i, j) {
      1 + basis$Xs[i] * basis$Xs[j] + wiggle^2 * sum(basis$Zs_1_1[i, ] * basis$Zs_1_1[j, ]) + (i == j) * s^2
    })
  }),
  gp = model(
    y ~ gp(x, scale = FALSE), gaussian,
    level + spread + prior(normal(0, 1), class = sdgp) + prior(lognormal(-1, 0.5), class = lscale, coef = gpx),
    {
      height <- half_normal()
      reach <- rlnorm(size, -1, 0.5)
      s <- rexp(size)
      kernel <- function(i, j) height^2 * exp(-(x[i] - x[j])^2 / (2 * reach^2))
      multivariate_normal(function(i) 0, function(i, j) 1 + kernel(i, j) + (i == j) * s^2)
    }
  ),
  autoregressive = model(y ~ x + ar(time, cov = TRUE), gaussian, line + spread, {
    rho <- runif(size, -1, 1)
    s <- rexp(size)
    multivariate_normal(function(i) 0, function(i, j) 1 + x[i] * x[j] + s^2 * rho^abs(i - j) / (1 - rho^2))
  }),
  mixture = model(
    y ~ 1, mixture(gaussian, gaussian),
    c(of(level, dpar = "mu1"), of(level, dpar = "mu2"), set_prior("gamma(4, 4)", c("sigma1", "sigma2"))),
    {
      two <- list(normal(), normal())
      s <- replicate(2, rgamma(size, 4, 4), simplify = FALSE)
      share <- runif(size)
      low <- do.call(pmin, two)
      high <- do.call(pmax, two)
      over_rows(function(i) log(share * dnorm(y[i], low, s[[1]]) + (1 - share) * dnorm(y[i], high, s[[2]])))
    }
  ),
  distributional = model(bf(y ~ x, sigma ~ x), gaussian, c(line, of(line, dpar = "sigma")), {
    a <- normal()
    b <- normal()
    regression(function(i, eta) dnorm(y[i], eta, exp(a + b * x[i]), log = TRUE))
  }),
  nonlinear = model(
    bf(y ~ top * exp(rate * x), top + rate ~ 1, nl = TRUE), gaussian,
    spread + prior(normal(1, 1), nlpar = top, lb = 0) + prior(normal(0, 0.5), nlpar = rate),
    {
      top <- qnorm(runif(size, pnorm(0, 1), 1), 1)
      rate <- normal(0.5)
      gaussian_rows(function(i) top * exp(rate * x[i]))
    }
  ),
  multivariate = model(
    bf(mvbind(y, z) ~ 1) + set_rescor(TRUE), gaussian, c(of(level + spread, resp = "y"), of(level + spread, resp = "z")),
    {
      a <- list(normal(), normal())
      s <- list(rexp(size), rexp(size))
      rho <- runif(size, -1, 1)
      over_rows(function(i) {
        given <- a[[2]] + rho * s[[2]] * (y[i] - a[[1]]) / s[[1]]
        dnorm(y[i], a[[1]], s[[1]], log = TRUE) + dnorm(d$z[i], given, s[[2]] * sqrt(1 - rho^2), log = TRUE)
      })
    }
  )
)

chosen <- models[[commandArgs(TRUE)]]
fit <- fitted_by_brms(chosen$formula, d, family = chosen$family, prior = chosen$prior)
result <- bf_evidence(fit, seed = 1)

# Batches are added until the mean's relative error is small.
batches <- numeric()
while (length(batches) < 10 || sd(batches) / mean(batches) / sqrt(length(batches)) > 0.006) {
  batches <- c(batches, mean(exp(eval(chosen$log_likelihood))))
}
estimates <- result$parameters
labels <- ifelse(is.na(estimates$called), estimates$name, estimates$called)
theirs <- posterior::summarise_draws(posterior::subset_draws(as_draws_df(fit), labels), "mean", "mcse_mean")
print_json(list(
  log_ml = result$log_ml, mcse = result$mcse, reliable = result$reliable,
  truth = log(mean(batches)), truth_error = sd(batches) / mean(batches) / sqrt(length(batches)),
  estimates = data.frame(
    name = labels, mean = estimates$mean, mcse = estimates$mcse, theirs = theirs$mean, their_mcse = theirs$mcse_mean
  )
))
