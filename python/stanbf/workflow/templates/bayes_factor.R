# The same Bayes factor in R, from the same files. Run `Rscript bayes_factor.R` in this folder.
# bridgesampling takes the programs as written: keep every constant with `target +=`.
$log_ml
$r_data

set.seed(1)
h1 <- log_ml("$h1.stan", data)
h0 <- log_ml("$h0.stan", data)
cat("log BF10:", h1[1] - h0[1], "+-", sqrt(h1[2]^2 + h0[2]^2), "\n")
