# From a model frame to the design matrices that Python takes, and the same for new rows.

# `data` is for Python's from_ready(); `recipe` is what R keeps in order to encode new rows.
build_design <- function(model) {
  frame <- model$frame
  sides <- lapply(model$sides, learn_side, model)
  response <- read_response(frame[[1]], names(frame)[1], frame[["(weights)"]])
  data <- list(
    y = I(response$y), exog = sides$exog$ready, linear = sides$linear$ready, weights = response$weights,
    offset = drop_dim(frame[["(offset)"]]), groups = frame[["(groups)"]], response = names(frame)[1],
    formula = model$description, dropped = length(attr(frame, "na.action")), named = model$named
  )
  recipe <- lapply(sides, `[[`, "recipe")
  recipe$response <- attr(attr(frame, "terms"), "predvars")[[2]]
  recipe$offsets <- model$offsets
  recipe$columns <- names(model$columns)
  recipe$by_table <- table_dependent(frame, model$columns)
  recipe$tangled <- tangled_variables(do.call(c, lapply(unname(sides), `[[`, "links")))
  recipe$limits <- do.call(c, lapply(unname(sides), `[[`, "limits"))
  list(data = data, recipe = recipe)
}

read_response <- function(y, name, weights) {
  if (!is.numeric(weights %||% 1)) refuse("weights must be numbers")
  weights <- drop_dim(weights)
  if (NCOL(y) == 1) {
    return(list(y = drop_dim(y), weights = weights))
  }
  if (NCOL(y) != 2 || !is.numeric(y) || !is.null(weights) || !isTRUE(all(y >= 0 & rowSums(y) > 0))) {
    refuse("the response ", quoted(name), " must be one column, or successes and failures with no weights")
  }
  list(y = y[, 1] / rowSums(y), weights = rowSums(y))
}

plain_name <- function(labels) gsub("`", "", labels, fixed = TRUE)

is_labels <- function(column) is.factor(column) || is.character(column) || is.logical(column)

# Where each of these terms' variables stands in the frame.
positions_in <- function(frame, terms) {
  match(vapply(variables_of(terms), deparse1, ""), vapply(variables_of(attr(frame, "terms")), deparse1, ""))
}

learn_side <- function(terms, model) {
  positions <- positions_in(model$frame, terms)
  attr(terms, "predvars") <- attr(attr(model$frame, "terms"), "predvars")[c(1, positions + 1)]
  frame <- model$frame[positions]
  factors <- vapply(frame, is_labels, NA)
  check_labels(frame[factors])
  recipe <- list(terms = terms, levels = lapply(frame[factors], function(column) levels(as.factor(column))))
  for (name in names(which(factors))) {
    if (!is.factor(frame[[name]])) frame[[name]] <- factor(frame[[name]], recipe$levels[[name]])
  }
  matrix <- design_matrix(recipe, frame)
  recipe$contrasts <- attr(matrix, "contrasts")

  labels <- plain_name(attr(terms, "term.labels"))
  links <- lapply(seq_along(labels), link_term, terms, frame, model$columns, matrix)
  values <- as_mapping(lapply(stats::setNames(links, labels), `[[`, "variable"))
  numeric <- Filter(function(variable) !is.factor(variable$values), values)
  list(
    recipe = recipe,
    links = links,
    limits = stats::setNames(lapply(numeric, function(each) range(each$values)), vapply(numeric, `[[`, "", "name")),
    ready = list(
      matrix = matrix, columns = I(make.unique(colnames(matrix))), terms = I(labels[attr(matrix, "assign")]),
      factors = I(labels[vapply(links, `[[`, NA, "is_factor")]), values = values
    )
  )
}

check_labels <- function(columns) {
  for (name in names(columns)) {
    labels <- stats::na.omit(as.character(unique(columns[[name]])))
    if (!all(validEnc(labels))) refuse("column ", quoted(name), " is in another encoding; read with fileEncoding =")
    if (!all(nzchar(tidy <- gsub("\\s+", " ", trimws(labels)))) || anyDuplicated(tidy)) {
      refuse(
        "column ", quoted(name), " has blank cells, or levels that differ only in spaces; ",
        "read the file with na.strings = c(\"NA\", \"\") and strip.white = TRUE"
      )
    }
  }
  if (length(columns)) call_python("check_labels", columns = `row.names<-`(columns, NULL))
}

design_matrix <- function(side, frame) {
  constant <- names(which(lengths(side$levels) == 1)) # model.matrix() has no contrasts for one level
  for (name in constant) attr(frame[[name]], "contrasts") <- matrix(1, dimnames = list(NULL, ""))
  contrasts <- side$contrasts[setdiff(names(side$contrasts), constant)]
  full <- stats::model.matrix(side$terms, structure(frame, terms = side$terms), if (length(contrasts)) contrasts)
  structure(
    full[, -1, drop = FALSE],
    dimnames = list(NULL, plain_name(colnames(full)[-1])),
    assign = attr(full, "assign")[-1], contrasts = attr(full, "contrasts")
  )
}

