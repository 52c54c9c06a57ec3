# Runs the R package's tests against its installed copy. A skipped test counts as a failure.
local({
  results <- as.data.frame(testthat::test_dir(
    "R/tests/testthat",
    package = "pacmim", load_package = "installed", reporter = "check", filter = Sys.getenv("PACMIM_TEST_FILTER")
  ))
  if (any(results$skipped)) stop("R tests were skipped: ", toString(results$test[results$skipped]))
})
