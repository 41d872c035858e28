# A variable with more values than this, such as the effects of a large group, keeps its name in Stan.
most_named <- 1000

#' @export
as_model.brmsfit <- function(model, name, folder) {
  if (!requireNamespace("brms", quietly = TRUE)) {
    fail("input", "`", name, "` is a brms fit, so the brms package must be installed.")
  }
  if (inherits(model, "brmsfit_multiple")) {
    fail("input", "`", name, "` pools fits to several data sets, so it has no one marginal likelihood.")
  }
  data <- brms::standata(model)
  if (isTRUE(data$prior_only == 1)) {
    fail("input", "`", name, "` has `sample_prior = \"only\"`, and so ignores the data. Give the fit to the data.")
  }
  in_stan <- names_in_stan(model)
  found <- draws_of_stanfit(model$fit, folder, in_stan)
  found$notes <- I(c(found$notes, notes_on_priors(model), character()))
  found$from_brms <- as_written(model)
  c(list(name = name, code = as.vector(brms::stancode(model)), data = data_value(data)), naming(in_stan), found)
}

# Each response's formulas and family, for the methods of a report.
as_written <- function(fit) {
  parts <- vapply(fit$formula$forms %or% list(fit$formula), function(form) {
    formulas <- gsub(" +", " ", vapply(c(form$formula, form$pforms), deparse1, ""))
    link <- if (length(form$family$link)) paste0(" with the ", form$family$link[1], " link")
    paste0(paste(formulas, collapse = ", "), ", in the ", form$family$family, " family", link)
  }, "")
  paste(parts, collapse = "; ")
}

# By each of brms's names, the program's own. brms renames and reorders its draws, and keeps no record of which became
# which. So it is given draws whose values are their places, and renames those.
names_in_stan <- function(fit) {
  sim <- fit$fit@sim
  own <- sim$fnames_oi_old
  if (!length(own)) {
    return(character())
  }
  probe <- fit
  probe$fit@sim[c("pars_oi", "dims_oi", "fnames_oi", "samples", "chains", "n_save", "warmup2")] <- list(
    sim$pars_oi_old, sim$dims_oi_old, own, list(structure(as.list(seq_along(own)), names = own)), 1, 1, 0
  )
  renamed <- brms::rename_pars(probe)$fit@sim
  found <- structure(own[unlist(renamed$samples[[1]])], names = renamed$fnames_oi)
  found[names(found) %in% sim$fnames_oi]
}

# What users call each value, by its name in Stan, and which values a result shows, as a summary of brms would.
naming <- function(in_stan) {
  variables <- sub("\\[.*", "", in_stan)
  classes <- sub("[_[].*", "", names(in_stan))
  is_internal <- grepl("^(Intercept|first|merged|lprior|lp|prior|Cor.*|Rescor|L.*|z(b.*|s|gp|me|err|car)?)$", classes)
  in_stan <- in_stan[!is_internal & table(variables)[variables] <= most_named]
  if (!length(in_stan)) {
    return(list())
  }
  both <- lapply(names(in_stan), function(name) I(unique(c(sub("^b(sp|s|cs)?_", "", name), name))))
  is_latent <- grepl("^(r|s|Xme|Ymi|Yl|rcar|err)[_[]", names(in_stan))
  list(names = structure(both, names = unname(in_stan)), shown = I(unname(in_stan[!is_latent])))
}

# The rows of a fit's priors that hold for some parameter. A row for a class holds where no narrower one has a prior.
priors_in_force <- function(fit) {
  rows <- as.data.frame(fit$prior)
  classes <- do.call(paste, rows[c("class", "resp", "dpar", "nlpar")])
  holder <- function(place) {
    is_wider <- classes == classes[place] & rows$group %in% c("", rows$group[place]) & rows$coef == ""
    candidates <- c(place, which(is_wider)[order(rows$group[is_wider] == "")])
    c(candidates[nzchar(rows$prior[candidates])], candidates[length(candidates)])[1]
  }
  is_narrowest <- vapply(seq_len(nrow(rows)), function(place) {
    is_within <- classes == classes[place] & (rows$group[place] == "" | rows$group == rows$group[place])
    nzchar(rows$coef[place]) || sum(is_within) == 1
  }, logical(1))
  rows[sort(unique(vapply(which(is_narrowest), holder, integer(1)))), ]
}

notes_on_priors <- function(fit) {
  rows <- priors_in_force(fit)
  # Where the data play no part, brms's default is student_t(3, 0, 2.5).
  is_scaled <- startsWith(rows$prior, "student_t(") & rows$prior != "student_t(3, 0, 2.5)"
  rows <- rows[rows$source == "default" & (is_scaled | rows$class == "lscale"), ]
  if (nrow(rows)) {
    what <- gsub(" +", " ", paste(rows$class, rows$resp, rows$dpar, rows$nlpar, "~", rows$prior))
    paste0("brms set these default priors from the data: ", paste(what, collapse = "; "), ".")
  }
}

# The lines of R that would mend a model's flat priors. There are none for any other kind of model.
remedy_for_flat_priors <- function(model, name) {
  if (!inherits(model, "brmsfit")) {
    return(NULL)
  }
  rows <- priors_in_force(model)
  is_bounded <- function(bounds) !is.na(bounds) & nzchar(bounds)
  rows <- rows[rows$prior == "" & !(is_bounded(rows$lb) & is_bounded(rows$ub)), ]
  lines <- vapply(seq_len(nrow(rows)), function(place) {
    parts <- Filter(nzchar, unlist(rows[place, c("class", "coef", "group", "resp", "dpar", "nlpar")]))
    sprintf("set_prior(\"normal(0, SIZE)\", %s)", paste0(names(parts), " = \"", parts, "\"", collapse = ", "))
  }, "")
  if (length(lines)) sprintf("  %s: prior = %s", name, paste(lines, collapse = " +\n    "))
}
