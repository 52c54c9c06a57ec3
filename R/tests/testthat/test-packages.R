set.seed(4)
table <- transform(base, t = factor(rep(c("control", "drug"), 100)), span = runif(200, 1, 3))
table$count <- rpois(200, table$span * exp(table$x1 + 0.5 * (table$t == "drug")))
fit <- sampled(count ~ x1 + x2 + offset(log(span)), table, linear = ~t, family = poisson, draws = 200)

test_that("logLik, AIC, family and model.matrix describe the fit", {
  found <- leave_one_out(fit)
  expect_equal(c(AIC(fit), attr(logLik(fit), "df")), c(-2 * found$elpd, found$p_loo))
  expect_equal(c(logLik(fit)), sum(log(colMeans(exp(log_likelihood(fit))))))
  expect_identical(unclass(family(fit))[c("family", "link")], list(family = "poisson", link = "log"))
  link <- predict_draws(fit, table[1:3, ], seed = 1, type = "link")
  expect_equal(family(fit)$linkinv(link), predict_draws(fit, table[1:3, ], seed = 1))
  expect_equal(model.matrix(fit), model.matrix(~ x1 + x2 + t, table)[, -1])
})

test_that("loo compares fits, and agrees with leave_one_out", {
  found <- suppressWarnings(lapply(list(full = fit, less = unresolved(update(fit, . ~ . - x1))), loo::loo))
  expect_s3_class(found$full, "psis_loo")
  expect_equal(found$full$estimates["elpd_loo", 1], leave_one_out(fit)$elpd, tolerance = 1e-3)
  ranking <- loo::loo_compare(found)
  expect_equal(ranking[2, "elpd_diff"], diff(unname(sapply(found, function(each) each$estimates[1, 1]))))
})

test_that("loo agrees with leave_one_out beside a background too", {
  smooth <- sampled(stations ~ ., quakes, family = poisson)
  expect_gt(background_share(smooth), 0)
  found <- loo::loo(smooth)
  own <- leave_one_out(smooth)
  expect_equal(found$estimates[c("elpd_loo", "p_loo"), 1], c(elpd_loo = own$elpd, p_loo = own$p_loo))
  expect_equal(loo::pareto_k_values(found), own$pointwise$pareto_k)
})

test_that("pp_check draws the responses beside simulated ones", {
  plot <- bayesplot::pp_check(fit, "stat", ndraws = 20, seed = 1, stat = "max")
  expect_s3_class(plot, "ggplot")
  expect_equal(sort(plot$data$value), sort(unname(sapply(simulate(fit, 20, seed = 1), max))))
  expect_refusal(bayesplot::pp_check(fit, "nonesuch"), "^type must")
})

test_that("emmeans gives the predictions at its grid, with its own offset", {
  means <- emmeans::emmeans(fit, ~t, at = list(x1 = 0.5, x2 = 0), offset = 0)
  rows <- data.frame(x1 = 0.5, x2 = 0, span = 1, t = levels(table$t))
  expect_equal(predict(means), unname(predict(fit, rows, type = "link")))
  ratio <- summary(pairs(means, reverse = TRUE), type = "response")
  expected <- effects(fit, "t", comparison = "ratio")
  expect_equal(ratio$ratio, expected$change, tolerance = 0.01)
  expect_equal(ratio$upper.HPD, expected$upper, tolerance = 0.05)
})

test_that("emmeans reads a formula's functions", {
  logged <- searched(log(y + 2) ~ poly(x1, 2) + x2 + factor(k), transform(base, k = rep(1:2, 100)), keep = ~k)
  means <- summary(emmeans::emmeans(logged, ~k), type = "response")
  rows <- data.frame(x1 = mean(base$x1), x2 = mean(base$x2), k = 1:2)
  expect_equal(means$response, exp(unname(predict(logged, rows))) - 2, tolerance = 0.01)
})
