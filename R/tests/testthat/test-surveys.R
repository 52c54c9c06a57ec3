schools <- local({
  set.seed(3)
  district <- rep(1:40, each = 6)
  table <- data.frame(district, region = district %% 2, x = rnorm(240), size = 1 + district %% 2)
  table$y <- table$x + rnorm(40)[district] + rnorm(240)
  transform(table, passes = y > 0, visits = rbinom(240, 1, plogis(x + 0.5)) * (1 + rpois(240, exp(x / 2))))
})
rough <- function(...) pacmim(..., method = "map", seed = 1)

test_that("a survey design gives what its columns give, and about survey's error", {
  table <- schools[c("y", "x", "district", "region", "size")]
  design <- survey::svydesign(~district, strata = ~region, weights = ~size, data = table)
  fit <- pacmim(y ~ ., design = design, method = "map", seed = 1)
  by_hand <- pacmim(y ~ x + cluster(district), table,
    sample_strata = region, sample_weights = size, method = "map", seed = 1
  )
  expect_named(inclusion_probs(fit), "x")
  expect_equal(average_prediction(fit), average_prediction(by_hand))
  expect_equal(average_prediction(fit)$se, c(survey::SE(survey::svymean(~y, design))), tolerance = 0.2)
  expect_length(predict(fit, data.frame(x = 0:1)), 2)
  expect_error(rough(y ~ x, table, design = design), "data cannot be passed", class = "pacmim_input_error")
  expect_error(rough(y ~ x, design = survey::as.svrepdesign(design)), "svydesign")
  lonely <- subset(design, region == 0 | district == 1)
  expect_error(rough(y ~ x, design = lonely), "'region' has strata with just one cluster of 'district'")
})

test_that("family objects bring their links", {
  fit <- rough(passes ~ 1, schools, linear = ~x, family = binomial("probit"))
  expect_equal(coef(fit)[["x"]], coef(glm(passes ~ x, binomial("probit"), schools))[["x"]], tolerance = 0.02)
  expect_equal(family(fit)$link, "probit")
  expect_equal(coef(fit), coef(rough(passes ~ 1, schools, linear = ~x, link = "probit")))
  expect_equal(rough(visits ~ x, schools, family = quasipoisson)$family, "quasipoisson")
  expect_error(rough(passes ~ x, schools, family = binomial("cauchit")), "cauchit")
  expect_error(rough(passes ~ x, schools, family = binomial("probit"), link = "cloglog"), "the probit link")
})

test_that("a hurdle gives both of its parts", {
  fit <- rough(visits ~ x, schools, family = "hurdle")
  parts <- lapply(c(zero = "zero", positive = "positive"), function(which) predict(fit, which = which))
  expect_equal((1 - parts$zero) * parts$positive, fitted(fit))
  expect_equal(mean(parts$zero), mean(schools$visits == 0), tolerance = 0.02)
  expect_lt(effect_contrast(fit, list(x = 1), list(x = 0), which = "zero")$upper, 0)
  expect_equal(colnames(predict(fit, type = "link")), c("count", "any"))
  expect_equal(dimnames(predict_draws(fit, draws = 2, type = "link"))[[3]], c("count", "any"))
  expect_true(all(simulate(fit)[[1]] >= 0))
})