# How term `k` follows from the user's variables, so that effects can move them. `follows` is FALSE if it cannot.
link_term <- function(k, terms, frame, columns, matrix) {
  members <- which(attr(terms, "factors")[, k] > 0)
  expressions <- attr(terms, "variables")[members + 1]
  uses <- intersect(unlist(lapply(expressions, all.vars)), names(columns))
  link <- list(uses = uses, is_factor = any(vapply(frame[members], is.factor, NA)), follows = TRUE)
  source <- if (length(uses) == 1) columns[[uses]]
  if (length(members) > 1) {
    parts <- strsplit(colnames(matrix)[attr(matrix, "assign") == k], ":", fixed = TRUE)
    link$follows <- all(unlist(parts) %in% colnames(matrix))
    link$uses <- if (!link$follows) uses
  } else if (link$is_factor) {
    link$variable <- list(name = plain_name(names(frame)[members]), values = frame[[members]])
    link$follows <- is.name(expressions[[1]])
  } else if (!is.name(expressions[[1]])) {
    link$follows <- is.numeric(source) && is.null(dim(source)) && all(is.finite(source))
    if (link$follows) link$variable <- list(name = uses, values = as.double(source))
  }
  link
}

# The variables that are in several terms, of which one cannot move with them.
tangled_variables <- function(links) {
  uses <- unlist(lapply(links, `[[`, "uses"))
  intersect(uses[duplicated(uses)], unlist(lapply(Filter(function(link) !link$follows, links), `[[`, "uses")))
}

# The variables, such as I(x - mean(x)), whose value in one row depends on the other rows.
table_dependent <- function(frame, columns) {
  terms <- attr(frame, "terms")
  expressions <- as.list(attr(terms, "predvars"))[-1]
  depends <- function(j, row) {
    used <- columns[intersect(all.vars(expressions[[j]]), names(columns))]
    alone <- try(suppressWarnings(eval(expressions[[j]], lapply(used, take_rows, row), environment(terms))), TRUE)
    !inherits(alone, "try-error") && !isTRUE(all.equal(as.vector(alone), as.vector(take_rows(frame[[j]], row))))
  }
  rows <- round(seq(1, nrow(frame), length.out = 5))
  names(frame)[Filter(function(j) any(vapply(rows, depends, NA, j = j)), which(vapply(expressions, is.call, NA)))]
}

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
  newdata <- as_table(newdata, "newdata")
  rows <- list(new = encode_side(recipe$exog, recipe, newdata))
  if (!exog_only) {
    rows$linear <- if (!is.null(recipe$linear)) encode_side(recipe$linear, recipe, newdata)
    rows$offset <- offset %||% new_offset(recipe, newdata)
  }
  rows
}

# Without this, R would take a column that newdata lacks from the workspace.
require_columns <- function(recipe, expression, newdata, remedy = NULL) {
  absent <- setdiff(intersect(all.vars(expression), recipe$columns), names(newdata))
  if (length(absent)) refuse("newdata has no column ", quoted(absent), remedy)
}

new_offset <- function(recipe, newdata) {
  for (expression in recipe$offsets) {
    if (!any(all.vars(expression) %in% recipe$columns)) refuse("the model has an offset; pass `offset`")
    require_columns(recipe, expression, newdata, "; add it, or pass `offset`")
  }
  as_input_errors(drop_dim(total_offset(recipe$offsets, newdata, environment(recipe$exog$terms))))
}

encode_side <- function(side, recipe, newdata) {
  require_columns(recipe, side$terms, newdata)
  frame <- as_input_errors(stats::model.frame(side$terms, newdata, na.action = stats::na.pass))
  require_row_by_row(recipe, names(frame))
  for (name in names(frame)) frame[[name]] <- conform_column(frame[[name]], name, side$levels[[name]])
  as_input_errors(design_matrix(side, frame))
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
  if (is.null(levels)) {
    if (!is_labels(column)) {
      return(column)
    }
    if (!all(is.na(column))) refuse("column ", quoted(name), " must hold numbers, as it did in the fit")
    return(rep(NA_real_, length(column)))
  }
  labels <- as.character(column)
  if (length(unknown <- setdiff(labels, c(levels, NA)))) {
    refuse(
      "column ", quoted(name), " has the level ", quoted(unknown), ", which the fit did not meet; it knows ",
      quoted(levels, 10)
    )
  }
  structure(match(labels, levels), levels = levels, class = "factor")
}
