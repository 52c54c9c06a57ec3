# lme4's terms. R evaluates their columns, and Python reads their structure.

is_call_of <- function(expression, names) {
  is.call(expression) && is.name(expression[[1]]) && as.character(expression[[1]]) %in% names
}

is_bar <- function(expression) is_call_of(expression, c("|", "||"))

bars_in <- function(expression) {
  if (!is.call(expression) || !any(c("|", "||") %in% all.names(expression))) {
    return(NULL)
  }
  if (is_bar(expression)) {
    return(list(expression))
  }
  if (is_call_of(expression, c("*", ":")) && length(unlist(lapply(as.list(expression)[-1], bars_in)))) {
    refuse("a term such as (1 | g) cannot be part of an interaction; for a slope, write (1 + x | g)")
  }
  if (is_call_of(expression, c("~", "+", "-", "("))) unlist(lapply(as.list(expression)[-1], bars_in))
}

without_bars <- function(formula) {
  if (is.null(formula)) {
    return(NULL)
  }
  terms <- stats::terms(formula)
  sum_of(Filter(Negate(is_bar), variables_of(terms)))
}

# `groups` is labels, or lme4's terms as a formula or as text.
bars_in_argument <- function(groups, data, scope) {
  value <- if (is_call_of(groups, c("+", "*", "/", "|", "||", "("))) groups else eval(groups, data, scope)
  is_text <- is.character(value) && length(value) == 1 && !value %in% names(data) && grepl("|", value, fixed = TRUE)
  bars <- bars_in(if (is_text) str2lang(value) else value)
  if (inherits(value, "formula")) value <- value[[length(value)]]
  if (!length(bars) && is_call_of(value, c("+", "*", "/"))) {
    refuse("groups must be one column of labels, as in groups = site; for several, write ~ (1 | a) + (1 | b)")
  }
  bars
}

formula_operators <- c("|", "||", "+", "-", "*", "/", ":", "(")

# The columns that a term needs.
leaves <- function(expression) {
  if (is_call_of(expression, formula_operators)) {
    unlist(lapply(as.list(expression)[-1], leaves))
  } else if (is.language(expression)) {
    list(expression)
  }
}

# A term as Python reads it, with each leaf as the name of a column.
in_python_syntax <- function(expression) {
  if (!is.language(expression)) {
    return(format(expression))
  }
  if (!is_call_of(expression, formula_operators)) {
    if (grepl("`", label <- label_of(expression), fixed = TRUE)) refuse("rename ", quoted(label), " without backticks")
    return(paste0("`", label, "`"))
  }
  parts <- vapply(as.list(expression)[-1], in_python_syntax, "")
  operator <- deparse1(expression[[1]])
  if (operator == "(") paste0("(", parts, ")") else paste(append(parts, operator, length(parts) - 1), collapse = " ")
}

# `data` is for Python, and `extras` has the expression of each column.
learn_groups <- function(model, name) {
  frame <- model$frame
  if (!length(model$bars)) {
    return(list(data = list(groups = group_labels(frame[["(groups)"]], name))))
  }
  factors <- labelled(unlist(lapply(model$bars, function(bar) leaves(bar[[3]]))))
  slopes <- labelled(unlist(lapply(model$bars, function(bar) leaves(bar[[2]]))))
  extras <- c(factors, slopes)[unique(c(names(factors), names(slopes)))]
  columns <- frame[match(vapply(extras, deparse1, ""), vapply(variables_of(attr(frame, "terms")), deparse1, ""))]
  columns[] <- Map(function(column, name) {
    if (name %in% names(factors)) {
      return(group_labels(column, name))
    }
    if (NCOL(column) > 1) refuse("the slope ", quoted(name), " has several columns; write each, as in (x + I(x^2) | g)")
    as_column(column)
  }, columns, names(extras))
  terms <- paste0("(", vapply(model$bars, in_python_syntax, ""), ")", collapse = " + ")
  table <- `row.names<-`(stats::setNames(columns, names(extras)), NULL)
  calls <- Filter(is.call, slopes[unique(names(slopes))])
  fixed <- unlist(lapply(model$bars, unmoved_slopes, table))
  links <- Map(function(slope, name) {
    if (name %in% fixed) unmoved(slope, model$columns) else link_expression(slope, model$columns)
  }, calls, names(calls))
  values <- as_mapping(lapply(links, `[[`, "variable"))
  list(
    data = list(groups = terms, table = table, slopes = values), extras = extras, links = unname(links),
    limits = limits_of(values)
  )
}

# Python follows slopes back to their variables where all those of a term are numbers, and none is a product.
unmoved_slopes <- function(bar, table) {
  slopes <- names(labelled(leaves(bar[[2]])))
  has_product <- any(attr(stats::terms(as_formula(NULL, list(bar[[2]]), baseenv())), "order") > 1)
  if (has_product || !all(vapply(table[slopes], is.numeric, NA))) slopes
}

group_labels <- function(column, name) {
  if (NCOL(column) > 1 || is.list(column)) refuse("the groups ", quoted(name), " must have one label in each row")
  if (is_labels(column)) check_spelling(column, name)
  if (is.logical(column) || is_time(column)) as.character(column) else drop_dim(column)
}

# A group is the same whether its label comes as a number, as text or as a factor.
like_labels <- function(column, fitted) {
  if (is.null(fitted)) {
    return(group_labels(column, "groups"))
  }
  if (is.numeric(column)) {
    return(if (is.numeric(fitted)) column else replace(sprintf("%.15g", as.double(column)), is.na(column), NA))
  }
  text <- as.character(column)
  numbers <- suppressWarnings(as.double(text))
  if (is.numeric(fitted) && identical(is.na(numbers), is.na(text))) numbers else text
}
