# The examples of the wrappers in commands.R, which is generated.

#' @name bf_compare
#' @examplesIf has_stanbf()
#' \donttest{
#' coin <- "data { int n; int k; } parameters { real<lower=0, upper=1> p; }
#'          model { p ~ beta(2, 2); k ~ binomial(n, p); }"
#' fair <- "data { int n; int k; } model { k ~ binomial(n, 0.5); }"
#' bf_compare(coin, fair, data = list(n = 10, k = 9), seed = 1)
#' }
NULL

#' @name bf_evidence
#' @examplesIf has_stanbf()
#' \donttest{
#' coin <- "data { int n; int k; } parameters { real<lower=0, upper=1> p; }
#'          model { p ~ beta(2, 2); k ~ binomial(n, p); }"
#' bf_evidence(coin, list(n = 10, k = 9), seed = 1)
#' }
NULL

#' @name bf_hypothesis
#' @examplesIf has_stanbf()
#' \donttest{
#' coin <- "data { int n; int k; } parameters { real<lower=0, upper=1> p; }
#'          model { p ~ beta(2, 2); k ~ binomial(n, p); }"
#' bf_hypothesis(coin, c("p = 0.5", "p > 0.5"), data = list(n = 10, k = 9), seed = 1)
#' }
NULL

#' @name bf_sensitivity
#' @examplesIf has_stanbf()
#' \donttest{
#' mean <- "data { vector[3] y; } parameters { real mu; }
#'          model { mu ~ normal(0, 1); y ~ normal(mu, 1); }"
#' bf_sensitivity(mean, data = list(y = c(0.2, 1.1, 0.7)), widen = list(mu = c(0.5, 1, 2)), seed = 1)
#' }
NULL

#' @name bf_explain
#' @examplesIf has_stanbf()
#' \donttest{
#' coin <- "data { int n; int k; } parameters { real<lower=0, upper=1> p; }
#'          model { p ~ beta(2, 2); k ~ binomial(n, p); }"
#' bf_explain(coin)
#' }
NULL

#' @name bf_formula
#' @examplesIf has_stanbf()
#' \donttest{
#' bf_formula(len ~ supp * dose, ToothGrowth, seed = 1)
#' }
NULL

#' @name bf_anova
#' @examplesIf has_stanbf()
#' bf_anova(warpbreaks, "breaks", c("wool", "tension"), exact_only = TRUE)
NULL

#' @name bf_binomial
#' @examplesIf has_stanbf()
#' bf_binomial(9, 10, exact_only = TRUE)
NULL

#' @name bf_contingency
#' @examplesIf has_stanbf()
#' bf_contingency(mtcars, c("am", "vs"), exact_only = TRUE)
NULL

#' @name bf_correlation
#' @examplesIf has_stanbf()
#' bf_correlation(cars, c("speed", "dist"), exact_only = TRUE)
NULL

#' @name bf_dice
#' @examplesIf has_stanbf()
#' bf_dice(c(8, 9, 11, 10, 7, 25), exact_only = TRUE)
NULL

#' @name bf_meta
#' @examplesIf has_stanbf()
#' bf_meta(data.frame(effect = c(0.3, 0.1, 0.45), se = c(0.12, 0.2, 0.15)), exact_only = TRUE)
NULL

#' @name bf_regression
#' @examplesIf has_stanbf()
#' bf_regression(mtcars, "mpg", c("wt", "hp"), exact_only = TRUE)
NULL

#' @name bf_ttest
#' @examplesIf has_stanbf()
#' bf_ttest(sleep, "extra", group = "group", exact_only = TRUE)
NULL
