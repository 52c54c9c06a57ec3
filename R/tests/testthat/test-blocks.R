mixed <- base
mixed$y <- tanh(0.6 * base$x1 + 0.3 * base$x2) + base$x5 + 0.05 * rnorm(nrow(base))

test_that("a block in the formula gives Python's fit", {
  fit <- sampled(y ~ index(matches("x[12]"), x3, name = "mix", weights = "positive") + x5 + g, mixed, keep = "mix")
  files <- tempfile(fileext = c(".csv", ".csv", ".csv"))
  utils::write.csv(format(mixed, digits = 17), files[1], row.names = FALSE)
  in_python(
    sprintf("table = pd.read_csv(%s, float_precision='round_trip')", shQuote(files[1])),
    "table['g'] = pd.Categorical(table.g, ['lo', 'mid', 'hi'])",
    "formula = 'y ~ index(matches(\"x[12]\"), x3, name=\"mix\", weights=\"positive\") + x5 + g'",
    "res = pacmim.MultiIndex.from_formula(formula, table, keep='mix').fit(chains=2, draws=40, warmup=20, rng=1)",
    sprintf("res.index_weights().to_csv(%s, index=False)", shQuote(files[2])),
    sprintf("res.mixture_effect(by='g').to_csv(%s, index=False)", shQuote(files[3]))
  )
  expect_equal(index_weights(fit), utils::read.csv(files[2]), tolerance = 1e-6)
  expect_equal(mixture_effect(fit, by = "g")$estimate, utils::read.csv(files[3])$estimate, tolerance = 1e-6)
  expect_named(inclusion_probs(fit), c("mix", "x5", "gmid", "ghi"))
  expect_equal(effects(fit)$variable, c("mix", "x5", "g", "g"))
  expect_match(deparse1(formula(fit)), "index(", fixed = TRUE)

  pdf(NULL)
  on.exit(dev.off())
  expect_equal(plot(fit, "weights"), index_weights(fit))
  expect_equal(plot(fit, "mixture", reference = 0.25), mixture_effect(fit, reference = 0.25))
  expect_named(plot(fit), "x5")
  expect_setequal(unresolved(plot(fit, "loadings"))$column, c("x1", "x2", "x3", "x5", "gmid", "ghi"))
})

test_that("a setting that names a block reaches each of its columns", {
  fit <- searched(y ~ x1 + x2 + x5, mixed, blocks = pacmim_block(~ x1 + x2, "mix", "positive"))
  upper <- function(x) quantile(x, 0.75, type = 1)
  expect_equal(
    effect_contrast(fit, list(mix = upper), list(mix = 0)),
    effect_contrast(fit, at_quantile(fit, 0.75, "mix"), list(x1 = 0, x2 = 0))
  )
})

test_that("a matrix is a smooth block", {
  set.seed(2)
  curves <- data.frame(z = rnorm(150))
  curves$spectrum <- matrix(rnorm(150 * 20), 150)
  truth <- sin(seq(0, pi, length.out = 20))
  curves$y <- c(curves$spectrum %*% truth) + rnorm(150, sd = 0.3)
  fit <- searched(y ~ index(spectrum, weights = "smooth", name = "s"), curves)
  expect_gt(cor(index_weights(fit)$estimate, truth), 0.98)
  expect_equal(predict(fit, curves[1:3, ]), fitted(fit)[1:3])
  pdf(NULL)
  on.exit(dev.off())
  expect_equal(nrow(plot(fit)), 20)
})

test_that("what cannot be a block is refused by name", {
  expect_refusal(searched(y ~ index(x1, g), mixed), "factor 'g'")
  expect_refusal(searched(y ~ index(x1, x2) * x3, mixed), "a term by itself")
  expect_refusal(searched(y ~ index(matches("^q")), mixed), "finds no column")
  expect_refusal(searched(y ~ index(x1, x2, sign = 1), mixed), "no argument 'sign'")
  expect_refusal(index_weights(searched(y ~ x1, mixed)), "no blocks")
})
