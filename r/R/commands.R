# `make generated` writes this file from the options of each command.

#' Test the factors of an ANOVA and their interactions, between or within subjects, and with any covariates
#'
#' @param data A data frame, or the name of a CSV, TSV, xlsx, sav or dta file.
#' @param outcome The column to explain or, with a row for each subject, a column for each condition.
#' @param factors The columns of labels to test.
#' @param within The factors and levels that several outcomes stand for, the last changing fastest.
#' @param covariates Columns of numbers that stay in every model, the null included.
#' @param subject For repeated measures, the column that says whose row it is.
#' @param slopes The subjects' own slopes. auto and all have each one that can be told from error. One of `"auto"`,
#'   `"all"`, `"none"`.
#' @param order The most factors in an interaction. By default, all.
#' @param post_hoc The factors whose levels to compare in pairs.
#' @param scale That of the Cauchy prior on standardised fixed effects.
#' @param random_scale The same for the subjects' intercepts and slopes.
#' @param covariate_scale The same for the covariates' standardised slopes.
#' @param top List this many of the best. By default 20 are printed and 200 saved.
#' @param exact_only Skip Stan, and so need no toolchain.
#' @param method A cross-check to run beside the bridge. One of `"bridge"`, `"smc"`, `"savage-dickey"`, `"all"`.
#' @param prior_odds The odds of H1 against H0 before the data.
#' @param hdi The mass of the highest-density interval.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param levels The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @return A [stanbf_result].
#' @export
bf_anova <- function(
  data, outcome, factors = NULL, within = NULL, covariates = NULL, subject = NULL, slopes = "auto", order = NULL,
  post_hoc = NULL, scale = 0.5, random_scale = 1, covariate_scale = 0.3535533905932738, top = NULL, exact_only = FALSE,
  method = "bridge", prior_odds = 1, hdi = 0.94, only = NULL, missing = NULL, skip_rows = NULL, keep = NULL,
  numbers = NULL, header = NULL, encoding = "UTF-8", sheet = NULL, decimal = NULL, levels = NULL, seed = NULL,
  chains = 4, samples = 1000, warmup = 1000, adapt_delta = NULL, max_treedepth = NULL, inits = NULL, mcse = NULL,
  attempts = 4
) {
  run_command("anova", environment(), sys.call())
}

#' Test the chance of a success against a known one
#'
#' @param successes The number of successes.
#' @param trials The number of trials.
#' @param data A table with one trial in each row, instead of totals.
#' @param column The table's column of outcomes.
#' @param success The outcome that counts. By default it is 1, +, true or yes.
#' @param p0 The chance under H0.
#' @param prior The shapes of the beta prior under H1.
#' @param alternative The side of the null that H1 allows. One of `"two-sided"`, `"greater"`, `"less"`.
#' @param interval H1 confines the parameter to this range.
#' @param probability Report the probability of this range under H1, before and after the data.
#' @param exact_only Skip Stan, and so need no toolchain.
#' @param method A cross-check to run beside the bridge. One of `"bridge"`, `"smc"`, `"savage-dickey"`, `"all"`.
#' @param prior_odds The odds of H1 against H0 before the data.
#' @param hdi The mass of the highest-density interval.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @return A [stanbf_result].
#' @export
bf_binomial <- function(
  successes = NULL, trials = NULL, data = NULL, column = NULL, success = NULL, p0 = 0.5, prior = c(1, 1),
  alternative = "two-sided", interval = NULL, probability = NULL, exact_only = FALSE, method = "bridge", prior_odds = 1,
  hdi = 0.94, only = NULL, missing = NULL, skip_rows = NULL, keep = NULL, numbers = NULL, header = NULL,
  encoding = "UTF-8", sheet = NULL, decimal = NULL, seed = NULL, chains = 4, samples = 1000, warmup = 1000,
  adapt_delta = NULL, max_treedepth = NULL, inits = NULL, mcse = NULL, attempts = 4
) {
  run_command("binomial", environment(), sys.call())
}

