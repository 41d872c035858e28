# Writes ten public tables, and brms's programs for each with and without one term. It prints what stanbf is to be asked.
suppressMessages({library(brms); library(lme4)})

# Each difference between two levels then has the prior of one coefficient.
with_contrasts <- function(column) {
  if (nlevels(column) > 1) {
    basis <- contr.helmert(nlevels(column))
    contrasts(column) <- sweep(basis, 2, sqrt(2 * colSums(basis^2)), "/")
  }
  column
}

design <- function(name, rows, full, without, test, family, intercept, ...) {
  rows[] <- lapply(rows, function(column) if (is.factor(column)) factor(paste0("level ", column)) else column)
  write.csv(rows, paste0(name, ".csv"), row.names = FALSE)
  rows[] <- lapply(rows, with_contrasts)
  classes <- c(...)
  for (part in c("full", "without")) {
    formula <- bf(get(part), center = FALSE)
    known <- default_prior(formula, rows, family)
    priors <- if (family$family == "cumulative") {
      set_prior(intercept, class = "Intercept")
    } else {
      set_prior(intercept, coef = "Intercept")
    }
    for (class in intersect(names(classes), known$class)) priors <- priors + set_prior(classes[[class]], class = class)
    stem <- paste0(name, "_", part)
    writeLines(stancode(formula, rows, family, prior = priors), paste0(stem, ".stan"))
    cmdstanr::write_stan_json(unclass(standata(formula, rows, family, prior = priors)), paste0(stem, ".json"))
  }
  setNames(list(list(
    formula = deparse1(full), test = test, family = paste(family$family, if (family$link == "probit") "probit"),
    prior = c(paste("Intercept ~", intercept), paste(names(classes), "~", classes))
  )), name)
}

shares <- transform(swiss, share = Agriculture / 100)
answers <- droplevels(subset(VerbAgg, as.integer(id) <= 30, c(r2, Anger, mode, id, item)))
answers$r2 <- as.integer(answers$r2 == "Y")
designs <- c(
  design("sleepstudy", sleepstudy, Reaction ~ Days + (Days | Subject), Reaction ~ 1 + (Days | Subject), "Days",
    gaussian(), "normal(250, 50)",
    b = "normal(0, 10)", sd = "normal(0, 30)", cor = "lkj(2)", sigma = "exponential(0.03)"
  ),
  design("Penicillin", Penicillin, diameter ~ 1 + (1 | plate) + (1 | sample), diameter ~ 1 + (1 | sample), "(1 | plate)",
    lognormal(), "normal(3, 1)",
    sd = "normal(0, 0.2)", sigma = "exponential(10)"
  ),
  design("Pastes", Pastes, strength ~ 1 + (1 | batch / cask), strength ~ 1 + (1 | batch:cask), "(1 | batch)",
    student(), "normal(60, 5)",
    sd = "student_t(3, 0, 3)", sigma = "exponential(1)", nu = "gamma(2, 0.1)"
  ),
  design("cake", cake, angle ~ recipe + temp + (1 | recipe:replicate), angle ~ temp + (1 | recipe:replicate), "recipe",
    Gamma("log"), "normal(3, 2)",
    b = "normal(0, 0.1)", sd = "exponential(3)", shape = "gamma(2, 0.05)"
  ),
  design("cbpp", cbpp, incidence | trials(size) ~ period + (1 | herd), incidence | trials(size) ~ 1 + (1 | herd), "period",
    binomial(), "normal(-2, 2)",
    b = "normal(0, 1)", sd = "exponential(1)"
  ),
  design("VerbAgg", answers, r2 ~ Anger + mode + (1 | id) + (1 | item), r2 ~ Anger + (1 | id) + (1 | item), "mode",
    bernoulli("probit"), "normal(0, 2)",
    b = "normal(0, 0.5)", sd = "normal(0, 1)"
  ),
  design("Insurance", MASS::Insurance[c("Claims", "District", "Holders")], Claims ~ District + offset(log(Holders)),
    Claims ~ 1 + offset(log(Holders)), "District", poisson(), "normal(-2, 1)",
    b = "normal(0, 0.3)"
  ),
  design("warpbreaks", warpbreaks, breaks ~ wool * tension, breaks ~ wool + tension, "wool:tension",
    negbinomial(), "normal(3, 1)",
    b = "normal(0, 0.5)", shape = "gamma(2, 0.1)"
  ),
  design("swiss", shares, share ~ Education + Catholic, share ~ Education, "Catholic",
    Beta(), "logistic(0, 1)",
    b = "cauchy(0, 0.02)", phi = "gamma(2, 0.1)"
  ),
  design("inhaler", inhaler, rating ~ treat + period + (1 | subject), rating ~ period + (1 | subject), "treat",
    cumulative(), "normal(2, 3)",
    b = "normal(0, 1)", sd = "normal(0, 1)"
  )
)
cat("\n", jsonlite::toJSON(designs, auto_unbox = TRUE), "\n", sep = "")
