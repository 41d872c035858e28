# Fits the programs named on the command line, unchanged, and keeps cmdstanr's draws.
library(cmdstanr)
library(bridgesampling)
arguments <- commandArgs(trailingOnly = TRUE)
set.seed(1)
results <- lapply(arguments[-1], function(program) {
  model <- cmdstan_model(program, include_paths = dirname(program), dir = tempdir(), force_recompile = TRUE)
  fit <- model$sample(arguments[1], seed = 1, iter_sampling = 4000, adapt_delta = 0.9, refresh = 0)
  fit$save_output_files(".", sub("\\.stan$", "", basename(program)), timestamp = FALSE, random = FALSE)
  bridge <- bridge_sampler(fit, silent = TRUE)
  list(log_ml = logml(bridge), mcse = error_measures(bridge)$cv)
})
jsonlite::write_json(results, "r.json", auto_unbox = TRUE, digits = NA)
