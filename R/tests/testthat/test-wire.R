test_that("values survive a round trip through bytes", {
  numbers <- c(pi, 1e-308, -0, Inf, NA, 2^53 + 2)
  text <- c("a", NA, "NA", "gr\u00f6\u00dfe \"\\")
  for (value in list(numbers, c(1L, NA), c(TRUE, NA), matrix(numbers, 2), text, character(), 1:1e5)) {
    expect_identical(unpack(pack(value)), value)
  }
  expect_identical(unpack(pack(list(a = NULL, b = list()))), list(a = NULL, b = list()))
})

test_that("a column that is not one value a row is refused by name", {
  expect_refusal(pack(data.frame(a = 1:2, b = I(list(1, 2:3)))), "column 'b'")
})
