sleep <- lme4::sleepstudy
fit <- sampled(Reaction ~ Days + (1 + Days | Subject), sleep, family = "gaussian", draws = 200, warmup = 100)
peer <- lme4::lmer(Reaction ~ Days + (1 + Days | Subject), sleep)

test_that("random slopes agree with lme4, and come in its shapes", {
  effects <- lme4::ranef(fit)
  expect_identical(lapply(effects, dimnames), lapply(lme4::ranef(peer), dimnames))
  expect_gt(min(diag(cor(effects$Subject, lme4::ranef(peer)$Subject))), 0.9)
  expect_named(as.data.frame(effects), c("group", "level", "term", "estimate", "se", "lower", "upper"))
  expect_output(print(effects), "^\\$Subject\n +\\(Intercept\\) +Days")
  table <- VarCorr(fit)
  expect_identical(table$term, c("sd(Intercept)", "sd(Days)", "cor(Intercept, Days)", "sd"))
  expect_lt(max(abs(table$estimate - as.data.frame(VarCorr(peer))$sdcor) / table$se), 2)
})

test_that("re.form takes lme4's values, and a label of any class", {
  new <- data.frame(Days = 9, Subject = 308)
  own <- predict(fit, new, re.form = NULL, se.fit = TRUE)
  expect_lt(abs(own$fit - predict(peer, new)), own$se.fit)
  expect_identical(predict(fit, transform(new, Subject = "308"), re.form = "conditional"), own$fit)
  expect_identical(predict(fit, new, re.form = ~0), predict(fit, new["Days"]))
  expect_equal(predict(fit, re.form = NULL), fitted(fit))
  expect_equal(average_prediction(fit, re.form = NA)$estimate, mean(predict(fit, re.form = NA)), tolerance = 1e-3)
  expect_refusal(predict(fit, transform(new, Subject = 1), re.form = NULL), "level '1' of 'Subject'.*re.form = NULL")
  expect_refusal(predict(fit, re.form = ~ (1 | Subject)), "^re.form must be")
  with(augment(fit, interval = "confidence"), expect_true(all(.lower < .fitted & .fitted < .upper)))
})

test_that("groups may be nested or crossed, in the formula or as an argument", {
  nested <- searched(strength ~ 1 + (1 | batch / cask), lme4::Pastes)
  expect_setequal(names(ranef(nested)), c("batch", "batch:cask"))
  expect_equal(predict(nested, lme4::Pastes, re.form = NULL), fitted(nested))
  table <- transform(base[1:4], a = rep(1:10, 20), `b c` = rep(letters[1:5], each = 40), check.names = FALSE)
  names(table)[6] <- "b c"
  crossed <- searched(y ~ . + (1 | a) + (1 | `b c`), table)
  expect_named(inclusion_probs(crossed), c("x1", "x2", "x3"))
  expect_identical(fitted(searched(y ~ ., table, groups = "(1 | a) + (1 | `b c`)")), fitted(crossed))
  expect_identical(fitted(searched(y ~ x1 + (1 | a), table)), fitted(searched(y ~ x1, table, groups = a)))
})

test_that("group labels are checked as a factor's are", {
  site <- rep(c("north", "south", "east", "west"), 50)
  expect_refusal(searched(y ~ x1, base, groups = replace(site, 1, "")), "blank cells")
  expect_refusal(searched(y ~ x1 + (1 | s), cbind(base, s = replace(site, 1, "north "))), "'s' has blank.*spaces")
  expect_refusal(searched(y ~ x1, cbind(base, s = replace(site, 1, "s\xfcd")), groups = s), "'s' is in another")
  expect_refusal(searched(y ~ x1 * (1 | g), base), "cannot be part of an interaction")
})

test_that("frequencies count rows, and sampling weights have no scale", {
  table <- transform(base[1:60, c("y", "x1", "x2")], n = rep(1:3, 20))
  counted <- searched(y ~ ., table, freq_weights = n)
  expect_identical(nobs(counted), 120L)
  expect_equal(average_prediction(counted)$estimate, weighted.mean(fitted(counted), table$n))
  expect_equal(average_prediction(counted, newdata = table)$estimate, average_prediction(counted)$estimate)
  expect_identical(nrow(suppressWarnings(loo::loo(counted))$pointwise), 120L)
  sampling <- function(scale) fitted(searched(y ~ x1 + x2, table, sample_weights = scale * table$n))
  expect_equal(sampling(100), sampling(1), tolerance = 1e-4)
  expect_refusal(searched(y ~ x1, table, freq_weights = n / 2), "freq_weights")
})

test_that("na.pass drops only the rows without a response, and predicts incomplete ones", {
  table <- transform(base, y = replace(y, 1, NA), x1 = replace(x1, 2:9, NA), g = replace(g, 8:12, NA))
  fit <- searched(y ~ exp(x1) + x2 + g, table, na.action = na.pass)
  expect_identical(names(fitted(fit)), as.character(2:200))
  ends <- predict(fit, transform(table[c(20, 20), ], x1 = c(x1[1], NA)), interval = "confidence")
  expect_gt(diff(ends[2, 2:3]), 3 * diff(ends[1, 2:3]))
  expect_true(is.finite(effect_contrast(fit, list(x1 = \(x1) x1 + 0.1), list())$estimate))
  said <- gsub("\\s+", " ", format(summary(searched(y ~ x1 + x2 + g, table))))
  expect_match(said, "x1\\W+(in )?8.*na.action = na.pass")
})
