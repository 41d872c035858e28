#' What can stand for a model
#'
#' [bf_compare()], [bf_hypothesis()], [bf_sensitivity()] and [bf_evidence()] take any mixture of these.
#'
#' * A `brmsfit`, from either backend. Its program and its data come with it.
#' * A `CmdStanMCMC`. Give `data` too if the fit's own file of data has gone, as it has in a later R session.
#' * A `stanfit`, with `data`, which rstan does not keep.
#' * A `CmdStanModel`, a `stanmodel`, the name of a `.stan` file, or Stan code, with `data`. These are sampled.
#' * A result of [bf_evidence()], [bf_hypothesis()] or [bf_formula()], whose fit is used again.
#'
#' A fit's draws are used, after its warm-up, if it kept all of its parameters. By default, brms drops the standardised
#' group-level effects. The model is then sampled again, and the result says so. It is also sampled again if you give a
#' setting of the sampler, such as `samples`.
#'
#' @section Names in a brms model:
#' Hypotheses, `widen`, `terms` and `parameters` take the names that `brms::variables()` gives, such as `b_x`,
#' `sd_subject__x` and `cor_subject__Intercept__x`. A population-level effect may also go without its `b_` or `bsp_`, as
#' in `brms::hypothesis()`. In a hypothesis, `Intercept` is then `b_Intercept`. In `widen` it is the centred intercept,
#' which is what has the prior.
#'
#' @name stanbf_models
NULL

# Each method gives the fields of one model in a request. `name` is what it is called, and `folder` takes its draws.
as_model <- function(model, name, folder) UseMethod("as_model")

#' @export
as_model.default <- function(model, name, folder) {
  fail(
    "input",
    "`", name, "` is neither a model nor another argument of this function. ",
    "A model is a brmsfit, a CmdStanMCMC, a stanfit, or a Stan program or its file."
  )
}

#' @export
as_model.character <- function(model, name, folder) {
  is_code <- any(grepl("{", model, fixed = TRUE)) && !all(file.exists(model))
  if (is_code) {
    return(list(name = name, code = paste(model, collapse = "\n")))
  }
  if (length(model) != 1 || !(file.exists(model) || endsWith(model, ".stan"))) {
    as_model.default(model, name, folder)
  }
  list(path = path.expand(model))
}

#' @export
as_model.stanmodel <- function(model, name, folder) list(name = name, code = as.vector(model@model_code))

#' @export
as_model.CmdStanModel <- function(model, name, folder) program_of(model$code(), name, model$stan_file())

# An included file is looked for beside the program.
program_of <- function(lines, name, path) {
  has_includes <- any(grepl("^\\s*#include", lines)) && length(path) && file.exists(path)
  list(name = if (has_includes) path else name, code = paste(lines, collapse = "\n"))
}

#' @export
as_model.CmdStanMCMC <- function(model, name, folder) {
  found <- program_of(model$code(), name, model$runset$args$stan_file)
  data <- model$data_file()
  if (length(data) && all(file.exists(data))) found$data <- data
  files <- model$runset$output_files()
  if (length(files) && all(file.exists(files))) {
    return(c(found, list(draws = I(files))))
  }
  # With its files gone, it has only the draws that it read before it was saved.
  draws <- tryCatch(model$draws(format = "draws_df"), error = function(error) NULL)
  if (is.null(draws)) {
    return(c(found, list(notes = I("The fit's draws were lost with its CSV files, so the model was sampled again."))))
  }
  sampler <- tryCatch(as.list(model$sampler_diagnostics(format = "draws_df")), error = function(error) list())
  c(found, list(draws = stored_draws(c(as.list(draws), sampler[grep("__$", names(sampler))]), folder)))
}

#' @export
as_model.stanfit <- function(model, name, folder) {
  c(as_model(model@stanmodel, name, folder), draws_of_stanfit(model, folder))
}

#' @export
as_model.stanbf_result <- function(model, name, folder) list(result = request_again(model, folder))

# `in_stan` has, by each of the fit's own names, the one that the program has for it.
draws_of_stanfit <- function(fit, folder, in_stan = NULL) {
  sim <- fit@sim
  if (!length(sim$samples)) {
    return(list())
  }
  if (!identical(fit@stan_args[[1]]$method, "sampling") && !identical(fit@stan_args[[1]]$method, "sample")) {
    return(list(notes = I("The fit is an approximation, with no Markov chains, so the model was sampled again.")))
  }
  in_stan <- in_stan %or% structure(sim$fnames_oi, names = sim$fnames_oi)
  chains <- lapply(seq_along(sim$samples), function(chain) {
    own <- sim$samples[[chain]]
    columns <- structure(as.list(own)[match(names(in_stan), sim$fnames_oi)], names = unname(in_stan))
    columns <- c(columns, as.list(attr(own, "sampler_params")), list(.chain = rep(chain, length(own[[1]]))))
    lapply(columns, function(values) values[seq_along(values) > sim$warmup2[chain]])
  })
  list(draws = stored_draws(do.call(Map, c(list(c), chains)), folder))
}

# Columns of draws in a binary file, which is exact and is far quicker to write than text.
stored_draws <- function(columns, folder) {
  path <- tempfile("draws-", folder)
  connection <- file(path, "wb")
  on.exit(close(connection))
  for (values in columns) writeBin(as.double(values), connection)
  list(path = path, columns = I(names(columns)))
}

# A model is called by its argument's name, or by the variable that holds it, or else by its place.
labelled_models <- function(models, expressions) {
  given <- names(models) %or% rep("", length(models))
  labels <- vapply(expressions, function(each) if (is.language(each)) deparse(each, nlines = 1) else "", "")
  labels[!grepl("^[[:alnum:]._$]{1,40}$", labels) | startsWith(labels, "..")] <- ""
  # A plain list of models, or several files, is as good as each on its own.
  are_files <- function(each) is.character(each) && length(each) > 1 && all(endsWith(each, ".stan"))
  parts <- Map(
    function(model, name, label) {
      if (identical(class(model), "list") || are_files(model)) {
        return(labelled_models(as.list(model), rep(list(NULL), length(model))))
      }
      list(list(model = model, name = if (nzchar(name)) name else label, is_named = nzchar(name)))
    },
    models, given, labels
  )
  unlist(unname(parts), recursive = FALSE)
}

# `data` is one set for all the models, or a list with one for each. A brms fit and a result take none. For any other
# fit it comes before the fit's own file, and stanbf checks that the draws are of it.
models_for_request <- function(labelled, data, folder) {
  is_for_each <- !is.data.frame(data) && is.null(names(data)) && length(data) > is.character(data)
  if (is_for_each && length(data) != length(labelled)) {
    fail("input", "`data` must be a named list, or else hold one set for each of the ", length(labelled), " models.")
  }
  is_fixed <- vapply(labelled, function(each) inherits(each$model, c("brmsfit", "stanbf_result")), TRUE)
  is_unused <- if (is_for_each) is_fixed & !vapply(data, is.null, TRUE) else !is.null(data) && all(is_fixed)
  if (any(is_unused)) {
    name <- labelled[[which(is_unused)[1]]]$name
    fail("input", "`", name, "` was fitted to its own data, and cannot take `data`. For other data, fit it again.")
  }
  lapply(seq_along(labelled), function(place) {
    each <- labelled[[place]]
    own <- if (is_for_each) data[[place]] else data
    found <- as_model(each$model, gsub("/", "_", each$name, fixed = TRUE), folder)
    if (!is_fixed[place] && !is.null(own)) found$data <- data_value(own)
    found
  })
}
