quiet_loo <- function(fit) suppressWarnings(loo::loo(fit))

test_that("AIC and loo favour groups that are needed, and agree with each other", {
  grouped <- sampled(Reaction ~ Days + (Days | Subject), lme4::sleepstudy, draws = 200)
  expect_lt(AIC(grouped), AIC(sampled(Reaction ~ Days, lme4::sleepstudy)) - 100)
  found <- quiet_loo(grouped)$estimates
  expect_equal(unname(found[c("looic", "p_loo"), 1]), c(AIC(grouped), attr(logLik(grouped), "df")))
  from_densities <- suppressWarnings(loo::loo(log_likelihood(grouped, 1000)))$estimates
  expect_equal(from_densities["elpd_loo", 1], found["elpd_loo", 1], tolerance = 1e-3)
})

test_that("loo_compare warns of fits to different responses", {
  plain <- quiet_loo(searched(dist ~ speed, cars))
  expect_warning(loo::loo_compare(plain, quiet_loo(searched(log(dist) ~ speed, cars))), "same y")
  expect_silent(loo::loo_compare(plain, quiet_loo(searched(dist ~ log(speed), cars))))
})

test_that("loo and certify count weights of both kinds", {
  table <- transform(base, n = rep(1:4, 50))
  counted <- searched(y ~ x1 + x2, table[1:100, ], freq_weights = n)
  expect_identical(ncol(log_likelihood(counted, weighted = TRUE)), nobs(counted))
  write_fit(counted, path <- tempfile())
  expect_equal(quiet_loo(read_fit(path))$estimates["elpd_loo", 1], leave_one_out(counted)$elpd, tolerance = 0.01)
  held <- table[101:200, ]
  expect_equal(certify(counted, held, clip = 1)$terms[["rows"]], sum(held$n))

  surveyed <- searched(y ~ x1 + x2, table[1:100, ], sample_weights = 10 * n)
  own <- leave_one_out(surveyed)
  expect_equal(unname(quiet_loo(surveyed)$estimates["elpd_loo", ]), c(own$elpd, own$se))
  risk <- weighted.mean(pmin((held$y - predict(surveyed, held))^2, 1), held$n)
  expect_equal(certify(surveyed, held, clip = 1)$terms[["empirical_risk"]], risk)
  expect_equal(certify(surveyed, held, clip = 1, wts = "n")$value, certify(surveyed, held, clip = 1)$value)
})
