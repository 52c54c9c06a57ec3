# New rows, encoded as the training rows were.

# The arguments `new`, `linear` and `offset` of Python's methods. A fit made in Python reads the table itself.
new_rows <- function(fit, newdata, offset = NULL, exog_only = FALSE) {
  if (is.null(newdata)) {
    if (!is.null(offset)) refuse("offset describes new rows, so it needs newdata")
    return(list())
  }
  recipe <- fit$recipe
  if (is.null(recipe)) {
    table <- if (!is.null(colnames(newdata)) || is.list(newdata)) as.data.frame(newdata, optional = TRUE)
    return(list(new = if (is.null(table)) newdata else Filter(is_flat, table), offset = offset))
  }
  newdata <- with_past(fit, in_fitted_units(fit, newdata))
  rows <- list(new = design_matrix(recipe$exog, new_frame(recipe$exog, recipe, newdata)))
  if (!exog_only) {
    rows$linear <- if (!is.null(recipe$linear)) design_matrix(recipe$linear, new_frame(recipe$linear, recipe, newdata))
    rows$offset <- offset %||% Reduce(`+`, new_offsets(recipe, newdata))
  }
  rows
}

# New rows as Python's variables_table() takes them, with the further `columns` of newdata that a question names.
new_variables <- function(fit, newdata, columns = NULL, with_offset = TRUE) {
  recipe <- fit$recipe
  newdata <- with_past(fit, in_fitted_units(fit, newdata))
  sides <- Filter(Negate(is.null), recipe[c("exog", "linear")])
  frames <- lapply(sides, function(side) new_frame(side, recipe, newdata, open_factors(fit, side)))
  size <- nrow(frames$exog)
  offsets <- if (with_offset) new_offsets(recipe, newdata)
  if (length(offsets) > 1) offsets[[label_of(sum_of(recipe$offsets))]] <- Reduce(`+`, offsets)
  factors <- Map(function(side, frame) {
    Filter(is.factor, stats::setNames(as.list(frame), names(labelled(variables_of(side$terms)))))
  }, sides, frames)
  sources <- intersect(names(recipe$limits), names(newdata))
  table <- c(
    do.call(c, unname(factors)), lapply(as.list(newdata)[sources], as_number), offsets, new_extras(fit, newdata),
    as.list(newdata)[intersect(c(columns, "(unreached)"), names(newdata))]
  )
  table <- lapply(table[!duplicated(names(table))], function(each) if (NROW(each) == 1) rep(each, size) else each)
  table <- structure(table, names = as.character(names(table)), class = "data.frame", row.names = .set_row_names(size))
  c(list(columns = table), Map(design_matrix, sides, Map(with_met_levels, sides, frames)))
}

# Those that may have new levels. Python must be able to work out every column in which they have a part.
open_factors <- function(fit, side) {
  variables <- traits_of(fit)$variables
  interactions <- grep(":", variables, fixed = TRUE, value = TRUE)
  is_fixed <- function(name) any(grepl(paste0(":", name), paste0(":", interactions), fixed = TRUE))
  Filter(Negate(is_fixed), setdiff(intersect(names(side$levels), variables), fit$recipe$tangled))
}

has_new_levels <- function(fit, newdata) {
  side <- fit$recipe$exog
  if (is.null(newdata) || !length(side$levels)) {
    return(FALSE)
  }
  frame <- new_frame(side, fit$recipe, with_past(fit, in_fitted_units(fit, newdata)), open_factors(fit, side))
  any(vapply(frame[names(side$levels)], nlevels, 0) > lengths(side$levels))
}

# Python reads a factor by its labels, so in the matrix any level may stand for a new one.
with_met_levels <- function(side, frame) {
  for (name in names(side$levels)) {
    codes <- pmin(as.integer(frame[[name]]), length(side$levels[[name]]))
    frame[[name]] <- structure(codes, levels = side$levels[[name]], class = "factor")
  }
  frame
}

# The weights, groups and slopes of which newdata has the makings. A fit of the first release has only their names.
new_extras <- function(fit, newdata) {
  training <- training_data(fit)
  extras <- fit$recipe$extras %||% labelled(lapply(traits_of(fit)$grouped_by, as.name))
  is_there <- function(expression) {
    used <- intersect(all.vars(expression), c(fit$recipe$columns, names(newdata)))
    length(used) > 0 && all(used %in% names(newdata)) && !"$" %in% all.names(expression)
  }
  extras <- Filter(is_there, extras)
  is_relabelled <- names(extras) %in% intersect(fit$recipe$by_table, traits_of(fit)$grouped_by)
  extras <- extras[!is_relabelled]
  require_row_by_row(fit$recipe, setdiff(names(extras), fit$recipe$weighted_by))
  Map(function(expression, name) {
    value <- as_input_errors(eval(expression, newdata, environment(fit$terms)))
    if (name %in% traits_of(fit)$grouped_by) like_labels(value, training[[name]]) else as_column(value)
  }, extras, names(extras))
}