#' Test two categorical variables for independence
#'
#' @param data A data frame, or the name of a CSV, TSV, xlsx, sav or dta file.
#' @param columns The two columns whose labels make the table's rows and its columns.
#' @param counts The column of counts, or none. For a cross-table, each of its columns of counts.
#' @param totals A cross-table's column of totals, such as trials beside successes.
#' @param fixed The totals that the design fixed. One of `"total"`, `"rows"`, `"columns"`, `"none"`, `"both"`.
#' @param concentration The prior's shape for each cell. Higher is narrower.
#' @param alternative In a 2 x 2 table, greater makes the first column likelier in the first row. One of `"two-sided"`,
#'   `"greater"`, `"less"`.
#' @param exact_only Skip Stan, and so need no toolchain.
#' @param method A cross-check to run beside the bridge. One of `"bridge"`, `"smc"`, `"savage-dickey"`, `"all"`.
#' @param prior_odds The odds of H1 against H0 before the data.
#' @param hdi The mass of the highest-density interval.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param levels The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @return A [stanbf_result].
#' @export
bf_contingency <- function(
  data, columns = NULL, counts = NULL, totals = NULL, fixed = "rows", concentration = 1, alternative = "two-sided",
  exact_only = FALSE, method = "bridge", prior_odds = 1, hdi = 0.94, only = NULL, missing = NULL, skip_rows = NULL,
  keep = NULL, numbers = NULL, header = NULL, encoding = "UTF-8", sheet = NULL, decimal = NULL, levels = NULL,
  seed = NULL, chains = 4, samples = 1000, warmup = 1000, adapt_delta = NULL, max_treedepth = NULL, inits = NULL,
  mcse = NULL, attempts = 4
) {
  run_command("contingency", environment(), sys.call())
}

#' Test a correlation against zero
#'
#' @param data A data frame, or the name of a CSV, TSV, xlsx, sav or dta file.
#' @param columns The columns to correlate. By default, all the numeric ones.
#' @param given The columns to hold constant, for a partial correlation.
#' @param r A sample correlation, instead of a table.
#' @param n Its number of pairs.
#' @param controls If it is a partial correlation, the number of variables held constant.
#' @param kind kendall tests the rank correlation tau. One of `"pearson"`, `"kendall"`.
#' @param ties For Kendall's tau. tau-b, as in JASP, ignores how ties widen the statistic. One of `"tau-b"`,
#'   `"corrected"`.
#' @param kappa The width of the prior on rho, which is uniform at 1.
#' @param nuisance The priors on the means and scales. One of `"reference"`, `"standardized"`.
#' @param prior Which Stan program runs. One of `"beta"`, `"lkj"`.
#' @param alternative The side of the null that H1 allows. One of `"two-sided"`, `"greater"`, `"less"`.
#' @param interval H1 confines the parameter to this range.
#' @param probability Report the probability of this range under H1, before and after the data.
#' @param exact_only Skip Stan, and so need no toolchain.
#' @param method A cross-check to run beside the bridge. One of `"bridge"`, `"smc"`, `"savage-dickey"`, `"all"`.
#' @param prior_odds The odds of H1 against H0 before the data.
#' @param hdi The mass of the highest-density interval.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param levels The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @return A [stanbf_result].
#' @export
bf_correlation <- function(
  data = NULL, columns = NULL, given = NULL, r = NULL, n = NULL, controls = NULL, kind = "pearson", ties = "corrected",
  kappa = 1, nuisance = "reference", prior = "beta", alternative = "two-sided", interval = NULL, probability = NULL,
  exact_only = FALSE, method = "bridge", prior_odds = 1, hdi = 0.94, only = NULL, missing = NULL, skip_rows = NULL,
  keep = NULL, numbers = NULL, header = NULL, encoding = "UTF-8", sheet = NULL, decimal = NULL, levels = NULL,
  seed = NULL, chains = 4, samples = 1000, warmup = 1000, adapt_delta = NULL, max_treedepth = NULL, inits = NULL,
  mcse = NULL, attempts = 4
) {
  run_command("correlation", environment(), sys.call())
}

