# Runs a program, with no shell, and shows its standard error as it comes. Returns its status and what it printed.
run_program <- function(program, arguments, show = say) {
  output <- tempfile()
  child <- processx::process$new(
    program, arguments,
    stdout = output, stderr = "|", encoding = "UTF-8", cleanup_tree = TRUE,
    env = c("current", PYTHONIOENCODING = "utf-8")
  )
  on.exit({
    end_all_of(child)
    unlink(output)
  })
  errors <- character()
  while (child$is_incomplete_error()) {
    child$poll_io(200)
    lines <- child$read_error_lines()
    lapply(lines, show)
    errors <- c(errors, lines)
    # A process that it left behind could hold the pipe open for ever.
    if (!length(lines) && !child$is_alive()) break
  }
  child$wait()
  list(
    status = child$get_exit_status(),
    output = paste(readLines(output, warn = FALSE, encoding = "UTF-8"), collapse = "\n"),
    errors = errors
  )
}

# An interrupt comes first, so that the program can remove its temporary files.
end_all_of <- function(child) {
  if (child$is_alive()) {
    child$interrupt()
    child$wait(3000)
  }
  child$kill_tree()
}
