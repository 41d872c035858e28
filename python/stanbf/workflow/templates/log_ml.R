library(cmdstanr)
library(bridgesampling)

# Returns the log marginal likelihood and its Monte Carlo error.
log_ml <- function(program, data) {
  # The log density is only available from a model that was compiled in this R process.
  model <- cmdstan_model(program, include_paths = getwd(), dir = tempdir(), force_recompile = TRUE)
  fit <- model$$sample(data, seed = 1, iter_sampling = 5000, sig_figs = 17, refresh = 0)
  if (length(model$$variables()$$parameters) == 0) {
    return(c(mean(fit$$lp()), 0))
  }
  bridge <- bridge_sampler(fit, silent = TRUE)
  c(logml(bridge), error_measures(bridge)$$cv)
}
