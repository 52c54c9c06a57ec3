set.seed(3)
table <- transform(base,
  span = runif(200, 1, 10), latent = 2 * x1 + rlogis(200), life = rexp(200, exp(x1)), end = rexp(200, 0.3)
)
table <- transform(table,
  count = rpois(200, span * exp(0.5 * x1)), amount = rgamma(200, 5, 5 / exp(x1)), y2 = y + x3 + rnorm(200, sd = 0.1),
  grade = cut(latent, c(-Inf, -1, 1, Inf), c("low", "fair", "high"), ordered_result = TRUE),
  time = pmin(life, end), status = as.integer(life < end)
)
fits <- list(
  poisson = searched(count ~ x2 + offset(log(span)), table, linear = ~x1, family = poisson),
  gamma = searched(amount ~ x2, table, linear = ~x1, family = Gamma("log")),
  ordinal = searched(grade ~ x2, table, linear = ~x1, family = "ordinal"),
  multinomial = searched(grade ~ x2, table, linear = ~x1, family = "multinomial"),
  cox = searched(Surv(time, status) ~ x2, table, linear = ~x1, family = "auto"),
  weibull = searched(Surv(time, status) ~ x2, table, linear = ~x1, family = "weibull"),
  gaussian = searched(cbind(y, y2) ~ x1 + x2, table, linear = ~x3)
)

test_that("linear terms agree with R's own models", {
  peers <- list(
    poisson = glm(count ~ x1 + offset(log(span)), poisson, table), gamma = glm(amount ~ x1, Gamma("log"), table),
    cox = survival::coxph(survival::Surv(time, status) ~ x1, table)
  )
  for (name in names(peers)) {
    row <- subset(suppressMessages(tidy(fits[[name]], TRUE, exponentiate = TRUE)), term == "x1")
    expect_lt(abs(log(row$estimate) - coef(peers[[name]])[["x1"]]), row$std.error / 2)
    expect_true(row$conf.low < row$estimate && row$estimate < row$conf.high)
  }
  expect_refusal(searched(amount ~ x1, table, family = Gamma), "inverse link.*Gamma\\(\"log\"\\)")
  expect_refusal(searched(count ~ x1, table, family = inverse.gaussian), "'negbinomial'")
})

for (name in names(fits)) {
  test_that(paste("every method answers for the family", name), {
    fit <- fits[[name]]
    expect_identical(c(glance(fit)$family, family(fit)$family), c(name, name))
    expect_identical(c(nobs(fit), nrow(augment(fit, interval = "confidence", se_fit = TRUE))), c(200L, 200L))
    expect_equal(augment(fit, table)[[ncol(table) + 1]], as.vector(fitted(fit))[1:200])
    expect_identical(dim(simulate(fit, 2, newdata = table[1:3, ])), c(3L, 2L))
    expect_identical(NROW(predict(fit, table[1, ], type = "link")), 1L)
    expect_true(all(is.finite(c(AIC(fit), effects(fit, "x1")$change, tidy(fit)$estimate))))
    expect_true(any(startsWith(posterior::variables(posterior::as_draws_df(fit)), "linear[")))
    expect_output(print(fit), paste("Family", name))
    expect_no_match(format(summary(fit)), "res\\.|=['\"]|None")
    expect_s3_class(ggplot2::ggplot_build(bayesplot::pp_check(fit, ndraws = 3, seed = 1)), "ggplot_built")
    expect_true(all(is.finite(predict(emmeans::emmeans(fit, ~x1, at = list(x1 = 0:1))))))
    pdf(NULL)
    on.exit(dev.off())
    for (type in c("effects", "residuals", "trace")) expect_gt(length(plot(fit, type)), 0)
  })
}

test_that("classes have a probability each, in their order", {
  for (fit in fits[c("ordinal", "multinomial")]) {
    found <- predict(fit, table[3:4, ])
    expect_identical(dimnames(found), list(c("3", "4"), levels(table$grade)))
    expect_equal(unname(rowSums(found)), c(1, 1))
    expect_equal(predict(fit, table[3:4, ], interval = "confidence")[, "fit", ], found)
    expect_identical(dimnames(predict_draws(fit, table[3:4, ], 5))[2:3], dimnames(found))
    expect_identical(levels(simulate(fit)$sim_1), levels(table$grade))
    expect_identical(sign(effects(fit, "x1")$change[c(1, 3)]), c(-1, 1))
  }
  expect_refusal(searched(as.character(grade) ~ x1, table, family = "ordinal"), "order")
})

