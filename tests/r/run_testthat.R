# Runs the R package's tests against its installed copy. A warning or a skipped test counts as a failure.
# Debian has no marginaleffects or parsnip, and an old ggeffects, so their files are left to R CMD check.
local({
  results <- as.data.frame(testthat::test_dir(
    "R/tests/testthat",
    package = "pacmim", load_package = "installed", reporter = "check", stop_on_warning = TRUE,
    filter = "marginaleffects|tidymodels", invert = TRUE
  ))
  if (any(results$skipped)) stop("R tests were skipped: ", toString(results$test[results$skipped]))
})