#' Test a whole die against fair or given chances
#'
#' @param counts One count for each face, instead of a table. With a table, its column of counts, or none.
#' @param rolls A table with one roll or category in each row, or with a column headed `count`.
#' @param column The table's column of rolls.
#' @param faces The number of faces. By default it is 6, or as many as are named.
#' @param categories The names of the faces, in the order of the other lists.
#' @param alpha The Dirichlet shape under H1, or one for each face.
#' @param chances The chances under H0, expected counts, or their column. By default they are equal.
#' @param exact_only Skip Stan, and so need no toolchain.
#' @param method A cross-check to run beside the bridge. One of `"bridge"`, `"smc"`, `"savage-dickey"`, `"all"`.
#' @param prior_odds The odds of H1 against H0 before the data.
#' @param hdi The mass of the highest-density interval.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @return A [stanbf_result].
#' @export
bf_dice <- function(
  counts = NULL, rolls = NULL, column = NULL, faces = NULL, categories = NULL, alpha = 1, chances = NULL,
  exact_only = FALSE, method = "bridge", prior_odds = 1, hdi = 0.94, only = NULL, missing = NULL, skip_rows = NULL,
  keep = NULL, numbers = NULL, header = NULL, encoding = "UTF-8", sheet = NULL, decimal = NULL, seed = NULL, chains = 4,
  samples = 1000, warmup = 1000, adapt_delta = NULL, max_treedepth = NULL, inits = NULL, mcse = NULL, attempts = 4
) {
  run_command("dice", environment(), sys.call())
}

#' Test the mean effect in a meta-analysis, and whether the studies' true effects differ
#'
#' @param data A data frame, or the name of a CSV, TSV, xlsx, sav or dta file.
#' @param effect The studies' estimates.
#' @param se Their standard errors.
#' @param label Their names. By default, a column such as `study`, if there is one.
#' @param scale The scale of the prior on the mean effect.
#' @param location The centre of that prior.
#' @param prior Its family. One of `"cauchy"`, `"t"`, `"normal"`.
#' @param prior_df Its degrees of freedom, which make it a Student t.
#' @param tau_shape The shape of the inverse gamma prior on tau.
#' @param tau_scale The scale of the prior on tau.
#' @param tau_prior The family of the prior on tau. One of `"inverse-gamma"`, `"half-cauchy"`, `"half-normal"`.
#' @param alternative The side of the null that H1 allows. One of `"two-sided"`, `"greater"`, `"less"`.
#' @param interval H1 confines the parameter to this range.
#' @param probability Report the probability of this range under H1, before and after the data.
#' @param exact_only Skip Stan, and so need no toolchain.
#' @param method A cross-check to run beside the bridge. One of `"bridge"`, `"smc"`, `"savage-dickey"`, `"all"`.
#' @param prior_odds The odds of H1 against H0 before the data.
#' @param hdi The mass of the highest-density interval.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @return A [stanbf_result].
#' @export
bf_meta <- function(
  data, effect = "effect", se = "se", label = NULL, scale = 0.7071067811865476, location = 0, prior = "cauchy",
  prior_df = NULL, tau_shape = 1, tau_scale = 0.15, tau_prior = "inverse-gamma", alternative = "two-sided",
  interval = NULL, probability = NULL, exact_only = FALSE, method = "bridge", prior_odds = 1, hdi = 0.94, only = NULL,
  missing = NULL, skip_rows = NULL, keep = NULL, numbers = NULL, header = NULL, encoding = "UTF-8", sheet = NULL,
  decimal = NULL, seed = NULL, chains = 4, samples = 1000, warmup = 1000, adapt_delta = NULL, max_treedepth = NULL,
  inits = NULL, mcse = NULL, attempts = 4
) {
  run_command("meta", environment(), sys.call())
}

