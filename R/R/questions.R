# What the questions share: their keywords, their settings, and the way to Python.

# As ask(), for a member that takes new rows or moves variables. `values` has the numbers that variables are moved to.
ask_about <- function(fit, member, arguments, newdata = NULL, values = list(), then = list(), smooth = TRUE) {
  require_fit(fit, "pacmim")
  if (is.null(fit$recipe) || is.null(newdata)) {
    arguments$new <- new_rows(fit, newdata, arguments$offset)$new
    new <- NULL
  } else {
    named <- c(arguments$by, if (is.character(arguments$wts)) arguments$wts)
    new <- new_variables(fit, newdata, named, with_offset = is.null(arguments$offset))
    values <- c(values, new$columns)
  }
  terms <- exact_terms(fit, values, smooth)
  if (!length(terms) && is.null(new)) terms <- NULL
  call_python("member", state = fit$state, steps = steps_of(member, arguments, then), terms = terms, new = new)
}

# Python knows a term such as log(x) as a table. This gives its rows at `values` and, if `smooth`, on a fine grid.
exact_terms <- function(fit, values, smooth) {
  recipe <- fit$recipe
  expressions <- c(
    lone_terms(recipe$exog), lone_terms(recipe$linear), labelled(recipe$offsets), recipe$extras[recipe$slopes]
  )
  as_mapping(lapply(expressions[!duplicated(names(expressions))], function(expression) {
    name <- intersect(all.vars(expression), recipe$columns)
    if (!is.call(expression) || length(name) != 1 || is.null(limits <- recipe$limits[[name]])) {
      return(NULL)
    }
    grid <- unlist(Filter(is.numeric, values[names(values) == name]), use.names = FALSE)
    grid <- unique(c(limits, grid[is.finite(grid)]))
    if (label_of(expression) %in% recipe$by_table) {
      return(if (any(grid < limits[1] | grid > limits[2])) require_row_by_row(recipe, label_of(expression)))
    }
    if (smooth) grid <- c(grid, min(grid) + diff(range(grid)) * seq(-0.01, 1.01, length.out = 2041))
    column <- in_fitted_units(fit, stats::setNames(list(grid), name))
    table <- suppressWarnings(as_input_errors(eval(expression, column, environment(fit$terms))))
    list(grid = I(grid), table = matrix(as.double(table), length(grid)))
  }))
}

# By label, the expression of each term that is neither an interaction nor a factor.
lone_terms <- function(side) {
  if (!length(attr(side$terms, "order"))) {
    return(list())
  }
  variables <- variables_of(side$terms)
  is_lone <- vapply(variables, deparse1, "", backtick = TRUE) %in% attr(side$terms, "term.labels")
  is_lone <- is_lone & !vapply(variables, deparse1, "") %in% names(side$levels)
  stats::setNames(as.list(attr(side$terms, "predvars"))[-1], names(labelled(variables)))[is_lone]
}

# Python's `which`, `times`, `re_form` and `given`.
scale_of <- function(type, which, times, re_form, given = NULL) {
  types <- c(response = "mean", link = "linear", survival = "survival", risk = "risk", rmst = "rmst")
  if (!is.character(type) || length(type) != 1 || !type %in% names(types)) {
    refuse("type must be one of ", quoted(names(types)), ", not ", deparse1(type))
  }
  if (!is.null(which) && type != "response") refuse("give type or which, but not both")
  list(which = which %||% types[[type]], times = times, re_form = re_form_of(re_form), given = given)
}

# "auto" leaves the choice to Python.
re_form_of <- function(re_form) {
  if (is.null(re_form)) {
    return("conditional")
  }
  if (identical(re_form, NA) || (inherits(re_form, "formula") && identical(re_form[[length(re_form)]], 0))) {
    return("typical")
  }
  if (!is.character(re_form)) refuse("re.form must be NA, NULL, \"typical\", \"conditional\" or \"marginal\"")
  if (!identical(re_form, "auto")) re_form
}

# The keywords of an average, from the arguments of the function that calls this.
average_keywords <- function(fit, given = parent.frame()) {
  by <- if (!is.null(given$by)) names_in(given$by, "by")
  in_new <- by %in% c(colnames(given$newdata), names(given$newdata))
  if (length(by)) by[!in_new] <- known_variables(fit, by[!in_new])
  wts <- if (inherits(given$wts, "formula")) all.vars(given$wts) else given$wts
  if (is.numeric(wts)) wts <- I(if (is.null(given$newdata)) in_fitted_rows(fit, wts) else wts)
  scale <- scale_of(given$type, given$which, given$times, given$re.form, given$given)
  c(list(by = if (length(by)) I(by), wts = wts), scale)
}

# A column of the table that was fitted still has the rows that were dropped.
in_fitted_rows <- function(fit, column) {
  rows <- fit$model[["(row)"]]
  has_all <- length(rows) && length(column) == length(unique(rows)) + length(fit$na.action)
  if (has_all && length(column) >= max(rows)) column[rows] else column
}

