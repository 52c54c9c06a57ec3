test_that("NA counts as missing in every type of column", {
  table <- transform(base, count = as.integer(10 * x3), flag = x4 > 0, text = ifelse(x5 > 0, "a", "b"))
  for (row in 1:6) table[row, c("y", "x1", "count", "flag", "text", "g")[row]] <- NA
  fit <- searched(y ~ ., table)
  expect_identical(nobs(fit), 194L)
  expect_identical(fitted(fit), fitted(searched(y ~ ., table[complete.cases(table), ])))
  expect_identical(unname(is.na(predict(fit, table[1:7, ]))), c(FALSE, rep(TRUE, 5), FALSE))
  expect_identical(unname(predict(fit, transform(table[7, ], x1 = NA, g = NA))), NA_real_)
  expect_match(format(summary(fit)), "n 194 (6 dropped)", fixed = TRUE)
})

test_that("na.exclude pads, and na.fail names the column", {
  table <- transform(base, x1 = replace(x1, 3, NA))
  fit <- searched(y ~ x1 + x2, table, na.action = na.exclude)
  padded <- list(
    fitted(fit), residuals(fit), predict(fit), predict(fit, interval = "confidence")[, "lwr"], simulate(fit)$sim_1,
    predict(fit, type = "index")[, 1], augment(fit, table)$.resid, predict_draws(fit, draws = 2)[1, ]
  )
  for (values in padded) expect_identical(unname(is.na(values)), 1:200 == 3)
  expect_refusal(searched(y ~ ., table, na.action = na.fail), "'x1' has missing values")
  expect_refusal(searched(y ~ ., table, na.action = NULL), "'x1' has missing values.*na.action = na.omit")
  expect_refusal(searched(y ~ x1 + x2, transform(base, x2 = NA_real_)), "no complete rows; column 'x2'")
  expect_refusal(searched(y ~ ., transform(base, x2 = replace(x2, 1, Inf))), "'x2' has infinite")
})

test_that("whole numbers need no L, and other numbers are refused by name", {
  expect_identical(
    coef(searched(y ~ ., base, dim = 2, seed = 1)),
    coef(searched(y ~ ., base, dim = 2L, seed = 1L))
  )
  expect_refusal(searched(y ~ ., base, dim = 2.5), "^dim must be a whole number.*2.5")
  expect_refusal(searched(y ~ ., base, seed = 1.5), "^seed must be a whole number")
  expect_refusal(searched(y ~ ., base, cores = 0), "^cores must")
  expect_refusal(searched(y ~ ., base, chains = NA), "^chains must")
})

test_that("a misspelt argument is named", {
  expect_refusal(searched(y ~ ., base, famly = "student"), "'famly'")
  fit <- searched(y ~ x1 + x2, base)
  expect_refusal(predict(fit, new_data = base), "'new_data'")
  expect_refusal(predict(fit, interval = "credible"), "^interval must be one of")
  expect_refusal(augment(fit, new_data = base), "'new_data'")
  expect_warning(tidy(fit, conf.lvl = 0.5), "'conf.lvl'", class = "pacmim_warning")
  expect_warning(fitted(fit, newdata = base), "'newdata'", class = "pacmim_warning")
  expect_refusal(confint(fit, level = 95), "^level must")
})

test_that("new rows that cannot be read are refused by column", {
  fit <- searched(y ~ x1 + x2 + g, base)
  x2 <- base$x2
  expect_refusal(predict(fit, base[c("x1", "g")]), "newdata has no column 'x2'")
  expect_refusal(predict(fit, transform(base, g = "Hi")), "'g' has the level 'Hi'")
  expect_refusal(predict(fit, transform(base, x1 = as.character(x1))), "'x1' must hold numbers")
  expect_warning(far <- predict(fit, transform(base[1:2, ], x1 = c(0, 1e6))), "1 of 2 rows", class = "pacmim_warning")
  expect_true(all(is.finite(far)))
})

test_that("a table as read.csv leaves it gives the clean fit, or a message that names the column", {
  expect_refusal(searched(y ~ ., transform(base, id = paste0("s", 1:200))), "'id' has 200 levels")
  stray <- transform(base, x3 = replace(as.character(x3), 5, "n/a"))
  expect_refusal(searched(y ~ ., stray), "'x3' looks numeric.*dec = or na.strings =.*factor\\(\\)")
  expect_refusal(searched(y ~ ., transform(stray, x3 = factor(x3))), "'x3' has 200 levels")
  expect_refusal(searched(y ~ ., transform(base, x3 = as.character(round(x3)))), "'x3' holds numbers as text")
  expect_refusal(searched(y ~ ., transform(base, g = replace(as.character(g), 1, ""))), "'g' has blank cells")
  expect_refusal(searched(y ~ ., transform(base, g = replace(as.character(g), 1, " lo"))), "'g' has blank.*spaces")
  expect_refusal(searched(y ~ ., data.frame(X = sample(999, 200), base)), "'X' looks like a file's row labels")
  expect_refusal(searched(y ~ ., transform(base, g = ifelse(x3 > 0, "gr\xf6\xdfe", "b"))), "'g' is in another")
  expect_warning(fit <- searched(y ~ ., transform(base, X = NA)), "'X' is empty")
  expect_identical(coef(fit), coef(searched(y ~ ., base)))
})

test_that("constant columns warn, and impossible models are refused", {
  expect_warning(fit <- searched(y ~ ., base, subset = g == "lo"), "'g' is constant", class = "pacmim_warning")
  expect_equal(predict(fit, base[base$g == "lo", ]), fitted(fit))
  expect_refusal(searched(y ~ ., transform(base, y = 1)), "'y' is constant")
  expect_refusal(searched(y ~ 1, base, dim = 1), "no predictors")
  expect_refusal(searched(~x1, base), "needs a response")
  expect_refusal(searched(y ~ x9, base), "x9")
  expect_refusal(searched(base[-1], base$y), "must be a formula")
})