#' Test the predictors of a linear regression, together and in every subset
#'
#' @param data A data frame, or the name of a CSV, TSV, xlsx, sav or dta file.
#' @param outcome The column to explain.
#' @param predictors The columns to test, of numbers or of labels, and interactions such as a:b.
#' @param covariates Columns that stay in every model, the null included.
#' @param scale That of the Cauchy prior on standardised slopes.
#' @param model_prior Equal chances for each model, or for each number of predictors. One of `"uniform"`,
#'   `"beta-binomial"`.
#' @param top List this many of the best. By default 20 are printed and 200 saved.
#' @param exact_only Skip Stan, and so need no toolchain.
#' @param method A cross-check to run beside the bridge. One of `"bridge"`, `"smc"`, `"savage-dickey"`, `"all"`.
#' @param prior_odds The odds of H1 against H0 before the data.
#' @param hdi The mass of the highest-density interval.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param levels The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @return A [stanbf_result].
#' @export
bf_regression <- function(
  data, outcome, predictors, covariates = NULL, scale = 0.3535533905932738, model_prior = "beta-binomial", top = NULL,
  exact_only = FALSE, method = "bridge", prior_odds = 1, hdi = 0.94, only = NULL, missing = NULL, skip_rows = NULL,
  keep = NULL, numbers = NULL, header = NULL, encoding = "UTF-8", sheet = NULL, decimal = NULL, levels = NULL,
  seed = NULL, chains = 4, samples = 1000, warmup = 1000, adapt_delta = NULL, max_treedepth = NULL, inits = NULL,
  mcse = NULL, attempts = 4
) {
  run_command("regression", environment(), sys.call())
}

#' Test a mean, or the difference between two: one sample, paired, or two samples
#'
#' @param data A data frame, or the name of a CSV, TSV, xlsx, sav or dta file.
#' @param columns One column, or two, of which the second is subtracted from the first.
#' @param paired The two columns are pairs, and not independent samples.
#' @param group A column with two labels. The second, as sorted or in a factor's order, is subtracted.
#' @param mu The mean, or the difference, at which the effect size is 0.
#' @param t Student's t, instead of a table.
#' @param n Its number of values or of pairs, or the sizes of its two groups.
#' @param scale The scale of the prior on the effect size.
#' @param location The centre of that prior.
#' @param prior Its family. One of `"cauchy"`, `"t"`, `"normal"`.
#' @param prior_df Its degrees of freedom, which make it a Student t.
#' @param null_interval H0 is that the effect size lies in this range, and H1 that it lies outside.
#' @param alternative The side of the null that H1 allows. One of `"two-sided"`, `"greater"`, `"less"`.
#' @param interval H1 confines the parameter to this range.
#' @param probability Report the probability of this range under H1, before and after the data.
#' @param exact_only Skip Stan, and so need no toolchain.
#' @param method A cross-check to run beside the bridge. One of `"bridge"`, `"smc"`, `"savage-dickey"`, `"all"`.
#' @param prior_odds The odds of H1 against H0 before the data.
#' @param hdi The mass of the highest-density interval.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param levels The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @return A [stanbf_result].
#' @export
bf_ttest <- function(
  data = NULL, columns = NULL, paired = FALSE, group = NULL, mu = 0, t = NULL, n = NULL, scale = 0.7071067811865476,
  location = 0, prior = "cauchy", prior_df = NULL, null_interval = NULL, alternative = "two-sided", interval = NULL,
  probability = NULL, exact_only = FALSE, method = "bridge", prior_odds = 1, hdi = 0.94, only = NULL, missing = NULL,
  skip_rows = NULL, keep = NULL, numbers = NULL, header = NULL, encoding = "UTF-8", sheet = NULL, decimal = NULL,
  levels = NULL, seed = NULL, chains = 4, samples = 1000, warmup = 1000, adapt_delta = NULL, max_treedepth = NULL,
  inits = NULL, mcse = NULL, attempts = 4
) {
  run_command("ttest", environment(), sys.call())
}

