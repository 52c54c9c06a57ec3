# The treatment's effect is 0.5 where g is "lo", 1 where it is "mid" and 1.5 where it is "hi".
trial <- transform(base, t = rep(c(FALSE, TRUE), 100), dose = exp(x3))
trial$y <- 5 + trial$y + 0.5 * as.integer(trial$g) * trial$t + log(trial$dose)
fit <- searched(y ~ x1 + x2 + log(dose), trial, linear = ~ t * g, lam = 1e4) # whose contrasts are plain
at <- function(rows, ...) {
  values <- eval(substitute(list(...)), rows, parent.frame())
  predict(fit, replace(rows, names(values), values))
}

test_that("a contrast is the mean difference of predictions, over any rows, groups and weights", {
  change <- at(trial, t = TRUE) - at(trial, t = FALSE)
  contrast <- function(...) effect_contrast(fit, list(t = TRUE), list(t = FALSE), ...)
  expect_equal(contrast()$estimate, mean(change))
  expect_equal(contrast(newdata = trial[1:9, ])$estimate, mean(change[1:9]))
  expect_equal(contrast(wts = trial$dose)$estimate, weighted.mean(change, trial$dose))
  expect_equal(contrast(newdata = transform(trial, w = x4^2), wts = "w")$estimate, weighted.mean(change, trial$x4^2))
  by_level <- contrast(by = ~g)
  expect_identical(as.character(by_level$g), levels(trial$g))
  expect_lt(max(abs(by_level$estimate - c(0.5, 1, 1.5)) / by_level$se), 4)
  expect_equal(contrast(by = "g", hypothesis = "reference")$estimate, by_level$estimate[2:3] - by_level$estimate[1])
  by_new <- contrast(newdata = transform(trial, old = x5 > 0), by = "old")
  expect_equal(by_new$estimate, as.vector(tapply(change, trial$x5 > 0, mean)))
  expect_equal(contrast(comparison = "ratio")$estimate, mean(at(trial, t = TRUE)) / mean(at(trial, t = FALSE)))
  expect_refusal(contrast(by = "site"), "by names 'site'.*newdata")
  expect_refusal(contrast(comparison = "odds_ratio"), "comparison")
})

test_that("a shift goes exactly through the formula's functions, also beyond the data", {
  shifted <- effect_contrast(fit, list(dose = \(dose) 1.1 * dose), list())
  expect_equal(shifted$estimate, mean(at(trial, dose = 1.1 * dose) - at(trial)))
  new <- transform(trial[1:5, ], dose = dose + 0.01)
  shifted <- effect_contrast(fit, list(dose = sqrt, t = `!`), list(), newdata = new)
  expect_equal(shifted$estimate, mean(at(new, dose = sqrt(dose), t = !t) - at(new)))
  expect_warning(effect_contrast(fit, list(dose = 99), list(dose = 1)), "outside", class = "pacmim_warning")
  expect_refusal(effect_contrast(fit, list(dose = \(dose) dose[1:2]), list()), "^a must set 'dose' to one value")
})

test_that("effects and slopes take the same keywords", {
  table <- effects(fit, "t", by = "g")
  expect_equal(table$change, effect_contrast(fit, list(t = TRUE), list(t = FALSE), by = "g")$estimate)
  slopes <- marginal_effects(fit, c("dose", "t"), by = "g", newdata = trial)
  expect_named(slopes, c("g", "term", "estimate", "se", "lower", "upper"))
  expect_identical(slopes$term, rep(c("dose", "tTRUE"), 3))
  numeric <- (at(trial, dose = dose + 1e-5) - at(trial)) / 1e-5
  expect_equal(slopes$estimate[c(1, 3, 5)], as.vector(tapply(numeric, trial$g, mean)), tolerance = 0.01)
  expect_identical(names(accumulated_effects(fit, "x1", by = "g"))[1:2], c("g", "value"))
})

test_that("average predictions cross their settings, and know where there are data", {
  table <- average_prediction(fit, list(dose = c(0.5, 1.234), t = c(FALSE, TRUE)))
  expect_named(table, c("dose", "t", "estimate", "se", "lower", "upper", "supported"))
  expect_equal(table$estimate[3], mean(at(trial, dose = 1.234, t = FALSE)))
  expect_equal(average_prediction(fit)$estimate, mean(fitted(fit)))
  steps <- average_prediction(fit, ~dose, points = 4)
  expect_equal(steps$estimate[2], mean(at(trial, dose = steps$dose[2])), tolerance = 1e-6)
  expect_identical(average_prediction(fit, list(x1 = c(0, 1.1)))$supported, c(TRUE, FALSE))
})

test_that("the optimum keeps to its bounds, and is what predict gives there", {
  best <- optimum(fit, list(t = TRUE), bounds = list(dose = c(NA, 2)), top = 2)
  expect_true(all(best$dose <= 2 & best$t == "TRUE") && best$mean[1] >= best$mean[2])
  expect_equal(unname(predict(fit, best)), best$mean, tolerance = 1e-6)
  expect_equal(optimum(fit, support = "rows", maximize = FALSE)$mean, min(fitted(fit)))
  expect_refusal(optimum(fit, bounds = list(dose = 2)), "^bounds must")
})

test_that("a kept variable is always in, and a factor made in the formula goes by its column's name", {
  kept <- sampled(y ~ x1 + x2 + x5 + factor(k), transform(base, k = rep(1:2, 100)), keep = ~ x5 + k)
  table <- inclusion_table(kept)
  expect_identical(table[c("x5", "factor(k)2"), "inclusion"], c(1, 1))
  expect_true(is.na(table["x5", "bayes_factor"]))
  expect_named(average_prediction(kept, list(k = 1:2))[1], "k")
  expect_identical(unlist(interaction_table(kept)[1, 1:2], use.names = FALSE), c("x1", "x2"))
  expect_refusal(searched(y ~ x1, base, keep = ~x9), "keep.*'x9'")
})

test_that("each plot of predictions draws its table", {
  pdf(NULL)
  on.exit(dev.off())
  for (setting in list(c("dose", "g"), c("x1", "x2"), "g", c("x1", "x2", "t"), NULL)) {
    expect_identical(plot(fit, "prediction", at = setting, points = 5), average_prediction(fit, setting, points = 5))
  }
  expect_identical(plot(fit, variables = "x1", by = "g")$x1, accumulated_effects(fit, "x1", by = "g"))
  expect_refusal(plot(fit, at = c("x1", "x2", "dose"), points = 5), "at most two numbers")
})
