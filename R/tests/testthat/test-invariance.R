# Seeded random tables and models, each fitted in R and in Python.
random_case <- function(seed) {
  set.seed(seed)
  n <- sample(80:150, 1)
  table <- data.frame(a = rnorm(n), b = runif(n), c = rnorm(n), f = sample(c("p", "q", "r"), n, TRUE))
  table <- transform(table, w = sample(3, n, TRUE), o = rnorm(n, sd = 0.2), id = sample(8, n, TRUE))
  signal <- tanh(table$a + table$b) + 0.5 * (table$f == "q") + table$o
  family <- c("gaussian", "binomial", "poisson", "gamma", "auto", "ordinal")[seed %% 6 + 1]
  table$y <- switch(family,
    binomial = rbinom(n, 1, plogis(2 * signal)),
    poisson = rpois(n, exp(1 + signal)),
    gamma = rgamma(n, 6, 6 / exp(signal)),
    ordinal = findInterval(2 * signal + rlogis(n), c(0, 2)),
    signal + rnorm(n, sd = 0.3)
  )
  options <- list(linear = "c", offset = "o", groups = "id", keep = "b", "w")
  names(options)[5] <- sample(c("freq_weights", "sample_weights"), 1)
  list(table = table, options = c(options[runif(5) < 0.5], family = family))
}

test_that("R and Python give the same answers to random models", {
  cases <- lapply(1:6, random_case)
  dir.create(folder <- tempfile())
  for (k in seq_along(cases)) {
    exact <- lapply(cases[[k]]$table, function(column) if (is.double(column)) sprintf("%.17g", column) else column)
    write.csv(exact, file.path(folder, paste0(k, ".csv")), row.names = FALSE, quote = FALSE)
    jsonlite::write_json(cases[[k]]$options, file.path(folder, paste0(k, ".json")), auto_unbox = TRUE)
  }
  in_python(
    sprintf("import json, os; os.chdir(%s)", shQuote(folder)),
    "for k in range(1, 7):",
    "    t = pd.read_csv(f'{k}.csv', float_precision='round_trip')",
    "    res = pacmim.MultiIndex.from_formula('y ~ a + b + f', t, **json.load(open(f'{k}.json'))).fit('map', rng=k)",
    "    shift = res.contrast({'a': lambda a: a + 0.1}, {}, new=t[:30], by='f')",
    "    parts = res.predict(t[:9]), res.effects().change, shift.estimate, shift.se, res.get_margeff('a').margeff",
    "    np.concatenate([np.ravel(part, 'F') for part in parts]).tofile(f'{k}.out')"
  )
  for (k in seq_along(cases)) {
    table <- cases[[k]]$table
    suppressWarnings({
      fit <- do.call(pacmim, c(list(y ~ a + b + f, table, method = "map", seed = k), cases[[k]]$options))
      shift <- effect_contrast(fit, list(a = \(a) a + 0.1), list(), newdata = table[1:30, ], by = "f")
      parts <- list(predict(fit, table[1:9, ]), effects(fit)$change, shift[c("estimate", "se")])
      found <- unname(unlist(c(parts, list(marginal_effects(fit, "a")$estimate))))
    })
    expect_equal(found, readBin(file.path(folder, paste0(k, ".out")), "double", 1e3), tolerance = 1e-9, info = k)
  }
})

test_that("a column's name, whatever it holds, changes nothing but the labels", {
  plain <- searched(y ~ exp(x1) + x2 + g, base)
  names <- c("a`b", "c\\d", "e\\`f\t\"g\"")
  table <- setNames(base[c("y", "x1", "x2", "g")], c("y", names))
  fit <- searched(eval(do.call(substitute, list(y ~ exp(x1) + x2 + g, lapply(c(x1 = 1, x2 = 2, g = 3), function(j) {
    as.name(names[j])
  })))), table)
  expect_named(inclusion_probs(fit), c("exp(a`b)", "c\\d", paste0(names[3], c("mid", "hi"))))
  expect_identical(predict(fit, table[5:1, ]), predict(plain, base[5:1, ]))
  expect_identical(effects(fit, names)$change, effects(plain, c("x1", "x2", "g"))$change)
  expect_named(inclusion_probs(searched(y ~ ., table[1:3])), names[1:2])
})

test_that("a time or a duration means the same in any class and units", {
  table <- transform(base, stay = as.difftime(5 + 4 * x1, units = "days"), day = as.Date("2020-06-01") + round(99 * x2))
  fit <- searched(y ~ log(as.numeric(stay)) + day, table, lam = 1e4) # whose contrasts are plain
  new <- data.frame(stay = as.difftime(7, units = "days"), day = as.Date("2020-04-10"))
  week <- as.difftime(1, units = "weeks")
  other <- data.frame(stay = week, day = as.POSIXct("2020-04-10", tz = "Asia/Tokyo"))
  expect_equal(predict(fit, other), predict(fit, new))
  expect_equal(average_prediction(fit, as.list(other))$estimate, unname(predict(fit, new)))
  shifted <- effect_contrast(fit, list(day = \(day) day + week), list())$estimate
  expect_equal(shifted, mean(predict(fit, transform(table, day = day + 7)) - fitted(fit)))
  expect_equal(predict(fit, transform(new, day = "2020-04-10")), predict(fit, new))
  expect_refusal(predict(fit, transform(new, day = "10/04/2020")), "'day'")
  expect_refusal(predict(searched(y ~ x1, base), data.frame(x1 = week)), "'x1' has the class difftime")
})

test_that("a variable may be both in the indices and linear", {
  fit <- searched(y ~ x1 + x2 + x3, transform(base, y = y + 2 * x3), linear = ~x3)
  found <- effect_contrast(fit, list(x3 = 0.5), list(x3 = -0.5))
  expect_lt(abs(found$estimate - 2), 4 * found$se)
})
