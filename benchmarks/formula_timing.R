# The seconds from a formula to each term's Bayes factor, with brms. It aims for an error of 0.01, but
# takes no more than 40,000 draws of a model. The short run that sets the number of draws is not counted.
suppressMessages({library(brms); library(bridgesampling)})
set.seed(1)
cores <- length(parallel::mcaffinity())
# conda-forge's rstan has to be told that its TBB is a recent one.
writeLines("CPPFLAGS += -DTBB_INTERFACE_NEW", "Makevars")
Sys.setenv(R_MAKEVARS_USER = normalizePath("Makevars"))

fitted <- function(formula, rows, family, classes) {
  formula <- brms::bf(formula, center = FALSE)
  priors <- set_prior(classes[["Intercept"]], coef = "Intercept")
  for (class in names(classes)[-1]) priors <- priors + set_prior(classes[[class]], class = class)
  compiling <- system.time(model <- brm(formula, rows, family, priors, save_pars = save_pars(all = TRUE), chains = 0))
  bridged <- function(draws) {
    fit <- update(model, chains = 4, cores = cores, warmup = 1000, iter = 1000 + draws / 4, refresh = 0, recompile = FALSE)
    error_measures(bridge_sampler(fit, silent = TRUE, cores = cores))$cv
  }
  draws <- min(40000, 4000 * ceiling((bridged(4000) / 0.007)^2))
  fitting <- system.time(error <- bridged(draws))
  c(seconds = compiling[["elapsed"]] + fitting[["elapsed"]], error = error, draws = draws)
}

timed <- function(formula, terms, rows, family, classes) {
  formulas <- c(formula, lapply(terms, function(term) update(formula, paste(". ~ . -", term))))
  fits <- sapply(formulas, fitted, rows, family, classes)
  list(
    formula = deparse1(formula), outcome = all.vars(formula)[1], family = family$family,
    prior = paste(names(classes), "~", classes), seconds = sum(fits["seconds", ]), draws = max(fits["draws", ]),
    error = sqrt(fits[["error", 1]]^2 + max(fits["error", -1])^2)
  )
}

write.csv(lme4::sleepstudy, "sleepstudy.csv", row.names = FALSE)
times <- list(
  sleepstudy = timed(Reaction ~ Days + (Days | Subject), "Days", lme4::sleepstudy, gaussian(), c(
    Intercept = "normal(250, 50)", b = "normal(0, 10)", sd = "normal(0, 30)", cor = "lkj(2)", sigma = "exponential(0.03)"
  )),
  trials = timed(
    correct ~ condition * load + (1 + condition | subject) + (1 | item), c("condition", "load", "condition:load"),
    read.csv("trials.csv"), bernoulli(), c(Intercept = "normal(0, 2)", b = "normal(0, 1)", sd = "normal(0, 1)", cor = "lkj(2)")
  )
)
cat("\n", jsonlite::toJSON(times, auto_unbox = TRUE), "\n", sep = "")
