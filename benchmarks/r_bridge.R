# Runs R's bridgesampling on unconstrained draws. Prints one line of JSON for each file of draws.
# Arguments: the shim, the model's library, its data, the method, the dimension, and the files.
suppressMessages(library(bridgesampling))
arguments <- commandArgs(trailingOnly = TRUE)
dyn.load(arguments[1])
invisible(.C("open_model", arguments[2], arguments[3]))
names <- paste0("x", seq_len(as.integer(arguments[5])))
bounds <- setNames(rep(Inf, length(names)), names)
log_posterior <- function(point, data) .C("log_density", as.double(point), value = 0)$value

set.seed(1)
for (file in arguments[-(1:5)]) {
  values <- matrix(readBin(file, "double", file.size(file) / 8), ncol = length(names), byrow = TRUE)
  colnames(values) <- names
  chains <- lapply(split.data.frame(values, rep(1:4, each = nrow(values) / 4)), coda::mcmc)
  seconds <- system.time(bridge <- bridge_sampler(
    coda::mcmc.list(chains), log_posterior = log_posterior, data = NULL, lb = -bounds, ub = bounds,
    method = arguments[4], silent = TRUE
  ))
  peak <- as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
  cat(sprintf('{"log_ml": %.12f, "seconds": %f, "megabytes": %f}\n', logml(bridge), sum(seconds[1:2]), peak))
}
