fit <- sampled(y ~ x1 + x2 + x3 + g, base, linear = ~x4)

test_that("set.seed reproduces a fit, on any number of cores", {
  draw <- function(seed, cores) {
    set.seed(seed)
    fitted(sampled(y ~ x1 + x2, base, seed = NULL, cores = cores))
  }
  first <- draw(5, 1)
  expect_identical(draw(5, 2), first)
  expect_false(identical(draw(6, 1), first))
})

test_that("weights warn while the indices are unresolved, and printing does not", {
  short <- sampled(y ~ x1 + x2 + x3, base, draws = 10)
  for (method in list(coef, vcov, confint, tidy)) {
    said <- capture_warnings(method(short))
    expect_length(said, 1)
    expect_match(said, "indices are unresolved.*fit <- extend\\(fit, ")
  }
  expect_length(capture_warnings(expect_output(print(short), "unresolved")), 0)
})

test_that("coefficients, covariances and intervals line up", {
  fit <- pacmim(y ~ x1 + x2 + x3 + g, base, linear = ~x4, family = "gaussian", dim = 1, seed = 1)
  estimate <- coef(fit)
  expect_identical(dimnames(vcov(fit)), list(names(estimate), names(estimate)))
  expect_identical(dimnames(confint(fit, c("index1:x1", "x4"), 0.9)), list(c("index1:x1", "x4"), c("5 %", "95 %")))
  expect_identical(coef(fit, "loadings")["x2", "index1"], estimate[["index1:x2"]])
  expect_equal(coef(fit, "directions")[1:2, 1], c(x1 = 2, x2 = 1) / sqrt(5), tolerance = 0.05)
  table <- tidy(fit, conf.int = TRUE)
  expect_named(table, c("term", "estimate", "std.error", "conf.low", "conf.high"))
  expect_equal(table$std.error^2, unname(diag(vcov(fit))))
  expect_identical(table$conf.high, unname(confint(fit)[, 2]))
  expect_equal(fitted(fit) + residuals(fit), setNames(base$y, 1:200))
  expect_identical(glance(fit)[c("method", "sigma")], data.frame(method = "mcmc", sigma = sigma(fit)))
})

test_that("predict has lm's shapes", {
  new <- base[c(9, 4), ]
  mean <- predict(fit, new, interval = "confidence", se.fit = TRUE)
  observation <- predict(fit, new, interval = "pred")
  expect_identical(dimnames(observation), list(c("9", "4"), c("fit", "lwr", "upr")))
  expect_identical(mean$fit[, "fit"], predict(fit, new))
  expect_identical(predict(fit, new, se.fit = TRUE), list(fit = predict(fit, new), se.fit = mean$se.fit))
  expect_true(all(observation[, "lwr"] < mean$fit[, "lwr"] & mean$fit[, "upr"] < observation[, "upr"]))
  expect_identical(dim(predict(fit, new[1, ], interval = "confidence")), c(1L, 3L))
  added <- augment(fit, newdata = new, interval = "confidence", se_fit = TRUE)
  expect_identical(unname(as.matrix(added[c(".fitted", ".lower", ".upper")])), unname(mean$fit))
  expect_identical(added$.index1, unname(predict(fit, new, type = "index")[, 1]))
})

test_that("augment matches the rows that were fitted", {
  expect_identical(augment(fit)$.resid, unname(residuals(fit)))
  expect_identical(augment(fit, base[200:1, ])$.fitted, rev(unname(fitted(fit))))
  expect_refusal(augment(fit, base[1:5, ]), "newdata")
  expect_refusal(augment(fit, `row.names<-`(base[200:1, ], NULL)), "newdata")
})

test_that("simulations are seeded, with one column a draw", {
  simulated <- simulate(fit, 3, seed = 1)
  expect_identical(dimnames(simulated), list(row.names(base), paste0("sim_", 1:3)))
  expect_identical(simulate(fit, 3, seed = 1), simulated)
  expect_gt(cor(simulated$sim_3, base$y), 0.9)
  expect_identical(dim(predict_draws(fit, base[1:2, ], draws = 5)), c(5L, 2L))
})

test_that("effects and contrasts agree", {
  table <- effects(fit)
  contrast <- effect_contrast(fit, at_quantile(fit, 0.75, "x1"), at_quantile(fit, 0.25, "x1"))
  expect_lt(abs(contrast$estimate - table$change[table$variable == "x1"]), contrast$se / 2)
  slopes <- marginal_effects(fit)
  expect_identical(slopes$term, c("x1", "x2", "x3", "gmid", "ghi", "x4"))
  idle <- effect_contrast(fit, list(g = "hi"), data.frame(g = factor("lo")))
  expect_lt(abs(idle$estimate - slopes$estimate[5]), 2 * idle$se)
  expect_equal(idle$se, 0.1 * sqrt(sum(1 / table(base$g)[c("hi", "lo")])), tolerance = 0.25) # it is not shrunk
  expect_refusal(effect_contrast(fit, list(0.5), list(x1 = 0)), "^a must give each variable one value")
})