# The variables of the rows that were fitted, before the formula's functions.
training_data <- function(fit) {
  if (is.null(fit$recipe)) {
    traits <- traits_of(fit)
    return(call_python("training_table", state = fit$state, names = I(union(traits$variables, traits$grouped_by))))
  }
  table <- fit$model[intersect(names(fit$model), fit$recipe$columns)]
  table[names(fit$recipe$sources)] <- fit$recipe$sources
  table
}

# A time or a duration means the same as in the fit only in the same class and units.
in_fitted_units <- function(fit, newdata, what = "newdata") {
  newdata <- as_table(newdata, what)
  if (is.environment(newdata)) newdata <- as.list(newdata)
  training <- training_data(fit)
  has_time <- function(table) names(table)[vapply(table, is_time, NA)]
  newdata <- with_dates(newdata, has_time(training))
  for (name in Reduce(intersect, list(c(has_time(training), has_time(newdata)), names(training), names(newdata)))) {
    newdata[[name]] <- like_time(newdata[[name]], training[[name]], name)
  }
  newdata
}

like_time <- function(column, fitted, name) {
  kind_of <- function(value) if (inherits(value, "difftime")) "duration" else if (is_time(value)) "instant" else "other"
  if (all(is.na(column))) {
    fitted[rep(NA_integer_, length(column))]
  } else if (is.numeric(column)) { # a bare number is in the fit's units
    `attributes<-`(as.double(column), attributes(unname(fitted[0])))
  } else if (kind_of(column) != kind_of(fitted)) {
    refuse("column ", quoted(name), " has the class ", class(column)[1], ", but had ", class(fitted)[1], " in the fit")
  } else if (inherits(fitted, "difftime")) {
    `units<-`(column, units(fitted))
  } else {
    like_instant(column, fitted)
  }
}

# A day is the one on the clock of the time's own zone.
like_instant <- function(column, fitted) {
  if (inherits(fitted, "Date")) {
    clock <- as.POSIXlt(column)
    return(as.Date(clock) + (clock$hour + (clock$min + clock$sec / 60) / 60) / 24)
  }
  zone <- attr(fitted, "tzone")[1] %||% ""
  .POSIXct(as.double(as.POSIXct(if (inherits(column, "Date")) format(column) else column, zone)), zone)
}

as_number <- function(column) if (is_labels(column) && !all(is.na(column))) column else as.double(column)

# As Python reads a column of the model: a logical is a factor, as it is for R, and a time is its number.
as_column <- function(column) {
  if (is.logical(column)) factor(column, c(FALSE, TRUE)) else if (is_time(column)) as.double(column) else c(column)
}

# Without this, R would take a column that newdata lacks from the workspace.
require_columns <- function(recipe, expression, newdata, remedy = NULL) {
  absent <- setdiff(intersect(all.vars(expression), recipe$columns), names(newdata))
  if (length(absent)) refuse("newdata has no column ", quoted(absent), remedy)
}

new_offsets <- function(recipe, newdata) {
  lapply(labelled(recipe$offsets), function(expression) {
    if (!any(all.vars(expression) %in% recipe$columns)) refuse("the model has an offset; pass `offset`")
    require_columns(recipe, expression, newdata, "; add it, or pass `offset`")
    require_row_by_row(recipe, label_of(expression))
    as_input_errors(as.double(eval(expression, newdata, environment(recipe$exog$terms))))
  })
}

# The factors that are `open` gain any new levels.
new_frame <- function(side, recipe, newdata, open = NULL) {
  require_columns(recipe, side$terms, newdata)
  frame <- as_input_errors(stats::model.frame(side$terms, newdata, na.action = stats::na.pass))
  require_row_by_row(recipe, names(frame))
  for (name in names(frame)) {
    levels <- side$levels[[name]]
    if (name %in% open) levels <- setdiff(c(levels, as.character(frame[[name]])), NA)
    frame[[name]] <- conform_column(frame[[name]], name, levels)
  }
  frame
}

require_row_by_row <- function(recipe, names) {
  if (length(found <- intersect(recipe$by_table, names))) {
    refuse(
      "a row's value of ", quoted(found), " depends on the other rows, so it cannot be computed for new ones; ",
      "use scale(), or make it a column of the data"
    )
  }
}

conform_column <- function(column, name, levels) {
  if (is.null(levels) && !is_labels(column)) {
    return(column)
  }
  labels <- as.character(column)
  if (length(unknown <- setdiff(labels, c(levels, NA)))) {
    call_python("refuse_new_labels", name = name, levels = if (length(levels)) I(levels), labels = I(unknown))
  }
  if (is.null(levels)) as.double(labels) else structure(match(labels, levels), levels = levels, class = "factor")
}
