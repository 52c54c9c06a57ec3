shops <- local({
  set.seed(1)
  code <- sample(rep(1:300, 2))
  table <- data.frame(x = runif(600), shop = paste0("s", code), kind = sample(c("a", "b", "c"), 600, TRUE))
  transform(table, y = x + rnorm(300)[code] + (kind == "b") + rnorm(600, sd = 0.3))
})
new_shops <- data.frame(x = 0.5, shop = c("s1", "other", "s1"), kind = c("a", "a", "z"), y = 1:3)
notice <- "did not meet. Each is predicted as a new draw"

test_that("a factor of many levels is pooled, and a new level is a draw from them", {
  fit <- pacmim(y ~ ., shops, family = "gaussian", method = "map", seed = 1)
  expect_equal(unname(predict(fit, shops)), unname(fitted(fit)))
  expect_gt(cor(fitted(fit), shops$y), 0.95)
  expect_equal(sum(effects(fit)$variable == "shop"), 299)
  expect_warning(found <- predict(fit, new_shops, se.fit = TRUE), notice, class = "pacmim_warning")
  expect_equal(unname(found$se.fit[2]), 1, tolerance = 0.15)
  expect_equal(unname(found$fit[3]), mean(predict(fit, data.frame(x = 0.5, shop = "s1", kind = c("a", "b", "c")))))
  expect_warning(expect_true(all(is.finite(predict(fit, new_shops, type = "index")))), notice)
  expect_warning(expect_true(all(is.finite(score(fit, new_shops)$estimate))), notice)
})

test_that("a factor is pooled only where it is one term", {
  few <- transform(shops, shop = match(shop, unique(shop)) %% 40)
  pooled <- function(...) pacmim(..., data = few, family = "gaussian", method = "map", seed = 1)$recipe$exog$pooled
  expect_identical(pooled(y ~ x * kind + factor(shop)), "factor(shop)")
  expect_null(pooled(y ~ x + factor(shop), dim = 1))
  expect_error(pacmim(y ~ x * shop, shops), "the limit is 256", class = "pacmim_input_error")
  expect_error(pacmim(y ~ x, shops, linear = ~ shop), "the limit is 256", class = "pacmim_input_error")
})

test_that("a new level acts in products, unless only R can compute them", {
  fit <- pacmim(y ~ x * kind, shops[1:100, ], family = "gaussian", method = "map", seed = 1)
  expect_warning(found <- predict(fit, data.frame(x = 0.2, kind = c("a", "b", "c", "z"))), notice)
  expect_equal(unname(found[4]), mean(found[1:3]))
  fit <- pacmim(y ~ kind + kind:x, shops[1:100, ], family = "gaussian", method = "map", seed = 1)
  expect_error(predict(fit, new_shops), "did not meet", class = "pacmim_input_error")
})
