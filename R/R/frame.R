# From a formula and a table to a model frame, by R's own rules.

# `extras` holds the unevaluated `subset`, `weights`, `offset` and `groups`.
read_model <- function(formula, data, linear, extras, na_action) {
  if (length(formula) != 3) refuse("the formula needs a response, as in y ~ x1 + x2")
  data <- as_table(data, "data")
  scope <- environment(formula)
  if (any(c("+", "*", "/", "|") %in% all.names(extras$groups, max.names = 2))) {
    refuse("groups must be one column of labels, as in groups = site; interaction() combines several")
  }
  extras <- lapply(Filter(Negate(is.null), extras), resolve_extra, data, scope)
  linear <- read_linear(linear, scope)
  description <- deparse1(formula)
  formula <- expand_dot(formula, data, taken_columns(formula, linear, extras))
  sides <- lapply(Filter(Negate(is.null), list(exog = formula, linear = linear)), stats::terms)
  offsets <- c(unlist(lapply(unname(sides), offset_expressions)), unname(extras$offset["expression"]))
  sides <- lapply(sides, predictor_terms, formula[[2]])

  size <- NROW(suppressWarnings(eval(formula[[2]], data, scope)))
  given <- lapply(extras[setdiff(names(extras), "offset")], `[[`, "value")
  given$offset <- total_offset(offsets, data, scope)
  variables <- unlist(lapply(unname(sides), variables_of))
  frame <- model_frame(as_formula(formula[[2]], variables, scope), c(given, list(
    data = data, row = seq_len(size), na.action = naming_columns(na_action), drop.unused.levels = TRUE
  )))
  list(
    formula = formula, description = description, frame = frame, sides = sides, offsets = offsets,
    columns = row_variables(c(formula[[2]], variables, offsets), data, scope, size, frame[["(row)"]]),
    named = extra_labels(extras, offsets)
  )
}

# poly() rounds differently for new rows, so the training rows are computed again as new ones would be.
model_frame <- function(formula, arguments) {
  frame <- do.call(stats::model.frame, c(list(formula), arguments))
  terms <- attr(frame, "terms")
  if (has_learned(terms)) suppressWarnings(do.call(stats::model.frame, c(list(terms), arguments))) else frame
}

has_learned <- function(terms) !identical(attr(terms, "predvars"), attr(terms, "variables"))

as_table <- function(data, name) {
  if (is.matrix(data)) {
    as.data.frame(data)
  } else if (is.null(data) || is.list(data) || is.environment(data)) {
    data
  } else {
    refuse(name, " must be a data frame, not a ", class(data)[1])
  }
}

# A column may be given bare, in quotes, or as ~ name.
resolve_extra <- function(expression, data, scope) {
  value <- eval(expression, data, scope)
  if (inherits(value, "formula") || (is.character(value) && length(value) == 1)) {
    expression <- if (is.character(value)) as.name(value) else value[[length(value)]]
    value <- eval(expression, data, scope)
  }
  if (!is.null(value)) list(expression = expression, value = value)
}

read_linear <- function(linear, scope) {
  if (is.character(linear) && length(linear)) linear <- as_formula(NULL, lapply(linear, as.name), scope)
  if (!is.null(linear) && !(inherits(linear, "formula") && length(linear) == 2)) {
    refuse("linear must be a one-sided formula, such as ~ age + sex, or names of columns")
  }
  if (!is.null(linear)) environment(linear) <- scope
  linear
}

as_formula <- function(response, expressions, scope) {
  stats::as.formula(as.call(c(as.name("~"), response, sum_of(expressions))), scope)
}

sum_of <- function(expressions) Reduce(function(left, right) call("+", left, right), expressions) %||% 1

variables_of <- function(terms) as.list(attr(terms, "variables"))[-1]

offset_expressions <- function(terms) lapply(variables_of(terms)[attr(terms, "offset")], `[[`, 2)

total_offset <- function(offsets, data, scope) Reduce(`+`, lapply(offsets, eval, data, scope))

