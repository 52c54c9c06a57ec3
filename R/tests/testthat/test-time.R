set.seed(1)
days <- data.frame(date = as.Date("2020-01-01") + 0:599, x = rnorm(600), hour = runif(600, 0, 24))
days$y <- with(days, x + (format(date, "%u") == "7") + sin(hour / 24 * 2 * pi)) + 0.3 * c(arima.sim(list(ar = 0.6), 600))

test_that("dates, cycles and serial correlation are as in Python", {
  fit <- searched(y ~ x + date + cyclic(hour, 24), days, time = date)
  expect_output(print(summary(fit)), "Serial correlation in date")
  expect_output(print(summary(fit)), "2020-05-29 -> 2021-03-25")
  expect_equal(predict(fit, days), fitted(fit))
  expect_equal(predict(fit, transform(days, hour = hour + 24, date = format(date))), fitted(fit))
  sunday <- effect_contrast(fit, list(date = as.Date("2020-03-01")), list(date = "2020-03-02"), newdata = days[1:9, ])
  expect_equal(sunday$estimate, 1, tolerance = 0.15)
  text <- searched(y ~ x + date + hour, transform(days, date = format(date))[600:1, ], time = date, cyclic = c(hour = 24))
  expect_equal(fitted(text)[names(fitted(fit))], fitted(fit))
  instants <- transform(days, date = as.POSIXct(format(date), "America/Chicago"))
  expect_output(print(summary(local <- searched(y ~ x + date + cyclic(hour, 24), instants, time = date))), "at 1 day")
  expect_equal(predict(local, instants), fitted(fit), tolerance = 0.02)
})

test_that("a repeated time is named", {
  expect_refusal(searched(y ~ x, days[c(1:50, 5), ], time = date), "2020-01-05 is repeated")
})
