test_that("a comparison is BF10, and a point hypothesis BF01", {
  compared <- bf_compare(coin, fair, data = tosses, seed = 1)
  expect_close(compared$log_bf10, compared$mcse, coin_log_bf10)
  expect_match(compared$sentence, "for coin over fair (BF10", fixed = TRUE)
  point <- bf_hypothesis(coin, c(label = "p = 0.5"), data = tosses, seed = 1)$hypotheses
  expect_close(point$log_bf, point$mcse, -coin_log_bf10)
})

test_that("models may be named, listed, in files, or results", {
  path <- tempfile(fileext = ".stan")
  writeLines(fair, path)
  first <- bf_evidence(coin, tosses, seed = 1)
  compared <- bf_compare(list(H1 = first, H0 = path))
  expect_equal(compared$models$name, c("H1", "H0"))
  expect_equal(compared$models$log_ml, c(first$log_ml, dbinom(9, 10, 0.5, log = TRUE)))
  expect_error(bf_hypothesis(first, "p > 0.5", data = list(n = 10, k = 1)), "own data", class = "stanbf_input_error")
  above <- bf_hypothesis(first, "p > 0.5", seed = 1)$hypotheses
  expect_close(above$log_bf, above$mcse, log(2 * pbeta(0.5, 11, 3, lower.tail = FALSE)))
})

test_that("set.seed() makes a result repeatable", {
  set.seed(1)
  first <- bf_evidence(coin, tosses)
  expect_false(bf_evidence(coin, tosses)$seed == first$seed)
  set.seed(1)
  expect_identical(bf_evidence(coin, tosses)$log_ml, first$log_ml)
})

test_that("data keep their shapes and their values", {
  program <- "
    data {
      real y; vector[1] one; array[0] int none; matrix[0, 2] no_rows; matrix[2, 0] no_columns; matrix[1, 1] lone;
      matrix[2, 3] m; array[2, 2, 2] real cube; array[2] vector[2] pairs; array[3] real odd; array[2] int f; int flag;
      int big; real third; tuple(real, vector[2]) both;
    }
    transformed data {
      real total = one[1] + lone[1, 1] + 10 * m[1, 2] + 100 * cube[2, 1, 2] + pairs[2][1] + f[1] + flag + big
                   + (odd[1] == positive_infinity()) + (odd[2] == negative_infinity()) + is_nan(odd[3])
                   + (third == 1.0 / 3) + both.1 + both.2[2];
    }
    model { y ~ normal(total, 1); }
  "
  data <- list(
    y = 100658, one = 1, none = integer(), no_rows = matrix(0, 0, 2), no_columns = matrix(0, 2, 0), lone = matrix(2),
    m = matrix(1:6, 2), cube = array(1:8, c(2, 2, 2)), pairs = split(1:4, c(1, 1, 2, 2)), odd = c(Inf, -Inf, NaN),
    f = factor(c("b", "a")), flag = TRUE, big = 1e5, third = 1 / 3, both = list(`1` = 7, `2` = 7:8), unused = mean
  )
  expect_equal(bf_evidence(program, data)$log_ml, dnorm(0, log = TRUE))
  expect_error(bf_evidence(program, modifyList(data, list(one = NA))), "`one`.*missing", class = "stanbf_input_error")
})

test_that("an unreliable result warns, and is marked wherever it is shown", {
  expect_warning(result <- bf_evidence(coin, tosses, samples = 20, attempts = 1, seed = 1), class = "stanbf_unreliable")
  expect_output(print(result), "UNRELIABLE")
  expect_output(print(summary(result)), "UNRELIABLE")
  expect_false(any(as.data.frame(result)$reliable))
})

test_that("a result has tables, figures and a report, and overwrites nothing unasked", {
  result <- bf_compare(coin, fair, data = tosses, seed = 1)
  expect_equal(as.data.frame(result)$Model, c("coin", "fair"))
  expect_equal(as.data.frame(result, table = "estimates")$Mean[1], 11 / 14, tolerance = 0.02)
  expect_error(as.data.frame(result, table = "none"), "estimates", class = "stanbf_input_error")

  grDevices::png(picture <- tempfile())
  plot(result, "traces")
  grDevices::dev.off()
  expect_gt(sd(png::readPNG(picture)), 0.05)

  report <- bf_report(result, tempfile(fileext = ".html"))
  expect_match(paste(readLines(report), collapse = ""), "bf_compare(coin, fair", fixed = TRUE)
  expect_error(bf_report(result, report), "`overwrite", class = "stanbf_input_error")
})

test_that("a result from an earlier session still has its report", {
  result <- bf_compare(coin, fair, data = tosses, seed = 1)
  saveRDS(result, path <- tempfile())
  unlink(attr(result, "stanbf")$folder, recursive = TRUE)
  report <- bf_report(readRDS(path), tempfile(fileext = ".html"))
  expect_match(paste(readLines(report), collapse = ""), "for coin over fair", fixed = TRUE)
  expect_error(bf_export(readRDS(path), tempfile()), "nothing to export", class = "stanbf_input_error")
})
