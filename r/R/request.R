# Each wrapper calls this, with its own frame and its call. Only the arguments that were given are sent.
run_command <- function(command, frame, call) {
  arguments <- names(formals(sys.function(sys.parent())))
  is_given <- function(name) !eval(as.call(list(base::missing, as.name(name))), frame)
  options <- Filter(Negate(is.null), mget(Filter(is_given, setdiff(arguments, "...")), frame))
  folder <- tempfile("stanbf-")
  dir.create(folder)
  reply <- NULL
  on.exit(if (is.null(reply)) unlink(folder, recursive = TRUE))
  request <- list(command = command, call = deparse(call, 500, nlines = 1))
  labelled <- models_in(frame, arguments, options)
  if (length(labelled)) {
    request$models <- models_for_request(labelled, options[["data"]], folder)
    options[c("model", "data")] <- NULL
    if (isTRUE(options[["loo"]]) && any(vapply(labelled, function(each) inherits(each$model, "brmsfit"), TRUE))) {
      fail("input", "`loo` needs a `log_lik` in each program, and those of brms have none. Use `brms::loo()`.")
    }
    if ("names" %in% arguments && any(vapply(labelled, `[[`, TRUE, "is_named"))) {
      options$names <- options[["names"]] %or% vapply(labelled, `[[`, "", "name")
    }
    options <- in_the_order_of(vapply(labelled, `[[`, "", "name"), options)
  }
  # So `set.seed()` makes a result repeatable. A user's folder of fits has a seed of its own.
  if ("seed" %in% arguments && is.null(options[["seed"]]) && is.null(options[["fits"]])) {
    options$seed <- sample.int(.Machine$integer.max, 1)
  }
  if ("fits" %in% arguments) options$fits <- options[["fits"]] %or% file.path(tempdir(), "stanbf-fits")
  options <- with_family_and_prior(options)
  if (identical(options[["alternative"]], "two.sided")) options$alternative <- "two-sided"
  request$options <- Map(option_value, options, names(options))
  reply <- tryCatch(send(request), stanbf_improper_prior_error = function(error) with_set_prior(error, labelled))
  new_result(reply, request, folder)
}

models_in <- function(frame, arguments, options) {
  if ("..." %in% arguments) {
    found <- labelled_models(eval(quote(list(...)), frame), as.list(eval(quote(substitute(list(...))), frame))[-1])
  } else if (!is.null(options[["model"]])) {
    found <- labelled_models(list(options[["model"]]), list(eval(quote(substitute(model)), frame)))
    if (length(found) != 1) fail("input", "`model` must be one model, not ", length(found), ".")
  } else {
    return(list())
  }
  for (place in seq_along(found)) {
    model <- found[[place]]$model
    is_a_file <- is.character(model) && length(model) == 1 && endsWith(model, ".stan")
    if (is_a_file && !found[[place]]$is_named) found[[place]]$name <- basename(model)
    if (!nzchar(found[[place]]$name)) found[[place]]$name <- paste0("model", if (length(found) > 1) place)
  }
  found
}

# An option that has a value for each model may give them by the models' names.
in_the_order_of <- function(models, options) {
  for (option in intersect(c("prior_probabilities", "terms"), names(options))) {
    given <- names(options[[option]])
    if (is.null(given)) next
    if (length(given) != length(models) || !setequal(given, models)) {
      fail("input", "the names in `", option, "` must be those of the models: ", toString(models), ".")
    }
    options[[option]] <- unname(options[[option]][models])
  }
  if (is.list(options[["terms"]])) options$terms <- vapply(options$terms, function(own) toString(own %or% "-"), "")
  options
}

# `bf_formula()` takes a family as R has it. A prior of brms would mean something else here.
with_family_and_prior <- function(options) {
  if (inherits(options[["prior"]], "brmsprior")) {
    fail("input", "`prior` must be text, such as \"x ~ normal(0, 0.5)\", and not a prior of brms.")
  }
  family <- if (is.function(options[["family"]])) options[["family"]]() else options[["family"]]
  if (inherits(family, "family")) {
    options$family <- family$family
    # brms puts the logarithm within its lognormal distribution, and calls the link the identity.
    if (family$family != "lognormal" || family$link != "identity") options$link <- options[["link"]] %or% family$link
  }
  options
}

# Returns the command line's reply, or raises its error.
send <- function(request, show = say) {
  program <- find_command()
  path <- tempfile(fileext = ".json")
  on.exit(unlink(path))
  writeLines(enc2utf8(as_json(request, auto_unbox = TRUE)), path, useBytes = TRUE)
  ran <- run_program(program, c("--from-r", path), show)
  if (!jsonlite::validate(ran$output)) {
    fail("internal", "stanbf ended with the status ", ran$status, ", and gave no answer.")
  }
  reply <- jsonlite::fromJSON(ran$output)
  if (!is.null(reply$error)) fail(reply$error$kinds, reply$error$message)
  reply
}

# Advice on Stan code is of no use to someone who wrote a brms formula.
with_set_prior <- function(error, labelled) {
  lines <- unlist(lapply(labelled, function(each) remedy_for_flat_priors(each$model, each$name)))
  if (length(lines)) {
    error$message <- paste0(
      "brms's default prior on some parameters is flat, and a Bayes factor needs a proper one. Add this to the ",
      "model's priors, and fit it again:\n", paste(lines, collapse = "\n"),
      "\nChoose each SIZE in the parameter's own units: the Bayes factor depends on it."
    )
  }
  stop(error)
}
