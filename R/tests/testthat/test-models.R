test_that("linear terms are recovered, and can be given by name", {
  table <- transform(base, y = y + 2 * x3 + (g == "hi"))
  fit <- searched(y ~ ., table, linear = ~ x3 + g)
  errors <- (coef(fit) / sqrt(diag(vcov(fit))))[c("x3", "gmid", "ghi")] - c(2, 0, 1) / tail(tidy(fit)$std.error, 3)
  expect_lt(max(abs(errors)), 4)
  expect_identical(coef(searched(y ~ ., table, linear = c("x3", "g"))), coef(fit))
})

test_that("an offset works as an argument, in the formula and on new rows", {
  table <- transform(base, y = y + 5 * x3)
  fit <- searched(y ~ x1 + x2, table, offset = 5 * x3)
  expect_identical(coef(searched(y ~ x1 + x2 + offset(5 * x3), table)), coef(fit))
  expect_identical(coef(eval(bquote(searched(y ~ ., table[1:3], offset = .(5 * table$x3))))), coef(fit))
  expect_equal(predict(fit, table) - predict(fit, table, offset = 0), 5 * table$x3, ignore_attr = TRUE)
  expect_refusal(predict(fit, table[c("x1", "x2")]), "no column 'x3'; add it, or pass `offset`")
})

test_that("weights are precisions, however the column is named", {
  table <- transform(base, w = rep(c(1, 0.01), 100))
  table$y <- table$y + rnorm(200) * (table$w < 1)
  fit <- searched(y ~ ., table, weights = w)
  expect_identical(coef(searched(y ~ ., table, weights = "w")), coef(fit))
  expect_identical(unname(weights(fit)), table$w)
  ends <- predict(fit, table[1:2, ], interval = "prediction", weights = w)
  expect_gt(diff(ends[2, 2:3]), 5 * diff(ends[1, 2:3]))
  expect_refusal(searched(y ~ ., base, weights = x1), "weights.*must be positive")
})

test_that("groups get random intercepts", {
  intercepts <- setNames(seq(-1, 1, length.out = 10), letters[1:10])
  table <- transform(base, site = rep(letters[1:10], 20), y = y + rep(unname(intercepts), 20))
  fit <- sampled(y ~ ., table, groups = ~site)
  expect_gt(cor(random_effects(fit)[names(intercepts)], intercepts), 0.95)
  expect_match(format(summary(fit)), "10 groups of site")
  expect_refusal(searched(y ~ x1, table, groups = ~ site + g), "one column of labels")
  expect_null(random_effects(searched(y ~ x1, base)))
})

test_that("indices are restricted to the terms that are named", {
  loadings <- coef(searched(y ~ ., transform(base, y = y + x3^2), indices = list(~ x1 + x2, "x3")), "loadings")
  used <- apply(loadings != 0, 2, function(is_in) paste(names(which(is_in)), collapse = " "))
  expect_setequal(used, c("x1 x2", "x3"))
  expect_refusal(searched(y ~ ., base, indices = list("x9")), "'x9'")
})

test_that("a binomial response may take any of glm's forms", {
  table <- transform(base, hit = runif(200) < plogis(3 * x1), wins = rbinom(200, 5, plogis(2 * x1)))
  fit <- searched(hit ~ x1 + x2, table, family = "binomial")
  expect_true(all(fitted(fit) > 0 & fitted(fit) < 1) && cor(fitted(fit), table$x1) > 0.8)
  outcome <- factor(ifelse(table$hit, "a", "b"), c("b", "a"))
  expect_identical(fitted(searched(outcome ~ x1 + x2, table, family = binomial)), fitted(fit))
  expect_identical(
    coef(searched(cbind(wins, 5 - wins) ~ x1 + x2, table, family = binomial())),
    coef(searched(wins / 5 ~ x1 + x2, table, family = "binomial", weights = rep(5, 200)))
  )
  expect_refusal(searched(outcome ~ x1, table), "use family = \"binomial\"")
  expect_refusal(searched(cbind(wins, 5 - wins) ~ x1, table), "wins")
  expect_identical(family(searched(hit ~ x1, table, family = binomial("probit")))$link, "probit")
  expect_refusal(searched(hit ~ x1, table, family = binomial("cauchit")), "cauchit")
})

test_that("the other families and priors reach the fit", {
  counts <- transform(base, y = rpois(200, exp(1 + x1)))
  simulated <- simulate(searched(y ~ x1 + x2, counts, family = "negbinomial"))$sim_1
  expect_identical(simulated, abs(round(simulated)))
  expect_identical(glance(searched(y ~ x1 + x2, base, family = "student"))$family, "student")
  below <- mean(residuals(searched(y ~ x1 + x2, base, family = quantile_family(0.8))) < 0)
  expect_lt(abs(below - 0.8), 4 * sqrt(0.8 * 0.2 / 200))
  expect_refusal(searched(y ~ x1, base, family = quantile_family(2)), "quantile q")
  expect_refusal(searched(y ~ x1, base, prior = pacmim_prior(base = 0.5)), "^base must")
  steffen <- sampled(y ~ x1 + x2, base, prior = steffen_prior("fourier"), dim = 1, lam = 1000)
  expect_match(format(summary(steffen)), "Steffen's fourier prior   lam 1000")
})

test_that("hermite_index finds a direction", {
  set.seed(2)
  x <- matrix(rnorm(5000), 1000)
  y <- (x[, 1] + x[, 2])^2 + rnorm(1000, sd = 0.1)
  fit <- hermite_index(y ~ x, dim = NULL)
  expect_gt(sum(coef(fit, "directions")[1:2, 1]) / sqrt(2), 0.99)
  expect_identical(glance(fit)[c("dim", "order.of.degeneracy")], data.frame(dim = 1L, order.of.degeneracy = 2L))
  expect_identical(with(hermite_spectrum(fit), degree[which.max(share)]), 2L)
  expect_equal(predict(fit, list(x = x)), fitted(fit), ignore_attr = TRUE)
  expect_output(print(summary(fit)), "Hermite index model: y ~ x")
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(fit)$response, y)
  expect_refusal(inclusion_probs(fit), "a fit from pacmim\\(\\)")
})
