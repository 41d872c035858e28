# What the scripts that use the package share.
suppressMessages({
  library(brms)
  library(stanbf)
  cmdstanr::set_cmdstan_path(Sys.getenv("STOCK_CMDSTAN"))
})
options(brms.backend = "cmdstanr", cmdstanr_write_stan_file_dir = Sys.getenv("COMPILED_IN_R"), warn = 1)

# With so few rows, compiling is most of the time, and it is quicker without optimisation.
fitted_by_brms <- function(...) {
  brm(..., seed = 1, refresh = 0, silent = 2, stan_model_args = list(cpp_options = list(O = 0)))
}

print_json <- function(value) cat("\n", jsonlite::toJSON(value, auto_unbox = TRUE, digits = NA), "\n", sep = "")
