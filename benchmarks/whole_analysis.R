# The analysis of whole_analysis.py with brms, bridgesampling and bayestestR, at their usual settings. The time of
# compiling is left out. The point null is the curve's value at 1.
# Arguments: the data, and the seven scales of the slope's prior.
suppressMessages({library(brms); library(bridgesampling); library(bayestestR)})
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.data.frame(jsonlite::read_json(arguments[1], simplifyVector = TRUE)[c("y", "x", "subject", "item")])
scales <- as.numeric(arguments[-1])
set.seed(1)
# conda-forge's rstan has to be told that its TBB is a recent one.
writeLines("CPPFLAGS += -DTBB_INTERFACE_NEW", "Makevars")
Sys.setenv(R_MAKEVARS_USER = normalizePath("Makevars"))

shared <- prior(normal(0, 2), coef = "Intercept") + prior(exponential(1), class = "sd") +
  prior(exponential(1), class = "sigma") + prior(lkj(2), class = "cor")
compiled <- function(formula, ...) brm(formula, rows, ..., save_pars = save_pars(all = TRUE), chains = 0)
null <- compiled(y ~ 0 + Intercept + (1 + x | subject) + (1 + x | item), prior = shared)
full <- compiled(y ~ 0 + Intercept + x + (1 + x | subject) + (1 + x | item),
  prior = shared + prior(normal(0, slope_scale), coef = "x"), stanvars = stanvar(1, "slope_scale")
)
fitted <- function(model, ...) update(model, ..., chains = 4, refresh = 0, recompile = FALSE)

seconds <- system.time({
  h0 <- bridge_sampler(fitted(null), silent = TRUE)
  fits <- lapply(scales, function(scale) fitted(full, stanvars = stanvar(scale, "slope_scale")))
  h1 <- lapply(fits, bridge_sampler, silent = TRUE)
  slope <- as.data.frame(fits[[match(1, scales)]])["b_x"]
  positive <- bayesfactor_restricted(slope, data.frame(b_x = rnorm(nrow(slope))), hypothesis = "b_x > 0")$log_BF
})
curve <- vapply(h1, function(each) each$logml - h0$logml, 0)
cat("\n", jsonlite::toJSON(list(seconds = sum(seconds[1:2]), curve = curve, positive = positive), digits = 6), "\n", sep = "")
