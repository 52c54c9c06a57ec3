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
    expect_equal(lapply(stored[names(stored$predictions)], predict, stored$new), stored$predictions)
    expect_output(print(summary(stored$pacmim)), "Multi-index regression")
    at <- function(value) mean(predict(stored$pacmim, transform(stored$new, hp = value)))
    expect_equal(average_prediction(stored$pacmim, list(hp = 111.1), newdata = stored$new)$estimate, at(111.1))
  }
})

test_that("a fit in a forked child, after one in the parent, does not hang", {
  expected <- fitted(sampled(y ~ x1 + x2, base, cores = 2))
  job <- parallel::mcparallel(fitted(sampled(y ~ x1 + x2, base, cores = 2)))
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
