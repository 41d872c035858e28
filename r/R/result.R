#' The result of a test or a comparison
#'
#' It is a list with the keys of the command line's JSON, such as `log_bf10`, `mcse`, `reliable` and `sentence`. Logs
#' are natural logs, and `mcse` is the Monte Carlo error of the log beside it.
#'
#' `log_bf10` is for the first model against the second, or for a term against none. A hypothesis's `log_bf` is for
#' the hypothesis against the model as it stands. For a point such as `"x = 0"`, that is the log of BF01.
#'
#' @param x,object A result.
#' @param table Which table, such as `"estimates"` or `"priors"`. By default, the main one.
#' @param figure Which figure, such as `"posterior"`, `"robustness"`, `"estimates"` or `"traces"`. By default, the main
#'   one.
#' @param file Write the figure to this `.png`, `.pdf` or `.svg` file, and draw nothing.
#' @param overwrite Whether to replace a file that exists.
#' @param row.names,optional,... Not used.
#' @return `summary()` gives all of the result as text, where `print()` shows one screen. `as.data.frame()` gives one of
#'   its tables, rounded as it is printed, with a column `reliable`. The result's own keys have every digit.
#'   `print()` and `plot()` return the result, invisibly.
#' @examplesIf has_stanbf()
#' result <- bf_ttest(sleep, "extra", group = "group", exact_only = TRUE)
#' result$exact$log_bf10
#' summary(result)
#' as.data.frame(result)
#' @name stanbf_result
NULL

new_result <- function(reply, request, folder) {
  result <- jsonlite::fromJSON(reply$json)
  # Neither the files that it wrote nor a limit on its time belong to a later use of the same fit.
  request$options[c("write", "max_minutes")] <- NULL
  if (!is.null(request$options$fits)) request$options$seed <- result$seed
  # An environment keeps all this out of `str()`.
  kept <- list2env(c(reply, list(request = request, folder = folder)), parent = emptyenv())
  result <- structure(result, class = "stanbf_result", stanbf = kept)
  if (!isTRUE(result$reliable)) {
    problems <- paste0("\n  ", unique(result$problems$message), collapse = "")
    warning(warningCondition(paste0("this result is UNRELIABLE.", problems), class = "stanbf_unreliable"))
  }
  result
}

kept_in <- function(result) {
  if (!inherits(result, "stanbf_result")) {
    fail("input", "`result` must be a result of stanbf, such as that of `bf_compare()`, not a ", class(result)[1], ".")
  }
  attr(result, "stanbf")
}

# Asks for the same result. Its fits last as long as the R session, and after that it has only what it printed.
request_again <- function(result, folder) {
  kept <- kept_in(result)
  saved <- tempfile("result-", folder, ".json")
  writeLines(enc2utf8(kept$json), saved, useBytes = TRUE)
  c(if (dir.exists(kept$folder)) kept$request else kept$request["call"], list(saved = saved))
}

#' @rdname stanbf_result
#' @export
print.stanbf_result <- function(x, ...) {
  writeLines(kept_in(x)$text)
  invisible(x)
}

#' @rdname stanbf_result
#' @export
summary.stanbf_result <- function(object, ...) structure(kept_in(object)$details, class = "stanbf_summary")

#' @export
print.stanbf_summary <- function(x, ...) {
  writeLines(unclass(x))
  invisible(x)
}

#' @rdname stanbf_result
#' @export
as.data.frame.stanbf_result <- function(x, row.names = NULL, optional = FALSE, table = NULL, ...) { # nolint: object_name_linter, line_length_linter.
  tables <- kept_in(x)$tables
  if (!length(tables) || !all(table %in% names(tables))) {
    fail("input", "this result has no such table. It has: ", toString(names(tables) %or% "none"), ".")
  }
  found <- utils::read.csv(text = tables[[table %or% 1]], check.names = FALSE, na.strings = "")
  found$reliable <- found$reliable %or% x$reliable
  found
}

#' @rdname stanbf_result
#' @export
plot.stanbf_result <- function(x, figure = NULL, file = NULL, overwrite = FALSE, ...) {
  picture <- file %or% tempfile(fileext = ".png")
  write_from(x, plot = path.expand(picture), figure = figure, overwrite = overwrite)
  if (is.null(file)) {
    on.exit(unlink(picture))
    grid::grid.newpage()
    grid::grid.raster(png::readPNG(picture))
  }
  invisible(x)
}

#' Write a report, or the programs of a result
#'
#' `bf_report()` writes one self-contained page, with the sentence to quote, the estimates, the priors, the checks and
#' the methods. `bf_export()` writes each Stan program with every constant, its data and its draws, and a script that
#' gives them to the bridgesampling package.
#'
#' Both use the result's fits, which last as long as the R session. In a later one, a report lacks the figures that need
#' draws.
#'
#' @param result A result, such as that of [bf_compare()].
#' @param file The name of an `.html` file.
#' @param folder It is made if it does not exist. No file in it is replaced.
#' @param overwrite Whether to replace a file that exists.
#' @return The name of the file or the folder, invisibly.
#' @examplesIf has_stanbf()
#' \donttest{
#' bf_report(bf_binomial(9, 10, exact_only = TRUE), tempfile(fileext = ".html"))
#' }
#' @export
bf_report <- function(result, file, overwrite = FALSE) {
  if (!grepl("[.]html?$", file, ignore.case = TRUE)) {
    fail("input", "a report is a web page, so `file` must end in .html.")
  }
  write_from(result, report = path.expand(file), overwrite = overwrite)
  invisible(file)
}

#' @rdname bf_report
#' @export
bf_export <- function(result, folder) {
  write_from(result, export = path.expand(folder))
  invisible(folder)
}

write_from <- function(result, ...) {
  request <- request_again(result, tempdir())
  on.exit(unlink(request$saved))
  send(c(request, list(outputs = list(...))), show = invisible)
}
