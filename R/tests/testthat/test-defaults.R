test_that("the default family follows the response", {
  expect_identical(family(searched(I(y > 0) ~ x1 + x2, base, family = "auto"))$family, "binomial")
  set.seed(2)
  counts <- data.frame(n = rpois(200, exp(base$x1)), x1 = base$x1)
  expect_identical(family(searched(n ~ x1, counts, family = "auto"))$family, "negbinomial")
})

test_that("a ratio after a logarithm is refused", {
  fit <- searched(log(len) ~ supp + dose, ToothGrowth)
  expect_refusal(effect_contrast(fit, list(dose = 2), list(dose = 1), comparison = "ratio"), "log\\(len\\)")
})

test_that("an effect beside random slopes has lme4's standard error", {
  fit <- searched(Reaction ~ Days + (Days | Subject), lme4::sleepstudy)
  expect_equal(effect_contrast(fit, list(Days = 5), list(Days = 4))$se, 1.55, tolerance = 0.25)
  expect_equal(effects(fit)$se / 5, 1.55, tolerance = 0.25)
})
