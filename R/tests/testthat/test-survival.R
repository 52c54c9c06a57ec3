# Survival as survival's own functions read it.

log_ratio <- function(found) c(log(found$estimate), log(found$upper / found$lower) / (2 * 1.96))
expect_like_coxph <- function(found, peer, name) {
  error <- sqrt(stats::vcov(peer)[name, name])
  testthat::expect_lt(abs(log_ratio(found)[1] - coef(peer)[[name]]), error)
  testthat::expect_equal(log_ratio(found)[2] / error, 1, tolerance = 0.3)
}
hazards <- function(formula, data, ...) {
  pacmim(formula, data, method = "map", seed = 1, cores = 1, background = FALSE, ...)
}

test_that("start and stop times agree with coxph", {
  heart <- survival::heart
  fit <- hazards(Surv(start, stop, event) ~ age + year + surgery + transplant, heart)
  peer <- survival::coxph(survival::Surv(start, stop, event) ~ age + year + surgery + transplant, heart)
  expect_like_coxph(hazard_ratio(fit, list(transplant = "1"), list(transplant = "0")), peer, "transplant1")
  same <- hazards(Surv(stop, event) ~ age + year + surgery + transplant, heart, entry = start)
  expect_identical(fitted(same), fitted(fit))
  at <- function(...) predict(fit, heart[1, ], type = "survival", ...)[[1]]
  expect_equal(at(times = 300, given = 50), at(times = 300) / at(times = 50))
  expect_equal(score(fit, heart, times = 100)["observed_over_expected", "estimate"], 1, tolerance = 0.2)
  expect_identical(score(same, heart, times = 100, level = 0.9)$estimate, score(fit, heart, times = 100)$estimate)
  expect_refusal(hazards(Surv(stop, start, event) ~ age, heart), "Surv\\(stop, start, event\\).* after its start")
  heart$start[4] <- 0
  expect_refusal(hazards(Surv(start, stop, event) ~ age + cluster(id), heart), "one 'id' overlap")
})

test_that("strata have their own baselines, in new rows too", {
  veteran <- survival::veteran
  fit <- hazards(Surv(time, status) ~ trt + karno + strata(celltype, prior > 0), veteran)
  expect_named(inclusion_probs(fit), c("trt", "karno"))
  expect_equal(predict(fit, veteran), fitted(fit))
  fit <- hazards(Surv(time, status) ~ trt + karno, veteran, strata = prior > 0, proportional = TRUE)
  expect_equal(predict(fit, veteran), fitted(fit))
  expect_identical(time_varying_probs(fit), c(trt = 0, karno = 0))
  fit <- hazards(Surv(time, status) ~ trt + karno + strata(celltype), veteran)
  strata <- survival::strata
  peer <- survival::coxph(survival::Surv(time, status) ~ trt + karno + strata(celltype), veteran)
  expect_like_coxph(hazard_ratio(fit, list(trt = 2), list(trt = 1)), peer, "trt")
  expect_identical(nrow(average_prediction(fit, type = "survival", times = c(50, 100), by = "celltype")), 8L)
  expect_refusal(predict(fit, veteran[c("trt", "karno")]), "strata's column")
})

test_that("causes may be a factor or text", {
  table <- survival::mgus2[1:300, ]
  table$time <- ifelse(table$pstat == 1, table$ptime, table$futime)
  table$cause <- ifelse(table$pstat == 1, "cancer", ifelse(table$death == 1, "death", "censored"))
  table$state <- factor(table$cause, c("censored", "cancer", "death"), c("well", "cancer", "death"))
  fit <- hazards(Surv(time, cause) ~ age, table)
  found <- average_prediction(fit, type = "risk", times = c(60, 120))
  peer <- summary(survival::survfit(survival::Surv(time, state) ~ 1, table), times = c(60, 120))
  expect_lt(max(abs(found$estimate - c(peer$pstate[, -1])) / found$se), 1.5)
  labels <- c("cancer:60", "cancer:120", "death:60", "death:120")
  risks <- function(fit, ...) predict(fit, table[1:2, ], type = "risk", times = c(60, 120), ...)
  expect_identical(colnames(risks(fit)), labels)
  expect_equal(risks(fit, interval = "confidence")[, "fit", ], risks(fit))
  expect_identical(dimnames(predict_draws(fit, table[1:2, ], 3, type = "risk", times = c(60, 120)))[[3]], labels)
  expect_identical(risks(hazards(Surv(time, state) ~ age, table)), risks(fit))
  expect_identical(risks(hazards(survival::Surv(time, factor(cause)) ~ age, table)), risks(fit))
  expect_setequal(score(fit, table)$outcome, c("cancer", "death"))
  expect_identical(hazard_ratio(fit, list(age = 80), list(age = 70))$outcome, c("cancer", "death"))
  expect_refusal(hazards(Surv(time, as.character(state)) ~ age, table), "which is censoring")
})

test_that("a frailty is a random intercept", {
  eyes <- survival::diabetic[1:100, ]
  fit <- hazards(Surv(time, status) ~ trt + frailty(id), eyes)
  expect_identical(fitted(fit), fitted(hazards(Surv(time, status) ~ trt + (1 | id), eyes)))
})
