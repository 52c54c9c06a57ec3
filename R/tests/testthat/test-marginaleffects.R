skip_if_not_installed("marginaleffects")
set.seed(5)
table <- transform(base, t = rep(0:1, 100), dose = exp(x2), site = rep(1:10, each = 20))
table$hit <- rbinom(200, 1, plogis(2 * table$x1 + table$t + rnorm(10)[table$site]))
fit <- sampled(hit ~ x1 + log(dose) + (1 | site), table, linear = ~t, family = binomial, draws = 200)

# marginaleffects reports the median of the draws, and pacmim their mean.
expect_same_draws <- function(found, expected, columns = c("estimate", "lower", "upper")) {
  found <- as.matrix(as.data.frame(found)[c("estimate", "conf.low", "conf.high")])
  testthat::expect_lt(max(abs(found - as.matrix(expected[columns])) / expected$se), 0.25)
}

test_that("averages agree with pacmim's own", {
  contrast <- function(...) transform(effects(fit, "t", re.form = NULL, ...), estimate = change)
  expect_same_draws(marginaleffects::avg_comparisons(fit, variables = "t"), contrast())
  expect_same_draws(marginaleffects::avg_comparisons(fit, variables = "t", by = "site"), contrast(by = "site"))
  expect_same_draws(marginaleffects::avg_comparisons(fit, variables = "t", type = "link"), contrast(type = "link"))
  expect_same_draws(marginaleffects::avg_slopes(fit, variables = "x1"), marginal_effects(fit, "x1", re.form = NULL))
  averages <- average_prediction(fit, list(t = 0:1), re.form = NULL)
  expect_same_draws(marginaleffects::avg_predictions(fit, variables = "t"), averages)
  expect_setequal(marginaleffects::avg_slopes(fit)$term, c("x1", "dose", "t"))
})

test_that("a grid and classes work", {
  grid <- marginaleffects::predictions(fit, marginaleffects::datagrid(x1 = c(-0.5, 0.5)))
  expect_lt(grid$estimate[1], grid$estimate[2])
  classes <- sampled(Species ~ Sepal.Length, iris, family = "multinomial", draws = 200)
  expect_same_draws(marginaleffects::avg_predictions(classes), average_prediction(classes))
})

test_that("imputed rows stay as they are from call to call", {
  gappy <- transform(base, x2 = replace(x2, 1:20, NA), g = replace(g, 15:30, NA))
  fit <- sampled(y ~ x1 + x2 + g, gappy, na.action = na.pass, family = "gaussian", draws = 100)
  found <- marginaleffects::avg_slopes(fit, variables = "x1")
  expected <- marginal_effects(fit, "x1")
  expect_lt(abs(found$estimate - expected$estimate), expected$se)
  expect_equal(found$conf.high - found$conf.low, expected$upper - expected$lower, tolerance = 0.2)
  expect_error(marginaleffects::avg_slopes(fit, newdata = gappy, variables = "x1"), "newdata has gaps")
})
