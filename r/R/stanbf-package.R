#' Bayes factors from Stan and brms models
#'
#' Start with [bf_compare()] for two fits, [bf_hypothesis()] for one, or [bf_formula()] for a formula. The package
#' computes nothing itself: it hands each call to the stanbf command line, which [install_stanbf()] sets up.
#'
#' @section Conditions:
#' Each error has the class `stanbf_error`, and one or more of these.
#'
#' * `stanbf_input_error`: an argument, a file or a value cannot be used.
#' * `stanbf_model_error`: a program does not compile, or has no marginal likelihood.
#' * `stanbf_improper_prior_error`: the answer would depend on a prior that has no finite integral.
#' * `stanbf_time_limit_error`: `max_minutes` ran out before there was any estimate.
#' * `stanbf_toolchain_error`: CmdStan or its compiler is missing or broken.
#' * `stanbf_install_error`: the command line is missing, or is of another version.
#' * `stanbf_internal_error`: a fault in stanbf itself.
#'
#' A result that failed a check gives a warning of the class `stanbf_unreliable`. Progress comes as messages of the
#' class `stanbf_progress`, which [suppressMessages()] hides.
#'
#' @keywords internal
"_PACKAGE"

`%or%` <- function(value, otherwise) if (is.null(value)) otherwise else value

# `kinds` are the narrowest first, as in c("model", "input").
fail <- function(kinds, ...) {
  stop(errorCondition(paste0(...), class = c(paste0("stanbf_", kinds, "_error"), "stanbf_error")))
}

say <- function(text) {
  progress <- simpleMessage(paste0(text, "\n"))
  class(progress) <- c("stanbf_progress", class(progress))
  message(progress)
}
