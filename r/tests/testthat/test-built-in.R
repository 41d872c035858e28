test_that("a data frame's factors, gaps and odd names arrive as they are", {
  truth <- jzs_log_bf10(unname(t.test(extra ~ group, sleep, var.equal = TRUE)$statistic), 5, 18)
  rows <- rbind(sleep, data.frame(extra = c(NA, 1), group = c(1, NA), ID = 1))
  names(rows)[1] <- "dur\u00e9e `h`; $(rm)"
  result <- bf_ttest(rows, names(rows)[1], group = "group", exact_only = TRUE)
  expect_equal(result$exact$log_bf10, truth, tolerance = 1e-6)
  expect_output(print(result), "dur\u00e9e", fixed = TRUE)
})

test_that("two samples may be a list, and a side may have R's spelling", {
  truth <- jzs_log_bf10(unname(t.test(1:5, 3:8, var.equal = TRUE)$statistic), 30 / 11, 9)
  result <- bf_ttest(list(x = 1:5, y = 3:8), c("x", "y"), alternative = "two.sided", exact_only = TRUE)
  expect_equal(result$exact$log_bf10, truth, tolerance = 1e-6)
})

test_that("a factor's levels give the direction", {
  turned <- transform(sleep, group = factor(group, 2:1))
  greater <- bf_ttest(sleep, "extra", group = "group", alternative = "greater", exact_only = TRUE)
  less <- bf_ttest(turned, "extra", group = "group", alternative = "less", exact_only = TRUE)
  expect_equal(greater$exact$log_bf10, less$exact$log_bf10)
})

test_that("tables of counts are taken as R has them", {
  from_rows <- bf_contingency(mtcars, c("am", "cyl"), exact_only = TRUE)$exact$log_bf10
  counts <- table(mtcars$am, mtcars$cyl)
  expect_equal(bf_contingency(counts, exact_only = TRUE)$exact$log_bf10, from_rows)
  expect_equal(bf_contingency(unname(unclass(counts)), exact_only = TRUE)$exact$log_bf10, from_rows)

  rolls <- table(c("a", "a", "a", "b", "c", "a"))
  truth <- lgamma(3) + lgamma(5) - lgamma(9) - 4 * log(0.5) - 2 * log(0.25)
  expect_equal(bf_dice(rolls, chances = c(c = 0.25, b = 0.25, a = 0.5), exact_only = TRUE)$exact$log_bf10, truth)
})

test_that("an error is a classed condition, in the names of R's arguments", {
  expect_error(bf_binomial(9, 10, prior_odds = -1), "`prior_odds`", class = "stanbf_input_error")
  expect_error(bf_binomial(9, 10, exact_only = TRUE, method = "smc"), "`exact_only = TRUE`", class = "stanbf_error")
  expect_error(bf_ttest(sleep, "extr", exact_only = TRUE), "extra", class = "stanbf_input_error")
  expect_error(bf_compare(coin, fair, sed = 1), "`sed`", class = "stanbf_input_error")
  expect_error(bf_ttest(sleep, "extra", mu = NA), "`mu` cannot be NA", class = "stanbf_input_error")
  expect_error(bf_ttest(extra ~ group, sleep), "`data` cannot be a formula", class = "stanbf_input_error")
  expect_error(bf_ttest(1:5, 3:7), "bf_ttest(list(x = x, y = y)", fixed = TRUE)
  expect_error(bf_evidence("model { oops }"), "not a valid Stan program", class = "stanbf_model_error")
})

test_that("a formula takes a family as R has it", {
  expect_error(bf_formula(mpg ~ wt, mtcars, family = poisson), "outside the poisson", class = "stanbf_input_error")
  expect_error(bf_formula(mpg ~ wt, mtcars, family = Gamma()), "not inverse", class = "stanbf_input_error")
})
