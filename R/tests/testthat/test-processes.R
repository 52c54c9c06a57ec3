test_that("saveRDS, then readRDS in a new R process, gives identical predictions", {
  fit <- sampled(y ~ exp(x1) + scale(x2) + g, base)
  path <- tempfile()
  saveRDS(list(fit = fit, new = base[1:20, ]), path)
  in_new_r(bquote(with(readRDS(.(path)), saveRDS(predict(fit, new, interval = "prediction"), .(path)))))
  expect_identical(readRDS(path), predict(fit, base[1:20, ], interval = "prediction"))
})

test_that("fits that earlier releases saved still open", {
  paths <- Sys.glob(test_path("fixtures", "*.rds"))
  expect_gt(length(paths), 0)
  for (stored in lapply(paths, readRDS)) {
    expect_equal(predict(stored$pacmim, stored$new), stored$predictions$pacmim)
    expect_equal(predict(stored$hermite, stored$new), stored$predictions$hermite)
    expect_output(print(summary(stored$pacmim)), "Multi-index regression")
  }
})

test_that("a fit in a forked child, after one in the parent, does not hang", {
  expected <- coef(sampled(y ~ x1 + x2, base, cores = 2))
  job <- parallel::mcparallel(coef(sampled(y ~ x1 + x2, base, cores = 2)))
  found <- parallel::mccollect(job, wait = FALSE, timeout = 120)
  if (is.null(found)) tools::pskill(job$pid, tools::SIGKILL)
  expect_identical(found[[1]], expected)
})

test_that("Ctrl-C stops a fit as an R interrupt, and the next fit works", {
  expected <- coef(searched(y ~ x1 + x2, base))
  system(sprintf("(sleep 2; kill -INT %d)", Sys.getpid()), wait = FALSE)
  outcome <- tryCatch(sampled(y ~ ., base, warmup = 1e6), interrupt = function(condition) "interrupted")
  expect_identical(outcome, "interrupted")
  expect_identical(coef(searched(y ~ x1 + x2, base)), expected)
})

test_that("without the Python side the error says what to run, and running it mends that", {
  bare <- tempfile()
  system2(python(), c("-m", "venv", "--without-pip", bare))
  env <- c(
    paste0("R_USER_CONFIG_DIR=", tempfile()), paste0("PATH=", bare, "/bin:/usr/bin:/bin"), "RETICULATE_PYTHON=",
    "PYTHONPATH="
  )
  attempt <- quote(tryCatch(print(good_degree(2, 1)$value), pacmim_setup_error = function(e) cat(conditionMessage(e))))
  expect_match(in_new_r(attempt, env), "does not have pacmim. Run pacmim_setup\\(source\\)", all = FALSE)
  expect_match(in_new_r(bquote(pacmim_setup(python = .(python()))), env), "pacmim will use", all = FALSE)
  expect_match(in_new_r(attempt, env), paste("[1]", good_degree(2, 1)$value), fixed = TRUE, all = FALSE)
})

test_that("a Python that reticulate cannot start is refused", {
  check <- function(python, reticulate) check_versions(numeric_version(python), numeric_version(reticulate))
  expect_error(check("3.12", "1.28"), "cannot start Python 3.12", class = "pacmim_setup_error")
  expect_error(check("3.9", "1.40"), "3.11 or later", class = "pacmim_setup_error")
  expect_error(pacmim_setup(python = tempfile()), "no Python at", class = "pacmim_setup_error")
  expect_refusal(pacmim_setup(tempfile(), python()), "source must be a folder")
})
