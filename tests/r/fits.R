# Hands stanbf one model in each form that R has for it. The command line names the forms.
source(file.path(Sys.getenv("SCRIPTS"), "setup.R"))

rows <- read.csv("rows.csv")
priors <- prior(normal(0, 2), class = Intercept) + prior(normal(0, 1), class = b) + prior(normal(0, 1), class = sigma)
data <- unclass(standata(y ~ x + z, rows, prior = priors))
code <- as.vector(stancode(y ~ x + z, rows, prior = priors))
# rstan's headers look for an older TBB unless they are told otherwise.
writeLines(c("CPPFLAGS += -DTBB_INTERFACE_NEW", "CXX17FLAGS = -O0 -w"), "Makevars")
Sys.setenv(R_MAKEVARS_USER = normalizePath("Makevars"))

sampled <- function(...) {
  model <- cmdstanr::cmdstan_model(cmdstanr::write_stan_file(code), cpp_options = list(O = 0))
  model$sample(data, seed = 1, refresh = 0, show_messages = FALSE, ...)
}
without_files <- function(fit) {
  fit$save_object("fit.rds")
  unlink(c(fit$output_files(), fit$data_file()))
  readRDS("fit.rds")
}
by_rstan <- function() {
  brm(y ~ x + z, rows, prior = priors, backend = "rstan", thin = 2, seed = 1, refresh = 0, file = "by_rstan")
}

forms <- list(
  brms = function() fitted_by_brms(y ~ x + z, rows, prior = priors),
  thinned = function() fitted_by_brms(y ~ x + z, rows, prior = priors, thin = 3, save_warmup = TRUE, iter = 3000),
  unnormalised = function() fitted_by_brms(y ~ x + z, rows, prior = priors, normalize = FALSE),
  threads = function() fitted_by_brms(y ~ x + z, rows, prior = priors, threads = threading(2)),
  approximate = function() fitted_by_brms(y ~ x + z, rows, prior = priors, algorithm = "meanfield"),
  stuck = function() {
    fit <- forms$brms()
    fit$fit@sim$samples[[1]]$lp__ <- 1e14 + 0 * fit$fit@sim$samples[[1]]$lp__
    fit
  },
  cmdstanr = function() sampled(thin = 2, save_warmup = TRUE),
  read_back = function() without_files(sampled(thin = 2, save_warmup = TRUE)),
  rstan = by_rstan,
  stanfit = function() rstan::sampling(by_rstan()$fit@stanmodel, data, thin = 3, iter = 3000, seed = 1, refresh = 0)
)

print_json(sapply(commandArgs(TRUE), simplify = FALSE, function(form) {
  fit <- forms[[form]]()
  is_brms <- inherits(fit, "brmsfit")
  result <- bf_hypothesis(fit, if (is_brms) "z = 0" else "b[2] = 0", data = if (!is_brms) data, seed = 1)
  draws <- posterior::as_draws_df(if (inherits(fit, "CmdStanMCMC")) fit$draws() else fit)
  estimates <- result$models$parameters[[1]]
  list(
    reliable = result$reliable, log_ml = result$models$log_ml, mcse = result$models$mcse,
    log_bf = result$hypotheses$log_bf, bf_mcse = result$hypotheses$mcse, notes = I(c(unlist(result$models$notes), character())),
    sigma = c(estimates$mean[estimates$name == "sigma"], mean(draws$sigma))
  )
}))
