# The log marginal likelihood of each program by R's bridgesampling, beside stanbf's. Run `Rscript bridgesampling.R` in
# this folder. The programs keep every constant, and their priors are normalised for these data.
$log_ml
programs <- c($names)
by_stanbf <- c($values)

set.seed(1)
found <- sapply(programs, function(name) log_ml(paste0(name, ".stan"), paste0(name, ".json")))
table <- data.frame(bridgesampling = found[1, ], error = found[2, ], stanbf = by_stanbf)
print(table, digits = 10)
if (any(abs(table$$bridgesampling - table$$stanbf) > 5 * table$$error + $allowed)) {
  message("These differ by more than their errors. bridgesampling misses modes, and cannot handle a unit_vector.")
}
