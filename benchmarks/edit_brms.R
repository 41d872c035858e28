# The seconds from a change of prior to a Bayes factor with an error of 0.01, with brms. It also writes the two
# programs and their data, for stanbf. Argument: the table of scores.
suppressMessages({library(brms); library(bridgesampling)})
rows <- read.csv(commandArgs(trailingOnly = TRUE)[1])
shared <- prior(normal(50, 10), class = "Intercept")
set.seed(1)
# conda-forge's rstan has to be told that its TBB is a recent one.
writeLines("CPPFLAGS += -DTBB_INTERFACE_NEW", "Makevars")
Sys.setenv(R_MAKEVARS_USER = normalizePath("Makevars"))

# The draws are doubled until the error is small enough. Only the compile and the last fit are counted.
fitted <- function(name, formula, priors, most) {
  writeLines(stancode(formula, rows, prior = priors), paste0(name, ".stan"))
  cmdstanr::write_stan_json(unclass(standata(formula, rows, prior = priors)), paste0(name, ".json"))
  compiling <- system.time(model <- brm(formula, rows, prior = priors, save_pars = save_pars(all = TRUE), chains = 0))
  for (draws in 1000 * 2^(0:6)) {
    fitting <- system.time({
      fit <- update(model, chains = 4, cores = 2, warmup = 1000, iter = 1000 + draws, refresh = 0, recompile = FALSE)
      bridge <- bridge_sampler(fit, silent = TRUE)
    })
    error <- error_measures(bridge)$cv
    if (error <= most) break
  }
  list(bridge = bridge, error = error, seconds = compiling[["elapsed"]] + fitting[["elapsed"]])
}

h0 <- fitted("h0", score ~ 1 + (1 | subject), shared, 0.007)
h1 <- fitted("h1", score ~ week + (1 | subject), shared + prior(normal(0, 1), class = "b"), sqrt(0.01^2 - h0$error^2))
log_bf <- bayes_factor(h1$bridge, h0$bridge, log = TRUE)$bf
cat(sprintf('\n{"log_bf10": %f, "error": %f, "seconds": %f}\n', log_bf, sqrt(h1$error^2 + h0$error^2), h1$seconds))
