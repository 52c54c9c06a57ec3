test_that("the design matrix is lm's, without its intercept", {
  table <- transform(base, o = ordered(g), text = as.character(rev(g)), flag = x3 > 0)
  contrasts(table$g) <- contr.sum(3)
  formula <- y ~ poly(x1, 2) + I(x2^2) + g * x4 + o:x5 + text + flag
  design <- build_design(read_model(formula, table, NULL, list(), na.omit))
  expected <- model.matrix(lm(formula, table))[, -1]
  expect_identical(c(design$data$exog$columns), colnames(expected))
  expect_equal(c(design$data$exog$matrix), c(expected))
  expect_equal(c(new_rows(c(design, list(model = table)), table[7, ])$new), unname(expected[7, ]))
})

test_that("new rows are transformed as the training rows were", {
  degree <- 2
  fit <- searched(y ~ poly(x1, degree) + scale(x2) + g, base)
  expect_equal(predict(fit, base[7, ]), fitted(fit)[7])
  reordered <- transform(base, g = factor(g, c("hi", "lo", "mid")))[rev(names(base))]
  expect_equal(predict(fit, reordered), fitted(fit))
  expect_equal(predict(fit, droplevels(base[base$g == "hi", ])), fitted(fit)[base$g == "hi"])
  expect_length(predict(fit, base[0, ]), 0)
})

test_that("a term that depends on the other rows is not computed for new ones", {
  fit <- searched(y ~ I(x1 - mean(x1)) + x2, base)
  expect_refusal(predict(fit, base[1:3, ]), "'I\\(x1 - mean\\(x1\\)\\)' depends on the other rows")
  expect_refusal(effect_contrast(fit, list(x1 = 1.1), list()), "depends on the other rows")
})

test_that("the dot leaves out the response and the columns with other parts", {
  table <- transform(base, w = 1 + x3^2, time = 2 + x4, id = rep(1:20, 10), name = paste("row", 1:200))
  fit <- searched(scale(y) ~ . - name + offset(log(time)), table, weights = w, groups = id, linear = ~ x6 + g)
  expect_named(inclusion_probs(fit), paste0("x", 1:5))
  expect_identical(tail(names(coef(fit)), 3), c("x6", "gmid", "ghi"))
  expect_length(predict(fit, table[1:2, c(paste0("x", 1:6), "g", "time")]), 2)
})

test_that("subset, a missing intercept, a matrix and the workspace work as in lm", {
  expected <- coef(searched(y ~ x1 + x2 + g, base[base$x3 > 0, ]))
  expect_identical(coef(searched(y ~ 0 + x1 + x2 + g, base, subset = x3 > 0)), expected)
  expect_identical(coef(with(base, searched("y ~ x1 + x2 + g", subset = x3 > 0))), expected)
  wide <- as.matrix(base[2:4])
  fit <- searched(base$y ~ wide)
  expect_named(inclusion_probs(fit), paste0("widex", 1:3))
  expect_equal(unname(predict(fit, list(wide = wide[1:2, ]))), unname(fitted(fit)[1:2]))
})

test_that("update refits", {
  fit <- pacmim(y ~ ., base, method = "map", seed = 1)
  smaller <- update(fit, . ~ . - x6 - g, dim = 2)
  expect_identical(dimnames(coef(smaller, "loadings")), list(paste0("x", 1:5), c("index1", "index2")))
})

test_that("awkward names are kept, and stay text", {
  table <- setNames(base[1:7], c("y", "dose mg", "<b>&", "a.b", "class", "gr\u00f6\u00dfe", "stop('x')"))
  fit <- searched(y ~ ., table)
  expect_named(inclusion_probs(fit), names(table)[-1])
  expect_equal(predict(fit, table), fitted(fit))
  expect_identical(effects(fit, "dose mg")$variable, "dose mg")
  expect_match(format(summary(fit), "html"), "&lt;b&gt;&amp;", fixed = TRUE)
  expect_no_match(format(summary(fit), "latex"), "<b>", fixed = TRUE)
})

test_that("a formula may have 2,000 terms", {
  table <- as.data.frame(matrix(rnorm(20 * 2001), 20))
  expect_length(build_design(read_model(V1 ~ ., table, NULL, list(), na.omit))$data$exog$columns, 2000)
})

test_that("effects move a variable in every term that has it", {
  fit <- searched(y ~ x1 + I(x1^2) + exp(x2), base, linear = ~ I(x1^3) + g * x3)
  table <- effects(fit)
  expect_setequal(table$variable, c("x1", "x2", "g", "x3"))
  for (name in c("x1", "x2", "x3")) {
    ends <- quantile(base[[name]], c(0.25, 0.75), type = 1)
    means <- vapply(ends, function(end) mean(predict(fit, replace(base, name, end))), 0)
    expect_equal(table$change[table$variable == name], diff(unname(means)))
  }
  expect_warning(effect_contrast(fit, list(x2 = 3), list(x2 = 0)), "outside", class = "pacmim_warning")
})

test_that("effects warn of a variable that cannot move in all its terms", {
  fit <- searched(y ~ x1 + x2 + I(x1 * x3), base)
  expect_warning(effects(fit), "'x1' is in several terms", class = "pacmim_warning")
  expect_silent(effects(fit, "x2"))
})
