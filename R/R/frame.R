# From a formula and a table to a model frame, by R's own rules.

weight_kinds <- c("weights", "freq_weights", "sample_weights")

# `extras` holds the unevaluated `subset`, `offset`, `groups`, weights and `design_fields`.
read_model <- function(formula, data, linear, extras, na_action, family = NULL) {
  if (length(formula) != 3) refuse("the formula needs a response, as in y ~ x1 + x2")
  data <- as_table(data, "data")
  description <- deparse1(formula)
  formula <- with_surv(formula)
  scope <- environment(formula)
  formula[[3]] <- with_frailties_as_groups(formula[[3]], scope)
  bars <- bars_in_argument(extras$groups, data, scope)
  if (length(bars)) extras$groups <- NULL
  cycles <- split_calls(formula[[3]], "cyclic", function(name, period) name, scope)
  formula[[3]] <- cycles$rest
  specials <- split_design_terms(formula[[3]], scope)
  extras <- Filter(Negate(is.null), lapply(extras, resolve_extra, data, scope))
  extras <- with_design_terms(extras, specials$found, data, scope)
  linear <- read_linear(linear, scope)
  bars <- c(bars_in(formula), bars_in(linear), bars)
  refuse_specials(c(specials$rest, linear, bars), scope)
  if (length(bars) && !is.null(extras$groups)) refuse("give groups in the formula or as `groups`, but not in both")
  formula <- expand_dot(formula, data, taken_columns(formula, linear, extras, bars))
  plain <- formula
  plain[[3]] <- split_design_terms(formula[[3]], scope)$rest
  sides <- lapply(Filter(Negate(is.null), list(exog = plain, linear = linear)), stats::terms)
  offsets <- c(unlist(lapply(unname(sides), offset_expressions)), unname(extras$offset["expression"]))
  sides <- lapply(sides, predictor_terms, formula[[2]])
  data <- with_dates(data, unlist(lapply(sides, term_labels)))

  response <- read_surv(formula[[2]], data, scope)
  given <- lapply(extras[setdiff(names(extras), "offset")], `[[`, "value")
  given$offset <- total_offset(offsets, data, scope)
  variables <- c(unlist(lapply(unname(sides), variables_of)), unlist(lapply(bars, leaves)))
  usable <- row_filter(na_action, family, lapply(extras, label_of_extra), unlist(lapply(bars, leaves)))
  frame <- model_frame(as_formula(formula[[2]], variables, scope), c(given, list(
    data = data, row = seq_len(NROW(response)), drop.unused.levels = TRUE, na.action = usable$apply
  )))
  if (usable$imputes) frame <- with_gaps_counted_singly(frame)
  carried <- extras[!names(extras) %in% c("subset", "unreached")]
  used <- c(formula[[2]], variables, offsets, unname(lapply(carried, `[[`, "expression")))
  list(
    formula = formula, description = description, frame = frame, sides = sides, offsets = offsets, bars = bars,
    columns = row_variables(used, data, scope, NROW(response), frame[["(row)"]]), imputes = usable$imputes,
    extras = lapply(extras[intersect(names(extras), c(weight_kinds, "groups", design_fields))], `[[`, "expression"),
    learned = function(expression) as_learned(expression, data, scope, NROW(response)),
    dropped_by = usable$costs(), periods = cycles$found
  )
}

# Python knows which functions, such as strata(), ask for another kind of model.
refuse_specials <- function(expressions, scope) {
  functions <- unique(unlist(lapply(expressions, functions_in, scope)))
  if ("stats::offset" %in% functions) refuse("R reads stats::offset() as a predictor; write offset()")
  if (length(functions)) call_python("refuse_specials", functions = I(sub(".*::", "", functions)))
}

# The user's own may have any name, and are left out.
functions_in <- function(expression, scope) {
  found <- NULL
  while (is_call_of(expression, formula_operators) && length(expression) == 3) { # a long sum is too deep for recursion
    if (is.call(expression[[3]])) found <- c(found, functions_in(expression[[3]], scope))
    expression <- expression[[2]]
  }
  if (!is.call(expression)) {
    return(found)
  }
  name <- deparse1(expression[[1]])
  home <- environment(get0(name, scope, mode = "function", ifnotfound = sum)) %||% .BaseNamespaceEnv
  inner <- unlist(lapply(Filter(is.call, as.list(expression)[-1]), functions_in, scope))
  c(found, if (isNamespace(home) && !name %in% c(formula_operators, "~")) name, inner)
}

