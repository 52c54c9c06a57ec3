# Formulas and arguments mean what they mean in the packages that users come from, or are refused by name.

test_that("terms that ask for another model are refused", {
  table <- transform(base, time = exp(y), id = rep(1:20, 10))
  terms <- c(
    cluster = "x2:cluster(id)", frailty = "x2:survival::frailty(id)", frailty.gamma = "frailty.gamma(id)",
    strata = "x2:strata(g)", strata = "I(survival:::strata(g))", tt = "tt(x2)",
    pspline = "I(pspline(x2))", s = "s(x2)"
  )
  for (k in seq_along(terms)) {
    pattern <- paste0("calls ", names(terms)[k], "\\(\\).*It asks for")
    expect_refusal(searched(paste("Surv(time, x3 > 0) ~", terms[k], "+ x1"), table, family = "cox"), pattern)
    expect_refusal(searched(y ~ x1, table, linear = stats::reformulate(terms[k])), pattern)
  }
  expect_refusal(searched(y ~ x1 + stats::offset(x2), base), "write offset\\(\\)")
  s <- function(x) x^3
  expect_named(inclusion_probs(searched(y ~ s(x1) + strata, transform(base, strata = x2))), c("s(x1)", "strata"))
})

test_that("weights of classes count people", {
  table <- transform(base[1:60, ], y = cut(y, 3, ordered_result = TRUE), n = rep(1:6, 10))
  for (family in c("ordinal", "multinomial")) {
    fit <- searched(y ~ x1, table, family = family, weights = n)
    expect_identical(nobs(fit), 210L)
    expect_equal(effects(fit), effects(searched(y ~ x1, table, family = family, freq_weights = n)))
  }
  expect_refusal(searched(y ~ x1, table, family = "ordinal", weights = n / 4), "freq_weights")
})

sleep <- lme4::sleepstudy

test_that("the training rows are predicted with their own groups", {
  fit <- searched(Reaction ~ Days + (1 | Subject), sleep)
  expect_equal(predict(fit), fitted(fit))
  expect_equal(predict(fit, interval = "confidence")[, "fit"], fitted(fit))
  expect_gt(cor(colMeans(predict_draws(fit, seed = 1)), fitted(fit)), 0.99)
  expect_equal(predict(fit, sleep), predict(fit, re.form = NA))
})

test_that("a transformed slope means the same on a few rows, and moves with its variable", {
  for (slope in c("scale(Days)", "log(Days + 1)", "poly(Days, 1)", "Days + I(Days^2)")) {
    fit <- searched(sprintf("Reaction ~ Days + (%s | Subject)", slope), sleep, keep = ~Days)
    expect_equal(predict(fit, sleep[8:10, ], re.form = NULL), fitted(fit)[8:10])
    at <- function(days) predict(fit, transform(sleep[1, ], Days = days), re.form = NULL)[[1]]
    averages <- average_prediction(fit, list(Days = c(2, 7.5)), newdata = sleep[1, ], re.form = NULL)
    expect_equal(averages$estimate, c(at(2), at(7.5)))
    found <- effect_contrast(fit, list(Days = 7.5), list(Days = 2), newdata = sleep[1, ], re.form = NULL)
    expect_lt(abs(found$estimate - (at(7.5) - at(2))), found$se / 2)
  }
  expect_refusal(searched(Reaction ~ Days + (poly(Days, 2) | Subject), sleep), "several columns")
})

test_that("what depends on the whole table is never computed from a few rows", {
  table <- transform(base, w = exp(x3), id = rep(1:20, 10))
  fit <- searched(y ~ x1, table, weights = w / mean(w))
  expect_equal(predict(fit, table[1:2, ], interval = "prediction"), predict(fit, interval = "prediction")[1:2, ])
  fit <- searched(y ~ x1, table, weights = rank(cbind(w)[, 1]), groups = as.integer(factor(-id)))
  expect_equal(predict(fit, table[1:2, ]), predict(fit, re.form = NA)[1:2])
  expect_refusal(predict(fit, table[1:2, ], interval = "prediction"), "depends on the other rows")
  expect_refusal(predict(fit, table[1:2, ], re.form = NULL), "needs a column")
  expect_refusal(predict(searched(y ~ x1 + offset(w - mean(w)), table), table[1:2, ]), "depends on the other rows")
  expect_refusal(predict(searched(y ~ x1 + (I(w - mean(w)) | id), table), table[1:2, ]), "depends on the other rows")
})

test_that("a file does not guess an offset that only R can compute", {
  fit <- write_fit(searched(y ~ x1 + offset(exp(x2)), base), path <- tempfile())
  new <- data.frame(x1 = 0, x2 = 3)
  expect_refusal(predict(read_fit(path), new), "exp\\(x2\\)")
  expect_equal(predict(read_fit(path), new, offset = exp(3)), predict(fit, new))
})

test_that("a gap in a group's variable is filled from the group", {
  table <- transform(base, id = rep(1:20, 10), size = x2[1:20], kind = g[1:20])
  holed <- transform(table, size = replace(size, 1:50, NA), kind = replace(kind, 40:70, NA))
  fits <- lapply(list(table, holed), \(rows) searched(y ~ x1 + exp(size) + kind + (1 | id), rows, na.action = na.pass))
  expect_equal(fitted(fits[[2]]), fitted(fits[[1]]))
  expect_equal(predict(fits[[2]], holed[45:46, ]), predict(fits[[1]], table[45:46, ]))
})

test_that("a product of factors is refused before it is built", {
  table <- data.frame(y = sin(1:20000), f = 1:20000 %% 59, g = 1:20000 %% 60, h = 1:20000 %% 61)
  expect_refusal(searched(y ~ factor(f) * factor(g) * factor(h), table), "'factor.f.:factor.g.' has at least 3422")
  expect_refusal(searched(y ~ factor(f):poly(g, 5), table), "at least 295 columns")
})

test_that("labels that differ only in form are doubted", {
  for (label in c("\uff4c\uff4f", "lo.")) {
    table <- transform(base, g = replace(as.character(g), 1:9, label))
    expect_refusal(searched(y ~ x1 + g, table), "differ only in case")
    expect_warning(searched(y ~ x1 + (1 | g), table), "differ only in case")
  }
})

test_that("a file's code runs only if it is trusted, and its names never do", {
  paths <- c(tempfile(), tempfile())
  in_python(
    "d = pd.DataFrame({'x': np.arange(30.0), 'y': np.sin(np.arange(30) / 9)})",
    "save = lambda formula, path: pacmim.MultiIndex.from_formula(formula, d).fit('map', rng=0).save(path)",
    sprintf("save('y ~ I(x + len(repr(1)))', %s)", shQuote(paths[1])),
    "d.columns = ['stop(1)', 'stop(2)']",
    sprintf("save('`stop(2)` ~ `stop(1)`', %s)", shQuote(paths[2]))
  )
  expect_refusal(read_fit(paths[1]), "'repr'.*trust = TRUE")
  expect_length(predict(read_fit(paths[1], trust = TRUE), data.frame(x = 1:2)), 2)
  fit <- read_fit(paths[2])
  expect_length(predict(fit, data.frame(`stop(1)` = 1:2, check.names = FALSE)), 2)
  expect_identical(nrow(effects(fit)), 1L)
  expect_identical(nrow(as.data.frame(emmeans::ref_grid(fit))), 1L)
})
