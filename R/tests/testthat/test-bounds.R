test_that("every calculator gives a bound", {
  known <- list(
    n = 1e6, p = 10, dim = 2, size = 4, level = 0, C = 3, sigma = 0.1, alpha = 2, lam = 100, divergence = 5,
    mean_risk = 0.1, eta = 0.1, gamma = 0.1, radius = 4, degree = 2, coefficient = 0.5, sup = 2, R2 = 2, mu = 1,
    growth = c(2, 1, 1), delta = 0.01, limit = 3
  )
  exported <- mget(getNamespaceExports("pacmim"), asNamespace("pacmim"), inherits = TRUE)
  is_calculator <- function(f) "calculate" %in% all.names(body(f)) && names(formals(f))[1] %in% names(known)
  calculators <- Filter(is_calculator, exported)
  expect_length(calculators, 17)
  for (calculator in calculators) {
    bound <- do.call(calculator, known[intersect(names(known), names(formals(calculator)))])
    expect_identical(bound$holds, all(bound$assumptions))
    expect_output(print(bound), sprintf("%.6g", bound$value), fixed = TRUE)
  }
  expect_refusal(theory_lambda(100, C = 3), "sigma")
  expect_refusal(theory_lambda(100, C = -1, sigma = 1), "^C must")
})

test_that("sample_size inverts a calculator", {
  shape <- list(p = 10, dim = 2, size = 4, level = 0, C = 3, sigma = 0.1)
  n <- do.call(sample_size, c(list(oracle_inequality, 1), shape))$value
  expect_lte(do.call(oracle_inequality, c(n, shape))$value, 1)
  expect_gt(do.call(oracle_inequality, c(n - 1, shape))$value, 1)
  expect_refusal(sample_size(mean, 1), "calculator")
})

test_that("an R function is expanded in Hermite polynomials", {
  expansion <- hermite_expansion(function(z) (z^4 - 6 * z^2 + 3) / sqrt(24), degree = 5)
  expect_equal(expansion$coefficients, c(0, 0, 0, 0, 1, 0))
  expect_identical(expansion$order_of_degeneracy, 4L)
  kinked <- hermite_expansion(abs, 2)
  expect_equal(kinked$coefficients, c(sqrt(2), 0, 1) / sqrt(pi), tolerance = 1e-7)
  expect_identical(kinked$R2, Inf)
  values <- truncate_link(exp, 2)(c(0, 1, 4, 20))
  expect_equal(values / values[1], c(1, exp(1), 0, 0))
  expect_refusal(hermite_expansion(function(z) 1), "each element")
})

test_that("the landscapes take vectors and matrices", {
  expect_equal(least_squares_landscape(c(0, 1), c(0, 0, 1)), c(1, 0))
  expect_equal(harmonic_landscape(0.5, c(0, 0, 1), 2), 0.25)
  expect_equal(harmonic_landscape(rbind(c(0.6, 0.8), c(1, 0)), rbind(c(0, 2), c(1, 0)), 1), c(2.2, 1))
  expect_equal(mean_gradient(c(0.6, 0.8), c(1, 0), c(0, 0, 1), 2), c(1.2, 0))
})

test_that("a held-out certificate reads the response and the rows through the formula", {
  fit <- searched(exp(y) ~ poly(x1, 2) + x2, base[1:100, ], linear = ~g, offset = x3 / 100)
  held_out <- transform(base[101:200, ], x1 = replace(x1, 1, NA))
  certificate <- certify(fit, held_out, clip = 0.25)
  losses <- pmin((exp(held_out$y) - predict(fit, held_out))^2, 0.25)
  expect_equal(certificate$terms[c("rows", "empirical_risk")], c(rows = 99, empirical_risk = mean(losses[-1])))
  expect_true(certificate$holds)
  expect_false(certify(fit, base[1:100, ], clip = 0.25)$holds)
  expect_refusal(certify(fit, held_out[-1], clip = 0.25), "no column 'y'")
  expect_refusal(certify(fit, clip = 0.25), "learned from every row")
})

test_that("a PAC-Bayes certificate comes with its predictor", {
  fit <- searched(y ~ x1 + x2 + g, base)
  predictor <- certify(fit, clip = 0.25, seed = 1)$predictor
  moments <- predict(predictor, base[1:5, ], "moments")
  expect_lt(max(abs(predict(predictor, base[1:5, ], seed = 1) - moments[, "mean"]) / moments[, "sd"]), 5)
  expect_false(oracle_bound(fit)$holds)
})