test_that("the structure's tables describe the fit", {
  expect_identical(inclusion_probs(fit)[c("x1", "x2")], c(x1 = 1, x2 = 1))
  expect_identical(joint_inclusion(fit, list(true = ~ x1 + x2))["true", "all"], 1)
  expect_named(variance_probs(fit), names(inclusion_probs(fit)))
  expect_identical(variable_importance(fit)$term[1], "x1")
  expect_identical(stability(fit, 2, seed = 1)$selection[["x1"]], 1)
  expect_equal(sum(dim_probs(fit)), 1)
  expect_identical(row.names(index_table(fit)), colnames(unresolved(coef(fit, "loadings"))))
  expect_lte(credible_radius(fit, 0.5), credible_radius(fit))
  expect_equal(partial_residuals(fit)$value, unname(predict(fit, type = "index")[, 1]))
})

test_that("chains can be checked, extended and exported", {
  expect_named(convergence(fit), c("predictions", "effects", "structure"))
  expect_identical(all(diagnostics(fit)$passed), glance(fit)$converged)
  expect_warning(longer <- extend(fit, 10), "fit <- extend\\(fit, ", class = "pacmim_convergence_warning")
  draws <- posterior::as_draws_df(longer)
  expect_identical(c(posterior::nchains(draws), posterior::niterations(draws)), c(2L, 50L))
  expect_equal(mean(draws$n_indices == 1), dim_probs(longer)[["1"]])
  expect_true("linear[x4]" %in% posterior::variables(posterior::as_draws(fit)))
  expect_identical(dim(log_likelihood(fit)), c(80L, 200L))
  expect_equal(sum(leave_one_out(fit)$pointwise$elpd), leave_one_out(fit)$elpd)
})

test_that("a checkpoint belongs to one call", {
  path <- tempfile()
  first <- sampled(y ~ x1 + x2, base, checkpoint = path)
  expect_identical(fitted(sampled(y ~ x1 + x2, base, checkpoint = path)), fitted(first))
  expect_refusal(sampled(y ~ x1 + x2, base, seed = 2, checkpoint = path), "these data, options and seed")
  expect_refusal(sampled(y ~ x1 + x2, base, seed = NULL, checkpoint = path), "needs a seed")
})

test_that("what is printed advises R, not Python", {
  expect_output(print(fit), "Multi-index regression: y ~ x1 \\+ x2 \\+ x3 \\+ g\n.*index1")
  text <- gsub("\\s+", " ", format(summary(fit, level = 0.9)))
  expect_match(text, "change [90%]", fixed = TRUE)
  expect_match(text, "fit <- extend(fit, ", fixed = TRUE)
  expect_no_match(text, "res.", fixed = TRUE)
})

test_that("a fit with no index has every table", {
  none <- searched(y ~ x1 + x2, base, dim = 0)
  expect_output(print(none), "indices 0")
  expect_identical(dim(coef(none, "loadings")), c(2L, 0L))
  expect_identical(c(nrow(tidy(none, TRUE)), nrow(confint(none)), nrow(vcov(none))), c(0L, 0L, 0L))
  expect_named(augment(none), c("y", "x1", "x2", ".fitted", ".resid"))
  expect_refusal(plot(none, "link"), "no index")
})

test_that("each plot draws the numbers that it returns, and restores the device's layout", {
  pdf(NULL)
  on.exit(dev.off())
  before <- par(c("mfrow", "mar", "cex"))
  expect_identical(plot(fit, variables = c("x1", "g"))$g, accumulated_effects(fit, "g"))
  expect_true(all(c("x1", "x2") %in% names(plot(fit))))
  expect_identical(plot(fit, "link", xlim = c(-9, 9)), link_curve(fit))
  expect_gt(par("usr")[2], 9)
  expect_identical(subset(unresolved(plot(fit, "loadings", columns = 2)), index == 1)$column, c("x1", "x2"))
  expect_identical(plot(fit, "dim"), dim_probs(fit))
  expect_identical(plot(fit, "residuals")$residual, unname(residuals(fit, "quantile")))
  expect_identical(nrow(plot(fit, "trace")), 80L)
  two <- searched(y ~ x1 + x2 + x3, transform(base, y = y * exp(x3)), dim = 2)
  expect_identical(plot(two, "link", index = 1:2), link_surface(two, points = 50))
  expect_identical(par(names(before)), before)
})

test_that("principal directions, the background and Monte Carlo errors reach R", {
  fit <- sampled(y ~ ., base)
  first <- principal_directions(fit, 1)
  expect_equal(first$estimate[1:2], c(2, 1) / sqrt(5), tolerance = 0.05)
  expect_identical(background_share(fit), 0)
  expect_true(all(effects(fit, "x1", mcse = TRUE)$mcse < effects(fit, "x1")$se))
  expect_named(predict(fit, base[1:2, ], se.fit = TRUE, mcse = TRUE), c("fit", "se.fit", "mcse"))
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_gt(cor(plot(fit, "directions")[[1]], 2 * base$x1 + base$x2), 0.99)
  expect_refusal(searched(y ~ ., base, background = "no"), "background must be TRUE or FALSE")
})
