# R's values as JSON. What is not finite is written as a word, and numbers keep every digit.
as_json <- function(value, na = "string", ...) {
  jsonlite::toJSON(value, digits = I(17), na = na, null = "null", json_verbatim = TRUE, ...)
}

# The value of any option but a program's data.
option_value <- function(value, name = "") {
  if (is.data.frame(value)) {
    return(frame_value(value))
  }
  if (inherits(value, "formula")) {
    if (name != "formula") {
      fail("input", "`", name, "` cannot be a formula. Give a data frame as `data`, and name its columns as text.")
    }
    return(deparse1(value))
  }
  if (identical(value, NA) && nzchar(name)) {
    fail("input", "`", name, "` cannot be NA.")
  }
  if (length(dim(value)) == 2 && !is.null(colnames(value))) {
    return(c(frame_value(as.data.frame.matrix(value)), list(.rows = rownames(value))))
  }
  # Names say what a number or a prior is for. On other text, such as hypotheses, they are only labels.
  has_names <- !is.null(names(value)) && (!is.character(value) || name == "prior")
  if (is.list(value) || (has_names && !is.factor(value) && !anyDuplicated(names(value)))) {
    return(lapply(as.list(value), option_value))
  }
  if (is.factor(value)) value <- as.character(value)
  if (!is.atomic(value)) {
    fail("input", "`", name, "` cannot be a ", class(value)[1], ".")
  }
  as_json(unname(unclass(value)), na = if (is.numeric(value)) "string" else "null", auto_unbox = TRUE)
}

frame_value <- function(frame) {
  frame <- as.list(frame)
  # A column of matrices or lists is no column of a table. One that `scale()` made is.
  frame <- Filter(function(column) is.atomic(column) && NCOL(column) == 1, frame)
  list(.names = I(names(frame)), .columns = unname(lapply(frame, column_value)))
}

column_value <- function(column) {
  if (is.numeric(column)) {
    return(list(values = as_json(as.vector(unclass(column))), kind = "numeric"))
  }
  values <- as_json(if (is.logical(column)) as.vector(column) else as.character(column), na = "null")
  if (!is.factor(column)) {
    return(list(values = values, kind = "other"))
  }
  list(values = values, kind = if (is.ordered(column)) "ordered" else "other", levels = I(levels(column)))
}

# A program's data: a file, a table, or a list as Stan takes it.
data_value <- function(data) {
  if (is.character(data) && length(data) == 1) {
    return(path.expand(data))
  }
  if (is.data.frame(data)) {
    return(frame_value(data))
  }
  if (!is.list(data) || (length(data) && is.null(names(data)))) {
    fail("input", "`data` must be a named list, a data frame or the name of a file.")
  }
  if (length(data)) as_json(stan_value(data))
}

# Each scalar stays a vector of length 1. The program's declarations then say which it is.
stan_value <- function(value) {
  if (is.data.frame(value)) {
    return(unname(data.matrix(value)))
  }
  if (is.list(value)) {
    return(lapply(Filter(function(part) is.atomic(part) || is.list(part), unclass(value)), stan_value))
  }
  plain <- if (is.factor(value) || is.logical(value)) as.integer(value) else as.vector(unclass(value))
  if (length(dim(value)) > 1) array(plain, dim(value)) else plain
}