#' Test the terms of a regression or a mixed model that a formula gives
#'
#' @param formula In the notation of lme4, such as `y ~ a * b + (1 + a | subject) + (1 | item)`.
#' @param data A data frame, or the name of a CSV, TSV, xlsx, sav or dta file.
#' @param family The outcome's distribution: normal, student, lognormal, gamma, bernoulli, binomial, poisson,
#'   negative-binomial, beta, ordinal.
#' @param link For a Bernoulli, binomial or ordinal outcome, probit in place of logit. One of `"logit"`, `"probit"`,
#'   `"log"`, `"identity"`.
#' @param test Such as a, a:b, "(1 | item)" or "(0 + a | subject)". By default, every fixed term.
#' @param prior For a term, Intercept, sd, cor, sigma or another parameter, in the data's units on the scale of the
#'   link, such as "a ~ normal(0, 0.5)".
#' @param hdi The mass of the highest-density interval.
#' @param write Write the Stan programs, their data and a stanbf.toml in this folder.
#' @param overwrite Replace files that exist.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param levels The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @param fits Keep each fit in this folder, and use those that are there instead of sampling.
#' @param max_minutes Stop after this long, with the best estimate so far.
#' @return A [stanbf_result].
#' @export
bf_formula <- function(
  formula, data, family = "normal", link = NULL, test = NULL, prior = NULL, hdi = 0.94, write = NULL, overwrite = FALSE,
  only = NULL, missing = NULL, skip_rows = NULL, keep = NULL, numbers = NULL, header = NULL, encoding = "UTF-8",
  sheet = NULL, decimal = NULL, levels = NULL, seed = NULL, chains = 4, samples = 1000, warmup = 1000,
  adapt_delta = NULL, max_treedepth = NULL, inits = NULL, mcse = NULL, attempts = 4, fits = NULL, max_minutes = NULL
) {
  run_command("formula", environment(), sys.call())
}

#' Estimate a Stan program's marginal likelihood
#'
#' @param model A fit from brms, cmdstanr or rstan, or a Stan program. See [stanbf_models].
#' @param data A named list, a data frame, or the name of a file. A brms fit and a result have their own. For several
#'   models, it may be an unnamed list with one set for each.
#' @param draws For a program, those of an earlier fit: CmdStan's files, or a data frame with a `.chain` column.
#' @param observed The observations, where the program leaves that unclear. Other data are then settings.
#' @param priors as-written skips normalising the prior. One of `"check"`, `"as-written"`.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param levels The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.
#' @param set Further data, or the columns for a variable, as in `list(scale = 2, y = "time")`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @param hdi The mass of the highest-density interval.
#' @param parameters Estimate just these, such as sigma, z or b\[2\], and print each of their values.
#' @param fits Keep each fit in this folder, and use those that are there instead of sampling.
#' @param max_minutes Stop after this long, with the best estimate so far.
#' @return A [stanbf_result].
#' @export
bf_evidence <- function(
  model, data = NULL, draws = NULL, observed = NULL, priors = "check", only = NULL, missing = NULL, skip_rows = NULL,
  keep = NULL, numbers = NULL, header = NULL, encoding = "UTF-8", sheet = NULL, decimal = NULL, levels = NULL,
  set = NULL, seed = NULL, chains = 4, samples = 1000, warmup = 1000, adapt_delta = NULL, max_treedepth = NULL,
  inits = NULL, mcse = NULL, attempts = 4, hdi = 0.94, parameters = NULL, fits = NULL, max_minutes = NULL
) {
  run_command("evidence", environment(), sys.call())
}

