# The log Bayes factor of the same two brms fits, again and again, from brms and from stanbf. The fits come from rstan,
# which bayes_factor needs, and keep all their parameters. Each repeat has new fits, with the usual 4,000 draws.
suppressMessages({library(brms); library(stanbf)})
# conda-forge's rstan has to be told that its TBB is a recent one.
writeLines("CPPFLAGS += -DTBB_INTERFACE_NEW", "Makevars")
Sys.setenv(R_MAKEVARS_USER = normalizePath("Makevars"))

repeated <- function(formula, rows, shared, slope, term, repeats) {
  compiled <- function(...) brm(..., data = rows, save_pars = save_pars(all = TRUE), chains = 0)
  models <- list(compiled(formula, prior = shared + slope), compiled(update(formula, paste(". ~ . -", term)), prior = shared))
  do.call(rbind, lapply(seq_len(repeats), function(seed) {
    fits <- lapply(models, update, chains = 4, seed = seed, refresh = 0, recompile = FALSE)
    set.seed(seed)
    theirs <- system.time(by_brms <- bayes_factor(fits[[1]], fits[[2]], log = TRUE, silent = TRUE))
    ours <- system.time(by_stanbf <- bf_compare(fits[[1]], fits[[2]]))
    data.frame(
      brms = by_brms$bf, brms_seconds = theirs[["elapsed"]],
      stanbf = by_stanbf$log_bf10, stanbf_seconds = ours[["elapsed"]], mcse = by_stanbf$mcse
    )
  }))
}

found <- list(
  "mpg ~ wt + hp, 32 rows" = repeated(
    mpg ~ wt + hp, mtcars,
    prior(normal(20, 10), class = Intercept) + prior(normal(0, 5), class = b) + prior(normal(0, 5), class = sigma),
    prior(normal(0, 0.05), coef = hp), "hp", 20
  ),
  "Reaction ~ Days + (Days | Subject), 180 rows" = repeated(
    Reaction ~ Days + (Days | Subject), lme4::sleepstudy,
    prior(normal(300, 50), class = Intercept) + prior(normal(0, 30), class = sd) + prior(normal(0, 30), class = sigma),
    prior(normal(0, 10), class = b), "Days", 10
  ),
  "y ~ x + (x | subject) + (x | item), 672 rows" = repeated(
    y ~ x + (x | subject) + (x | item),
    as.data.frame(jsonlite::read_json(commandArgs(TRUE), simplifyVector = TRUE)[c("y", "x", "subject", "item")]),
    prior(normal(0, 2), class = Intercept) + prior(exponential(1), class = sd) + prior(exponential(1), class = sigma),
    prior(normal(0, 1), class = b), "x", 6
  )
)
cat("\n", jsonlite::toJSON(found, digits = NA), "\n", sep = "")