# Weights such as 1 / x leave x among the predictors.
taken_columns <- function(formula, linear, extras) {
  weights <- extras$weights$expression
  is_column <- is.name(weights) || (is.call(weights) && identical(weights[[1]], as.name("$")))
  offsets <- offset_expressions(stats::terms(formula, allowDotAsName = TRUE))
  parts <- list(formula[[2]], linear, extras$offset$expression, extras$groups$expression, if (is_column) weights)
  unlist(lapply(c(parts, offsets), all.vars))
}

expand_dot <- function(formula, data, taken) {
  if (!"." %in% all.vars(formula[[3]])) {
    return(formula)
  }
  if (!is.list(data)) refuse("the formula has a `.`, so it needs data")
  if (anyDuplicated(names(data))) {
    refuse("data has more than one column named ", quoted(unique(names(data)[duplicated(names(data))])))
  }
  columns <- setdiff(names(data), taken)
  refuse_row_labels(data, setdiff(columns, all.vars(formula)))
  empty <- columns[vapply(columns, function(name) NROW(data[[name]]) > 0 && all(is.na(data[[name]])), NA)]
  if (length(empty)) caution("column ", quoted(empty), " is empty, and was left out")
  formula[[3]] <- do.call(substitute, list(formula[[3]], list(. = sum_of(lapply(setdiff(columns, empty), as.name)))))
  formula
}

# write.csv() saves row names in a first column with no name, which read.csv() calls X and readr calls ...1.
refuse_row_labels <- function(data, columns) {
  name <- names(data)[1]
  counts <- is.numeric(data[[1]]) && isTRUE(all(data[[1]] %% 1 == 0)) && !anyDuplicated(data[[1]])
  if (name %in% columns && (!nzchar(name) || (name %in% c("X", "...1") && counts))) {
    refuse("column ", quoted(name), " looks like a file's row labels; leave it out, or read with row.names = 1")
  }
}

# The terms alone: no response, offset or subtracted variable. The link has its own intercept, so factors get contrasts.
predictor_terms <- function(terms, response) {
  labels <- lapply(attr(terms, "term.labels"), str2lang)
  if (!length(labels)) refuse("the model has no predictors")
  for (label in labels) {
    if (identical(label, response)) refuse("the response ", quoted(deparse1(label)), " is also among the predictors")
    if (is.call(label) && identical(label[[1]], as.name("|"))) {
      refuse("for random intercepts, write groups = ", deparse1(label[[3]]), " in place of (", deparse1(label), ")")
    }
  }
  stats::terms(as_formula(NULL, labels, environment(terms)))
}

naming_columns <- function(na_action) {
  function(frame) {
    gaps <- vapply(frame, function(column) sum(!stats::complete.cases(column)), 0)
    kept <- withCallingHandlers(match.fun(na_action %||% identity)(frame), error = function(error) {
      if (any(gaps > 0)) refuse("column ", quoted(names(gaps)[gaps > 0]), " has missing values")
    })
    if (!nrow(kept)) {
      cause <- if (any(gaps > 0)) paste("; column", quoted(names(which.max(gaps))), "is missing in", max(gaps))
      refuse("there are no complete rows", cause)
    }
    kept
  }
}

# The variables that have a value for each row, unlike the k of poly(x, k), in the rows that were kept.
row_variables <- function(expressions, data, scope, size, kept) {
  names <- unique(unlist(lapply(expressions, all.vars)))
  values <- lapply(stats::setNames(nm = names), function(name) data[[name]] %||% get0(name, scope))
  lapply(Filter(function(value) NROW(value) == size, values), take_rows, kept)
}

take_rows <- function(value, rows) if (length(dim(value)) == 2) value[rows, , drop = FALSE] else value[rows]

extra_labels <- function(extras, offsets) {
  expressions <- list(weights = extras$weights$expression, groups = extras$groups$expression)
  if (length(offsets)) expressions$offset <- sum_of(offsets)
  as_mapping(lapply(Filter(is.language, expressions), deparse1))
}