#' Compare Stan programs by their Bayes factors
#'
#' @param ... Fits from brms, cmdstanr or rstan, or Stan programs, which may be named. See [stanbf_models].
#' @param data A named list, a data frame, or the name of a file. A brms fit and a result have their own. For several
#'   models, it may be an unnamed list with one set for each.
#' @param prior_probabilities One probability or weight for each model, in order or by name. By default they are equal.
#' @param draws For a program, those of an earlier fit: CmdStan's files, or a data frame with a `.chain` column.
#' @param observed The observations, where the program leaves that unclear. Other data are then settings.
#' @param priors as-written skips normalising the prior. One of `"check"`, `"as-written"`.
#' @param same_observations Vouch for observations that look different.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param levels The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.
#' @param set Further data, or the columns for a variable, as in `list(scale = 2, y = "time")`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @param hdi The mass of the highest-density interval.
#' @param parameters Estimate just these, such as sigma, z or b\[2\], and print each of their values.
#' @param names One for each model. By default, a model has the name of its file.
#' @param reference The model that each is set against. By default, it is the most likely one.
#' @param terms Each model's terms, for inclusion Bayes factors and averaged coefficients, in order or by name, as in
#'   `list(full = c("age", "dose"), null = NULL)`.
#' @param loo Add leave-one-out cross-validation, from each program's `log_lik`.
#' @param fits Keep each fit in this folder, and use those that are there instead of sampling.
#' @param max_minutes Stop after this long, with the best estimate so far.
#' @return A [stanbf_result].
#' @export
bf_compare <- function(
  ..., data = NULL, prior_probabilities = NULL, draws = NULL, observed = NULL, priors = "check",
  same_observations = FALSE, only = NULL, missing = NULL, skip_rows = NULL, keep = NULL, numbers = NULL, header = NULL,
  encoding = "UTF-8", sheet = NULL, decimal = NULL, levels = NULL, set = NULL, seed = NULL, chains = 4, samples = 1000,
  warmup = 1000, adapt_delta = NULL, max_treedepth = NULL, inits = NULL, mcse = NULL, attempts = 4, hdi = 0.94,
  parameters = NULL, names = NULL, reference = NULL, terms = NULL, loo = FALSE, fits = NULL, max_minutes = NULL
) {
  run_command("compare", environment(), sys.call())
}

#' Test points, directions, intervals and orders on one Stan program
#'
#' @param model A fit from brms, cmdstanr or rstan, or a Stan program. See [stanbf_models].
#' @param test Such as "b\[2\] = 0", "b\[1\] > 0", "abs(b\[3\]) < 0.1" or "m\[1\] < m\[2\] < m\[3\]".
#' @param data A named list, a data frame, or the name of a file. A brms fit and a result have their own. For several
#'   models, it may be an unnamed list with one set for each.
#' @param draws For a program, those of an earlier fit: CmdStan's files, or a data frame with a `.chain` column.
#' @param observed The observations, where the program leaves that unclear. Other data are then settings.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param levels The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.
#' @param set Further data, or the columns for a variable, as in `list(scale = 2, y = "time")`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @param hdi The mass of the highest-density interval.
#' @param parameters Estimate just these, such as sigma, z or b\[2\], and print each of their values.
#' @param fits Keep each fit in this folder, and use those that are there instead of sampling.
#' @param max_minutes Stop after this long, with the best estimate so far.
#' @return A [stanbf_result].
#' @export
bf_hypothesis <- function(
  model, test, data = NULL, draws = NULL, observed = NULL, only = NULL, missing = NULL, skip_rows = NULL, keep = NULL,
  numbers = NULL, header = NULL, encoding = "UTF-8", sheet = NULL, decimal = NULL, levels = NULL, set = NULL,
  seed = NULL, chains = 4, samples = 1000, warmup = 1000, adapt_delta = NULL, max_treedepth = NULL, inits = NULL,
  mcse = NULL, attempts = 4, hdi = 0.94, parameters = NULL, fits = NULL, max_minutes = NULL
) {
  run_command("hypothesis", environment(), sys.call())
}

