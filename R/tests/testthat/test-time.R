set.seed(1)
days <- data.frame(date = as.Date("2020-01-01") + 0:599, x = rnorm(600), hour = runif(600, 0, 24))
days$y <- with(days, x + (format(date, "%u") == "7") + sin(hour / 24 * 2 * pi)) +
  0.3 * c(arima.sim(list(ar = 0.6), 600))

test_that("dates, cycles and serial correlation are as in Python", {
  fit <- searched(y ~ x + date + cyclic(hour, 24), days, time = date)
  expect_output(print(summary(fit)), "Serial correlation in date")
  expect_output(print(summary(fit)), "2020-05-29 -> 2021-03-25")
  expect_equal(predict(fit, days), fitted(fit))
  expect_equal(predict(fit, transform(days, hour = hour + 24, date = format(date))), fitted(fit))
  sunday <- effect_contrast(fit, list(date = as.Date("2020-03-01")), list(date = "2020-03-02"), newdata = days[1:9, ])
  expect_equal(sunday$estimate, 1, tolerance = 0.15)
  backwards <- transform(days, date = format(date))[600:1, ]
  text <- searched(y ~ x + date + hour, backwards, time = date, cyclic = c(hour = 24))
  expect_equal(fitted(text)[names(fitted(fit))], fitted(fit))
  instants <- transform(days, date = as.POSIXct(format(date), "America/Chicago"))
  expect_output(print(summary(local <- searched(y ~ x + date + cyclic(hour, 24), instants, time = date))), "at 1 day")
  expect_equal(predict(local, instants), fitted(fit), tolerance = 0.02)
})

test_that("a repeated time is named", {
  expect_refusal(searched(y ~ x, days[c(1:50, 5), ], time = date), "2020-01-05 is repeated")
})

test_that("lags follow the times, and new rows bring their own past", {
  days$y <- c(stats::filter(days$x, c(0.5, 0.3, 0.1), sides = 1)) + rnorm(600, sd = 0.2)
  days$y[1:2] <- 0
  fit <- searched(y ~ lags(x, 2), days[-100, ][599:1, ], time = date, na.action = na.exclude)
  expect_equal(names(which(is.na(fitted(fit)))), c("102", "101", "2", "1"))
  expect_output(print(summary(fit)), "lack of a past 4")
  expect_equal(predict(fit, days[11:20, ]), c(`11` = NA, `12` = NA, fitted(fit)[as.character(13:20)]))
  table <- lag_effects(fit, "x", at = 1, reference = 0)
  expect_lt(max(abs(table$estimate - c(0.5, 0.3, 0.1)) / table$se), 3)
  found <- effect_contrast(fit, list(x = function(x) x + 1), list(), lags = c(1, 2), newdata = days)
  expect_lt(abs(found$estimate - 0.4) / found$se, 3)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_equal(plot(fit, "lags", variable = "x", at = 1, reference = 0), table)
  filled <- searched(y ~ x, days[-100, ], time = date, blocks = pacmim_lags("x", 2), na.action = na.pass)
  expect_equal(predict(filled, days[11:20, ]), predict(fit, days[11:20, ]))
  expect_refusal(predict(fit, days["x"]), "own past")
  expect_refusal(searched(y ~ lags(x, 2), days), "time")
})
