# What is asked of two brms fits, by brms's names, and what is refused.
source(file.path(Sys.getenv("SCRIPTS"), "setup.R"))

rows <- read.csv("rows.csv")
shared <- prior(normal(0, 2), class = Intercept) + prior(normal(0, 1), class = sigma)
priors <- shared + prior(normal(0, 1), class = b)
full <- fitted_by_brms(y ~ x + z, rows, prior = priors)
# Here z is the first coefficient, and above it is the second.
null <- fitted_by_brms(y ~ z, rows, prior = priors)
refusal <- function(code) tryCatch(code, stanbf_error = function(error) c(class(error)[1], conditionMessage(error)))

compared <- bf_compare(full, null, seed = 1)
bf_report(compared, "report.html")
print_json(list(
  compared = compared[c("log_bf10", "mcse", "sentence")],
  widened = bf_sensitivity(full, null, widen = list(z = 3), seed = 1)$curve,
  intercept = bf_sensitivity(full, widen = list(Intercept = 3), seed = 1)$curve,
  weighed = bf_compare(
    full, null,
    prior_probabilities = c(null = 3, full = 1), terms = list(null = "z", full = c("x", "z")), seed = 1
  )[c("models", "averaged")] |> lapply(function(table) Filter(is.atomic, table)),
  coefficients = c(fixef(full)["z", 1], fixef(null)["z", 1]),
  longer = bf_evidence(full, samples = 1500, seed = 1)$diagnostics$draws,
  exported = dir(bf_export(compared, "for-r")),
  other_data = refusal(bf_compare(full, null, data = rows[1:20, ])),
  unknown = refusal(bf_hypothesis(full, "b_xx = 0")),
  flat = refusal(bf_compare(full, flat = fitted_by_brms(y ~ x + z, rows, prior = shared))),
  pole = refusal(bf_hypothesis(fitted_by_brms(y ~ x + z, rows, prior = shared + prior(R2D2(), class = b)), "x = 0")),
  defaults = bf_evidence(fitted_by_brms(I(y + 50) ~ x, rows, prior = prior(normal(0, 1), class = b)))$notes
))