names_in <- function(names, what) {
  if (inherits(names, "formula")) names <- all.vars(names)
  if (!is.character(names)) refuse(what, " must be names of variables, or a one-sided formula of them")
  names
}

# The variable of a term factor(cyl) has that whole name, and may be asked for as "cyl".
as_variables <- function(names, known) {
  for (form in c("factor(%s)", "as.factor(%s)", "ordered(%s)")) {
    is_wrapped <- !names %in% known & sprintf(form, names) %in% known
    names[is_wrapped] <- sprintf(form, names[is_wrapped])
  }
  names
}

known_variables <- function(fit, names) {
  require_fit(fit, "pacmim")
  if (!is.null(names)) I(as_variables(names_in(names, "variables"), traits_of(fit)$variables))
}

# A table with its columns under the names by which they were asked for.
as_asked <- function(table, fit, asked) {
  asked <- as.character(if (inherits(asked, "formula")) all.vars(asked) else asked)
  position <- match(names(table), known_variables(fit, asked))
  stats::setNames(table, ifelse(is.na(position), names(table), asked[position]))
}

# A setting as Python takes it. With `several`, a variable may have many values.
read_setting <- function(fit, setting, what, newdata = NULL, several = FALSE) {
  setting <- if (is.function(setting)) list(setting) else by_block_member(fit, as.list(setting))
  sizes <- lengths(setting)
  if (sum(nzchar(names(setting))) != length(setting) || any(sizes == 0 | (sizes > 1 & !several))) {
    refuse(what, " must give each variable ", if (several) "its values" else "one value", ", as in list(x1 = 0.5)")
  }
  known <- known_variables(fit, as.character(names(setting)))
  if (anyDuplicated(known)) refuse(what, " sets ", quoted(known[duplicated(known)]), " twice")
  values <- Map(function(value, name, variable) {
    if (!is.function(value)) {
      return(read_value(value, fit, variable))
    }
    read_shift(value, fit, name, variable, newdata, what)
  }, setting, names(setting), known)
  as_mapping(stats::setNames(values, known))
}

read_value <- function(value, fit, name) {
  if (is.factor(value) || (name %in% fit$factors && !is.null(fit$recipe))) {
    return(as.character(value))
  }
  if (!is.null(fit$recipe)) value <- in_fitted_units(fit, stats::setNames(list(value), name))[[1]]
  as.vector(unclass(value))
}

# Python cannot call an R function, so it gets the function's value at each observed one.
read_shift <- function(shift, fit, name, variable, newdata, what) {
  table <- if (is.null(newdata)) training_data(fit) else as_table(newdata, "newdata")
  if (!is.null(fit$recipe)) table <- with_past(fit, in_fitted_units(fit, table))
  column <- table[[name]] %||% if (is.null(newdata)) {
    call_python("training_table", state = fit$state, names = I(variable))[[1]]
  }
  if (is.null(column)) refuse("newdata has no column ", quoted(name))
  after <- read_value(as_input_errors(shift(column)), fit, variable)
  before <- read_value(column, fit, variable)
  if (length(after) == 1) {
    return(after)
  }
  first <- match(before, before)
  if (length(after) != length(before) || !isTRUE(all.equal(after[first], after)) || anyNA(after[!is.na(before)])) {
    refuse(what, " must set ", quoted(name), " to one value, or to a function that gives one for each of its values")
  }
  distinct <- unique(first[order(before, na.last = NA)])
  python_object("shift", list(before = I(before[distinct]), after = I(after[distinct])))
}

read_bounds <- function(fit, bounds) {
  if (length(bounds) && (!is.list(bounds) || is.null(names(bounds)) || any(lengths(bounds) != 2))) {
    refuse("bounds must give each variable two ends, as in list(x1 = c(NA, 300))")
  }
  read_end <- function(end, name) if (length(end) && !is.na(end) && !is.infinite(end)) read_value(end, fit, name)
  Map(function(ends, name) lapply(unname(as.list(ends)), read_end, name), bounds, names(bounds))
}

values_of <- function(...) {
  lapply(c(...), function(value) if (inherits(value, "pacmim_setting")) value$after else value)
}

warn_of_tangles <- function(fit, variables = NULL) {
  tangled <- if (is.null(variables)) fit$recipe$tangled else intersect(fit$recipe$tangled, variables)
  if (length(tangled) && inherits(fit, "pacmim")) {
    caution(
      quoted(tangled), " is in several terms that cannot move together, so each term's effect holds the others ",
      "fixed. For the whole effect, compare predict() at two settings"
    )
  }
}

# The row names as a first column.
with_labels <- function(table, name) {
  data.frame(stats::setNames(list(row.names(table)), name), `row.names<-`(table, NULL), check.names = FALSE)
}
