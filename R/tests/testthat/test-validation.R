set.seed(2)
table <- transform(base_table(400), site = rep(1:10, 40), dose = exp(x2), n = 5)
table <- transform(table, hit = runif(400) < plogis(2 * x1), k = rbinom(400, 5, plogis(x1)), time = rexp(400, exp(x1)))
table$status <- 1 + (runif(400) < 0.7)
train <- table[1:200, ]
new <- table[201:400, ]
fit <- searched(exp(y) ~ x1 + log(dose), train, background = FALSE)

test_that("scores and bins are those of the predictions", {
  errors <- exp(new$y) - predict(fit, new)
  expect_equal(score(fit, new)[c("rmse", "mae"), "estimate"], c(sqrt(mean(errors^2)), mean(abs(errors))))
  expect_equal(calibration_table(fit, new, 1)$observed, mean(exp(new$y)))
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_equal(plot(fit, "calibration", newdata = new, bins = 4), calibration_table(fit, new, 4))
  expect_identical(sum(plot_calibration(fit)$n), 200L)
  expect_refusal(score(fit, new[-1]), "no column 'y'")
})

test_that("yes or no, trials and classes are read as in the fit", {
  hits <- searched(hit ~ x1, train, family = binomial)
  expect_equal(score(hits, new)["brier", "estimate"], mean((new$hit - predict(hits, new))^2))
  expect_equal(predict(hits, new, type = "class"), factor(predict(hits, new) > 0.5))
  trials <- searched(cbind(k, n - k) ~ x1, train, family = binomial)
  chance <- predict(trials, new)
  expect_equal(score(trials, new)$estimate[1], -mean(new$k * log(chance) + (5 - new$k) * log(1 - chance)) / 5)
  expect_setequal(rstantools::posterior_predict(trials, new, ndraws = 20), 0:5)
  classes <- searched(Species ~ Petal.Width, iris, family = "multinomial")
  expect_equal(score(classes, iris)["accuracy", "estimate"], mean(predict(classes, type = "class") == iris$Species))
  expect_setequal(rstantools::posterior_predict(classes, ndraws = 5), 1:3)
})

test_that("censored times agree with the survival package", {
  times <- searched(Surv(time, status) ~ x1 + x2, train, family = "cox")
  new$linear <- predict(times, new, type = "link")
  cox <- survival::coxph(survival::Surv(time, status) ~ linear, new)
  found <- score(times, new, times = 1)
  expect_equal(found$estimate[c(1, 4)], unname(c(cox$concordance["concordance"], coef(cox))), tolerance = 1e-6)
  expect_equal(found$se[1], cox$concordance[["std"]], tolerance = 0.15)
  expect_equal(unique(found$time), 1)
})

test_that("cross-validation and comparisons equal Python's", {
  write_fit(fit, path <- tempfile())
  in_python(sprintf(
    "pacmim.load('%s').model.cross_validate(2, rng=3, method='map').scores.to_csv('%s.csv')", path, path
  ))
  found <- cross_validate(fit, 2, seed = 3)
  expect_equal(found$scores, read.csv(paste0(path, ".csv")), ignore_attr = TRUE)
  expect_identical(row.names(found$predictions), row.names(train))
  logged <- searched(y ~ x1 + log(dose), train, background = FALSE)
  ranked <- anova(fit, logged)
  expect_identical(ranked, compare(fit, logged))
  expect_equal(ranked["fit", "elpd"], leave_one_out(fit)$elpd + sum(train$y))
  expect_refusal(anova(fit, searched(y ~ x1, new)), "other rows")
})

test_that("a contrast has rows and draws", {
  settings <- list(fit, list(dose = 1.5), list(dose = 1), newdata = new)
  rows <- do.call(effect_contrast, c(settings, per_row = TRUE))
  expect_identical(row.names(rows), row.names(new))
  expect_equal(mean(rows$estimate), do.call(effect_contrast, settings)$estimate, tolerance = 0.02)
  expect_equal(quantile(do.call(contrast_draws, settings), 0.025)[[1]], do.call(effect_contrast, settings)$lower)
})

test_that("the generics of rstantools and nlme give the fit's draws", {
  mixed <- sampled(I(y + site) ~ x1 + (1 | site), train, linear = ~x2, family = "gaussian", draws = 100)
  means <- rstantools::posterior_epred(mixed)
  expect_equal(colMeans(means), fitted(mixed))
  expect_identical(rstantools::posterior_linpred(mixed), means)
  expect_equal(colMeans(rstantools::posterior_epred(mixed, new, re.form = NA)), predict(mixed, new))
  expect_lt(max(abs(colMeans(rstantools::posterior_predict(mixed, seed = 1)) - fitted(mixed))), 0.15)
  expect_identical(dim(rstantools::log_lik(mixed)), c(200L, 200L))
  densities <- colMeans(exp(rstantools::log_lik(mixed, train)))
  expect_equal(log(densities), leave_one_out(mixed)$in_sample, ignore_attr = TRUE)
  unresolved(expect_identical(nlme::fixef(mixed)[["x2"]], coef(mixed)[["x2"]]))
})

test_that("certificates take classes, times and groups", {
  hits <- searched(hit ~ x1 + (1 | site), train, family = binomial)
  found <- certify(hits, transform(new, site = 11:210), loss = "error")
  expect_true(found$holds)
  expect_equal(found$terms[["empirical_risk"]], mean((predict(hits, new, re.form = "marginal") > 0.5) != new$hit))
  expect_false(certify(hits, new)$holds)
  times <- searched(Surv(time, status) ~ x1, train, family = "cox")
  expect_equal(certify(times, new, times = 1)$terms[["empirical_risk"]], score(times, new, 1)["brier", "estimate"])
  expect_length(predict(certify(times, times = 1, seed = 1)$predictor, new), 200)
  relative <- searched(Surv(time / mean(time), status) ~ x1, train, family = "cox")
  expect_refusal(certify(relative, times = 1), "learned from every row")
  expect_refusal(score(relative, new), "depends on the other rows")
})

test_that("clusters of new rows count once in the errors", {
  clustered <- searched(y ~ x1 + cluster(site), train)
  new$y <- new$y + new$site
  expect_gt(score(clustered, new)["mae", "se"], 2 * score(clustered, transform(new, site = 1:200))["mae", "se"])
})
