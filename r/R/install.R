# The command lines whose version has been found right, by their paths.
checked <- new.env()

#' Set up the stanbf command line
#'
#' `install_stanbf()` makes a private Python environment under `tools::R_user_dir("stanbf")`, and installs in it the
#' copy of the command line that came with this package. It downloads the Python libraries that this needs. The first
#' model that is run then downloads CmdStan and a compiler, unless you have CmdStan already.
#'
#' The package uses the first of these that exists: the program that the environment variable `STANBF_COMMAND` names,
#' the private environment, and `stanbf` on the `PATH`. Its version must be that of the package.
#'
#' @param python The Python to make the environment with, of version 3.11 or later. By default, one on the `PATH`.
#' @return `install_stanbf()` returns the path of the command, invisibly. `has_stanbf()` returns whether a command of
#'   the right version is found.
#' @examples
#' has_stanbf()
#' @export
install_stanbf <- function(python = NULL) {
  python <- find_python(python)
  folder <- private_folder()
  steps <- list(
    c(python, "-m", "venv", "--clear", folder),
    c(private_program("python"), "-m", "pip", "install", "--quiet", system.file("cli", package = "stanbf"))
  )
  say(paste0("Installing the stanbf command line in ", folder, " ..."))
  for (step in steps) {
    ran <- run_program(step[1], step[-1], show = invisible)
    if (ran$status != 0) {
      unlink(folder, recursive = TRUE)
      said <- paste(utils::tail(c(ran$output, ran$errors), 10), collapse = "\n")
      fail("install", "Python's ", step[3], " failed, so nothing was installed.\n", trimws(said))
    }
  }
  invisible(private_program("stanbf"))
}

#' @rdname install_stanbf
#' @export
has_stanbf <- function() {
  tryCatch(nzchar(find_command()), stanbf_install_error = function(error) FALSE)
}

own_version <- function() unname(getNamespaceVersion("stanbf"))

# Each version has its own, so that two R libraries do not undo each other.
private_folder <- function() file.path(tools::R_user_dir("stanbf"), paste0("python-", own_version()))

private_program <- function(name) {
  within <- if (.Platform$OS.type == "windows") c("Scripts", paste0(name, ".exe")) else c("bin", name)
  file.path(private_folder(), within[1], within[2])
}

find_python <- function(given) {
  paths <- Sys.which(path.expand(given %or% c("python3", paste0("python3.", 11:14), "python")))
  is_recent <- c("-c", "import sys; sys.exit(sys.version_info < (3, 11))")
  found <- Find(function(path) run_program(path, is_recent, show = invisible)$status == 0, paths[nzchar(paths)])
  found %or% fail(
    "install",
    "no Python of version 3.11 or later was found", if (is.null(given)) " on the PATH" else paste(" at", given),
    ". Install one, and give its path, as in `install_stanbf(python = \"/usr/bin/python3.12\")`."
  )
}

find_command <- function() {
  named <- path.expand(Sys.getenv("STANBF_COMMAND"))
  paths <- Sys.which(if (nzchar(named)) named else c(private_program("stanbf"), "stanbf"))
  remedy <- paste0(if (nzchar(named)) "Unset STANBF_COMMAND, and run" else "Run", " `stanbf::install_stanbf()`.")
  path <- Find(nzchar, paths) %or% fail("install", "the stanbf command line was not found. ", remedy)
  if (is.null(checked[[path]])) {
    # It cannot start if the Python that it was installed with has gone.
    found <- tryCatch(run_program(path, "--version", show = invisible)$output, error = function(error) "")
    if (!identical(found, paste("stanbf", own_version()))) {
      fault <- if (nzchar(found)) paste("is", found) else "does not start"
      fail("install", path, " ", fault, ", but this package needs stanbf ", own_version(), ". ", remedy)
    }
    checked[[path]] <- TRUE
  }
  unname(path)
}