test_that("survival, risk and the restricted mean are taken at given times", {
  curve <- summary(survival::survfit(survival::Surv(time, status) ~ 1, table), times = c(0.5, 1))
  for (fit in fits[c("cox", "weibull")]) {
    found <- average_prediction(fit, which = "survival", times = c(0.5, 1))
    expect_lt(max(abs(found$estimate - curve$surv) / curve$std.err), 1.5)
    expect_equal(unname(colMeans(1 - predict(fit, type = "risk", times = c(0.5, 1)))), found$estimate)
    expect_lt(effect_contrast(fit, list(x1 = 0.5), list(x1 = -0.5), type = "rmst", times = 1)$upper, 0)
  }
  expect_refusal(predict(fits$cox, type = "risk"), "needs times")
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(nrow(plot(fits$cox, at = list(x1 = 0:1), which = "survival", times = 1:9 / 5)), 18L)
})

test_that("a status may be coded as Surv takes it, and other censoring is refused", {
  cox <- function(formula) searched(formula, table, linear = ~x1, family = "cox")
  expect_identical(coef(cox(Surv(time, status + 1) ~ x2)), coef(fits$cox))
  expect_refusal(cox(Surv(time, status + 2 * (x3 > 0.5)) ~ x2), "status in .* must be 0 and 1")
  expect_refusal(cox(Surv(time, status, type = "left") ~ x2), "left censoring")
  expect_refusal(cox(Surv(time / 2, time, type = "interval2") ~ x2), "interval censoring")
  expect_refusal(cox(Surv(time - 1, status) ~ x2), "time")
})

test_that("several responses keep their names, and have a residual correlation", {
  expect_identical(colnames(fitted(fits$gaussian)), c("y", "y2"))
  expect_equal(resid_corr(fits$gaussian)["y", "y2"], sqrt(0.5), tolerance = 0.15)
  expect_null(resid_corr(fits$gamma))
  expect_identical(colnames(predict(searched(cbind(y, exp(y2)) ~ x1, table))), c("y", "exp(y2)"))
  expect_refusal(searched(cbind(y, y2) ~ x1 + y2, table), "'y2' is also among the predictors")
})

test_that("a variable moves its offset, and an offset needs no predictor", {
  fit <- searched(count ~ x1 + span + offset(log(span)), table, family = "poisson", keep = ~span)
  at <- function(value) mean(predict(fit, transform(table, span = value)))
  expect_equal(average_prediction(fit, list(span = c(3, 8)))$estimate, c(at(3), at(8)))
  found <- effect_contrast(fit, list(span = 8), list(span = 3))
  expect_lt(abs(found$estimate - (at(8) - at(3))), found$se / 2)
  expect_equal(average_prediction(fits$poisson, list(span = 2))$estimate, mean(2 * fitted(fits$poisson) / table$span))
  rate <- searched(count ~ offset(log(span)), table, family = "poisson")
  expect_equal(unname(predict(rate, data.frame(span = 1))), sum(table$count) / sum(table$span), tolerance = 0.01)
})

test_that("new rows take their trials from the columns that gave the fit's", {
  batches <- transform(base[1:60, ], size = c(99, 100), hits = rbinom(60, 99, plogis(x1)))
  shares <- searched(hits / size ~ x1, batches, weights = size, family = binomial)
  ends <- predict(shares, data.frame(x1 = 0, size = 100), interval = "prediction")
  expect_equal(diff(ends[1, 2:3]), 2 * 1.96 * 0.05, tolerance = 0.15, ignore_attr = TRUE)
  counts <- searched(cbind(hits, size - hits) ~ x1, batches, family = binomial)
  expect_identical(simulate(counts, 2, 1, batches), simulate(shares, 2, 1, batches))
  expect_warning(simulate(counts, newdata = batches["x1"]), "one trial")
})

test_that("counts are fitted as counts", {
  expect_match(format(summary(pacmim(count ~ x1, table, method = "map", seed = 1))), "Family negbinomial", all = FALSE)
})
