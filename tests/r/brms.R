# Writes the programs and data that brms generates for several models of rows.csv.
library(brms)
rows <- read.csv("rows.csv")
shared <- prior(normal(0, 2), class = "Intercept") + prior(normal(0, 1), class = "sigma")
slope <- prior(normal(0, 1), class = "b")
models <- list(
  varying = list(y ~ x + (1 | group), shared + slope),
  slope = list(y ~ x, shared + slope),
  null = list(y ~ 1, shared),
  flat = list(y ~ x, shared),
  correlated = list(y ~ x + (1 + x | group), shared + slope)
)
for (name in names(models)) {
  formula <- models[[name]][[1]]
  priors <- models[[name]][[2]]
  writeLines(stancode(formula, rows, prior = priors), paste0(name, ".stan"))
  cmdstanr::write_stan_json(unclass(standata(formula, rows, prior = priors)), paste0(name, ".json"))
}
