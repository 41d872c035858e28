library(testthat)
library(stanbf)

test_check("stanbf")