#' Follow a Bayes factor or a marginal likelihood as the prior varies
#'
#' @param ... Fits from brms, cmdstanr or rstan, or Stan programs, which may be named. See [stanbf_models].
#' @param data A named list, a data frame, or the name of a file. A brms fit and a result have their own. For several
#'   models, it may be an unnamed list with one set for each.
#' @param draws For a program, those of an earlier fit: CmdStan's files, or a data frame with a `.chain` column.
#' @param vary A variable of the data, alone or with its values, as in `list(scale = c(0.5, 1, 2))`.
#' @param widen A parameter, such as `"x"`, or that with factors for its prior's scale, as in `list(x = c(0.5, 2))`.
#' @param observed The observations, where the program leaves that unclear. Other data are then settings.
#' @param priors as-written skips normalising the prior. One of `"check"`, `"as-written"`.
#' @param same_observations Vouch for observations that look different.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param levels The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.
#' @param set Further data, or the columns for a variable, as in `list(scale = 2, y = "time")`.
#' @param seed Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.
#' @param chains Markov chains.
#' @param samples Draws in each chain. If this is not given, a costly model takes as many as its checks need.
#' @param warmup Warm-up iterations in each chain. If this is not given, a costly model stops once it has adapted.
#' @param adapt_delta The acceptance rate that the sampler aims for.
#' @param max_treedepth The limit on a trajectory's doublings.
#' @param inits Starting values as Stan JSON, or a radius around 0 to draw them within.
#' @param mcse Draw more until the Monte Carlo error is this small.
#' @param attempts The most estimates to try for one model, when the draws fail their checks.
#' @param hdi The mass of the highest-density interval.
#' @param parameters Estimate just these, such as sigma, z or b\[2\], and print each of their values.
#' @param fits Keep each fit in this folder, and use those that are there instead of sampling.
#' @param max_minutes Stop after this long, with the best estimate so far.
#' @return A [stanbf_result].
#' @export
bf_sensitivity <- function(
  ..., data = NULL, draws = NULL, vary = NULL, widen = NULL, observed = NULL, priors = "check",
  same_observations = FALSE, only = NULL, missing = NULL, skip_rows = NULL, keep = NULL, numbers = NULL, header = NULL,
  encoding = "UTF-8", sheet = NULL, decimal = NULL, levels = NULL, set = NULL, seed = NULL, chains = 4, samples = 1000,
  warmup = 1000, adapt_delta = NULL, max_treedepth = NULL, inits = NULL, mcse = NULL, attempts = 4, hdi = 0.94,
  parameters = NULL, fits = NULL, max_minutes = NULL
) {
  run_command("sensitivity", environment(), sys.call())
}

#' Show how a Stan program is read, without sampling it
#'
#' @param model A fit from brms, cmdstanr or rstan, or a Stan program. See [stanbf_models].
#' @param data A named list, a data frame, or the name of a file. A brms fit and a result have their own. For several
#'   models, it may be an unnamed list with one set for each.
#' @param observed The observations, where the program leaves that unclear. Other data are then settings.
#' @param only Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.
#' @param missing Codes for a missing value, as in -99,999 or, for one column, age=0.
#' @param skip_rows Leave out these rows, counted from 1 at the top of the file.
#' @param keep Values that are data, though they look like missing values, headings or totals.
#' @param numbers Columns to read as plain numbers, without their units or value labels.
#' @param header The row that names the columns, or 0 for none, where that is ambiguous.
#' @param encoding That of a text file, such as cp932 for Shift-JIS.
#' @param sheet The sheet of a workbook.
#' @param decimal The decimal mark, where that is ambiguous. One of `"."`, `","`.
#' @param levels The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.
#' @param set Further data, or the columns for a variable, as in `list(scale = 2, y = "time")`.
#' @return A [stanbf_result].
#' @export
bf_explain <- function(
  model, data = NULL, observed = NULL, only = NULL, missing = NULL, skip_rows = NULL, keep = NULL, numbers = NULL,
  header = NULL, encoding = "UTF-8", sheet = NULL, decimal = NULL, levels = NULL, set = NULL
) {
  run_command("explain", environment(), sys.call())
}
