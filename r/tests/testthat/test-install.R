with_command <- function(path, code) {
  before <- Sys.getenv("STANBF_COMMAND")
  on.exit(Sys.setenv(STANBF_COMMAND = before))
  Sys.setenv(STANBF_COMMAND = path)
  code
}

test_that("a missing or mismatched command line gets what to run", {
  path <- tempfile()
  with_command(path, {
    expect_false(has_stanbf())
    expect_error(bf_binomial(9, 10), "not found.*install_stanbf", class = "stanbf_install_error")
    writeLines(c("#!/bin/sh", "echo stanbf 0.2.0"), path)
    Sys.chmod(path, "755")
    expect_error(bf_binomial(9, 10), "is stanbf 0.2.0.*install_stanbf", class = "stanbf_install_error")
  })
  expect_true(has_stanbf())
})

test_that("a Python that is absent is named", {
  expect_error(install_stanbf("no-such-python"), "no-such-python", class = "stanbf_install_error")
})
