test_that("R and Python give identical numbers on the same design matrix and seed", {
  files <- stats::setNames(tempfile(c("in", "out", "fit")), c("in", "out", "fit"))
  table <- transform(base, w = rep(1:2, 100), o = x6 / 10, id = rep(1:20, 10))
  writeBin(c(data.matrix(table)), files[["in"]])
  in_python(
    sprintf("t = pd.DataFrame(np.fromfile(%s).reshape(-1, 200).T)", shQuote(files[["in"]])),
    sprintf("t.columns = %s.split()", shQuote(paste(names(table), collapse = " "))),
    "t['g'] = pd.Categorical.from_codes(t.g.astype(int) - 1, ['lo', 'mid', 'hi'])",
    "m = pacmim.MultiIndex.from_formula('y ~ x1 + x2 + x3 + g', t, linear='x5', weights='w', offset='o', groups='id')",
    "a = m.fit(chains=2, draws=40, warmup=20, rng=1)",
    "b = pacmim.MultiIndex(t.y, t[['x1', 'x2', 'x3']].to_numpy()).fit('map', rng=2)",
    "c = pacmim.HermiteIndex.from_formula('y ~ x1 + x2 + x3', t).fit(rng=3)",
    "parts = a.params, a.predict(t[:9]), a.effects().change, a.conf_int(0.1)[0], b.params, b.resid, c.params, c.bse",
    sprintf("np.concatenate(parts).tofile(%s); a.save(%s)", shQuote(files[["out"]]), shQuote(files[["fit"]]))
  )
  a <- sampled(y ~ x1 + x2 + x3 + g, table, linear = ~x5, weights = w, offset = o, groups = id)
  b <- pacmim(y ~ x1 + x2 + x3, table, method = "map", seed = 2)
  c <- suppressWarnings(hermite_index(y ~ x1 + x2 + x3, table, seed = 3))
  numbers <- unresolved(list(
    coef(a), predict(a, table[1:9, ]), effects(a)$change, confint(a, level = 0.9)[, 1], coef(b), residuals(b), coef(c),
    tidy(c)$std.error
  ))
  expect_identical(unname(unlist(numbers)), readBin(files[["out"]], "double", 1e4))

  made_in_python <- read_fit(files[["fit"]])
  new <- transform(table[1:9, rev(names(table))], x1 = replace(x1, 2, NA), g = replace(as.character(g), 3, NA))
  expect_identical(predict(made_in_python, new), predict(a, new))
  expect_identical(effects(made_in_python), effects(a))
  expect_identical(nrow(augment(made_in_python)), 200L)
})

test_that("a written fit reads tables by name, or asks for the columns that only R can compute", {
  path <- tempfile()
  plain <- write_fit(searched(y ~ x1 * x2 + g, base), path)
  expect_equal(predict(read_fit(path), base[5:1, 8:1]), predict(plain, base[5:1, ]))
  write_fit(searched(y ~ exp(x1) + x2, base), path)
  expect_refusal(predict(read_fit(path), base[c("x1", "x2")]), "exp\\(x1\\)")
  writeBin(head(readBin(path, "raw", 1e6), 100), path)
  expect_refusal(read_fit(path), "truncated")
})

test_that("mismatched versions of the two packages are refused", {
  reply <- unpack(bridge$transport(pack(list(version = "0.0.1", operation = "load", arguments = list(path = "")))))
  expect_identical(reply$error$kind, "setup")
  expect_match(reply$error$message, "version 0.0.1")
})