# poly() rounds differently for new rows, so the training rows are computed again as new ones would be.
model_frame <- function(formula, arguments) {
  frame <- do.call(stats::model.frame, c(list(formula), arguments))
  terms <- attr(frame, "terms")
  if (has_learned(terms)) suppressWarnings(do.call(stats::model.frame, c(list(terms), arguments))) else frame
}

# An expression with what it took from the whole table, such as mean(w) or the centre of scale(x), as constants.
as_learned <- function(expression, data, scope, size) {
  if (!is.call(expression) || is_call_of(expression, c("$", "[[", "::", "function"))) {
    return(expression)
  }
  value <- tryCatch(suppressWarnings(eval(expression, data, scope)), error = function(error) NULL)
  if (NROW(value) != size) {
    return(if (is.atomic(value) && length(value)) value else expression)
  }
  for (k in which(vapply(expression, is.call, NA)[-1]) + 1) {
    expression[[k]] <- as_learned(expression[[k]], data, scope, size)
  }
  stats::makepredictcall(value, expression)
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
taken_columns <- function(formula, linear, extras, bars) {
  is_column <- function(weights) is.name(weights) || (is.call(weights) && identical(weights[[1]], as.name("$")))
  weights <- Filter(is_column, lapply(unname(extras[intersect(names(extras), weight_kinds)]), `[[`, "expression"))
  offsets <- offset_expressions(stats::terms(formula, allowDotAsName = TRUE))
  parts <- list(formula[[2]], without_bars(linear), extras$offset$expression, extras$groups$expression)
  parts <- c(parts, lapply(unname(extras[intersect(names(extras), design_fields)]), `[[`, "expression"))
  unlist(lapply(c(parts, weights, offsets, lapply(bars, `[[`, 3)), all.vars))
}

expand_dot <- function(formula, data, taken) {
  if (!"." %in% all.vars(formula[[3]])) {
    return(formula)
  }
  if (!is.list(data)) refuse("the formula has a `.`, so it needs data")
  columns <- names(data)[!names(data) %in% taken]
  refuse_row_labels(data, setdiff(columns, all.vars(formula)))
  are_empty <- vapply(columns, function(name) NROW(data[[name]]) > 0 && all(is.na(data[[name]])), NA, USE.NAMES = FALSE)
  if (any(are_empty) || anyDuplicated(columns)) {
    columns <- call_python("choose_columns", names = I(columns), are_empty = I(are_empty))
  }
  formula[[3]] <- do.call(substitute, list(formula[[3]], list(. = sum_of(lapply(columns, as.name)))))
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
  labels <- Filter(Negate(is_bar), lapply(attr(terms, "term.labels"), str2lang))
  for (label in labels) {
    is_one_of <- is.call(response) && identical(response[[1]], quote(cbind)) && list(label) %in% as.list(response)[-1]
    if (identical(label, response) || is_one_of) {
      refuse("the response ", quoted(deparse1(label)), " is also among the predictors")
    }
  }
  stats::terms(as_formula(NULL, labels, environment(terms)))
}

# The variables that have a value for each row, unlike the k of poly(x, k), in the rows that were kept.
row_variables <- function(expressions, data, scope, size, kept) {
  names <- unique(unlist(lapply(expressions, all.vars)))
  values <- lapply(stats::setNames(nm = names), function(name) data[[name]] %||% get0(name, scope))
  values <- Filter(function(value) NROW(value) == size && !is.function(value), values)
  if (identical(kept, seq_len(size))) values else lapply(values, take_rows, kept)
}

take_rows <- function(value, rows) if (length(dim(value)) == 2) value[rows, , drop = FALSE] else value[rows]

# An expression as the name of a column. Values that stand in a call in place of one have only the name `otherwise`.
label_of <- function(expression, otherwise = "offset") {
  if (is.name(expression)) {
    return(as.character(expression))
  }
  if (is.language(expression)) plain_name(deparse1(expression), all.vars(expression)) else otherwise
}

label_of_extra <- function(extra) label_of(extra$expression, "an argument")

labelled <- function(expressions) stats::setNames(as.list(expressions), vapply(expressions, label_of, ""))

# Labels without the backticks and escapes that R puts around awkward `names`.
plain_name <- function(labels, names) {
  if (!any(has <- grepl("`", labels, fixed = TRUE))) {
    return(labels)
  }
  quoted_names <- vapply(lapply(names, as.name), deparse1, "", backtick = TRUE)
  found <- gregexpr("`([^`\\\\]|\\\\.)*`", labels[has])
  regmatches(labels[has], found) <- lapply(regmatches(labels[has], found), function(parts) {
    ifelse(parts %in% quoted_names, names[match(parts, quoted_names)], parts)
  })
  labels
}

term_labels <- function(terms) plain_name(attr(terms, "term.labels"), all.vars(terms))
