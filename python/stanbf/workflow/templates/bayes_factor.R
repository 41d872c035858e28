# The same Bayes factor in R, from the same files. Run `Rscript bayes_factor.R` in this folder.
# bridgesampling takes the programs as written: keep every constant with `target +=`.
library(cmdstanr)
library(bridgesampling)

log_ml <- function(program) {
  # The log density is only available from a model that was compiled in this R process.
  model <- cmdstan_model(program, include_paths = ".", dir = tempdir(), force_recompile = TRUE)
  if (length(model$$variables()$$parameters) == 0) {
    fit <- model$$sample("data.json", chains = 1, iter_sampling = 1, fixed_param = TRUE, refresh = 0)
    fit$$init_model_methods()
    return(fit$$log_prob(numeric(0)))
  }
  fit <- model$$sample("data.json", seed = 1, iter_sampling = 5000, sig_figs = 17, refresh = 0)
  logml(bridge_sampler(fit, method = "warp3", silent = TRUE))
}

set.seed(1)
log_bf10 <- log_ml("$h1.stan") - log_ml("$h0.stan")
cat("log BF10:", log_bf10, "\n")
