# From a model frame to the design matrices that Python takes.

# `data` is for Python's from_ready(); `recipe` is what R keeps in order to encode new rows.
build_design <- function(model, family = NULL, keep = NULL, may_pool = FALSE) {
  frame <- model$frame
  alone <- lone_variables(model)
  optional <- if (may_pool) setdiff(alone, if (!is.null(keep)) as_variables(names_in(keep, "keep"), alone))
  sides <- lapply(model$sides, learn_side, model, alone, optional)
  response <- read_response(frame, family)
  extras <- utils::modifyList(model$extras, as.list(response$extras))
  named <- Map(label_of, extras, names(extras))
  if (length(response$extras)) named$weights <- "successes + failures"
  groups <- learn_groups(model, named$groups)
  offset <- learn_offset(model)
  data <- c(response$data, groups$data, design_columns(frame), list(
    exog = sides$exog$ready, linear = sides$linear$ready, offset = offset$ready, response = names(frame)[1],
    formula = model$description, dropped = length(attr(frame, "na.action")), dropped_by = as_mapping(model$dropped_by),
    named = as_mapping(c(named, offset$named, response$named)), missing = if (model$imputes) "impute" else "raise",
    keep = kept_variables(keep, sides)
  ))
  learned <- lapply(c(stats::setNames(extras, named), groups$extras), model$learned)
  parts <- c(unname(sides), list(offset, groups))
  recipe <- c(lapply(sides, `[[`, "recipe"), list(
    response = attr(attr(frame, "terms"), "predvars")[[2]], offsets = model$offsets, columns = names(model$columns),
    extras = learned, slopes = names(groups$data$slopes), imputes = model$imputes,
    weighted_by = named[intersect(names(named), weight_kinds)],
    sources = model$columns[setdiff(names(model$columns), names(frame))],
    by_table = table_dependent(model, c(learned, labelled(model$offsets))),
    tangled = tangled_variables(do.call(c, lapply(parts, `[[`, "links"))),
    limits = do.call(c, lapply(parts, `[[`, "limits"))
  ))
  list(data = data, recipe = recipe)
}

kept_variables <- function(keep, sides) {
  known <- unlist(lapply(sides, function(side) c(side$ready$columns, lapply(side$ready$values, `[[`, "name"))))
  if (!is.null(keep)) I(as_variables(names_in(keep, "keep"), known))
}

is_labels <- function(column) is.factor(column) || is.character(column) || is.logical(column)

# Where each of these terms' variables stands in the frame.
positions_in <- function(frame, terms) {
  match(vapply(variables_of(terms), deparse1, ""), vapply(variables_of(attr(frame, "terms")), deparse1, ""))
}

# The predictors that are in one term, and have no other part in the model. Only these can be pooled.
lone_variables <- function(model) {
  labels <- lapply(attr(model$sides$exog, "term.labels"), str2lang)
  others <- c(labels, model$sides$linear[[2]], model$offsets, model$bars, model$extras$groups)
  uses <- unlist(lapply(others, all.vars))
  shared <- uses[duplicated(uses)]
  names(labelled(Filter(function(label) !any(all.vars(label) %in% shared), labels)))
}

learn_side <- function(terms, model, alone, optional) {
  positions <- positions_in(model$frame, terms)
  attr(terms, "predvars") <- attr(attr(model$frame, "terms"), "predvars")[c(1, positions + 1)]
  frame <- model$frame[positions]
  factors <- vapply(frame, is_labels, NA)
  pooled <- unlist(check_labels(frame[factors], alone, optional))
  recipe <- list(terms = terms, levels = lapply(frame[factors], function(column) levels(as.factor(column))))
  recipe$pooled <- pooled
  for (name in names(which(factors))) {
    if (!is.factor(frame[[name]])) frame[[name]] <- factor(frame[[name]], recipe$levels[[name]])
  }
  check_widths(terms, with_codes(recipe, frame))
  matrix <- design_matrix(recipe, frame)
  recipe$contrasts <- attr(matrix, "contrasts")

  labels <- term_labels(terms)
  links <- lapply(seq_along(labels), link_term, terms, frame, model$columns, matrix)
  values <- as_mapping(lapply(stats::setNames(links, labels), `[[`, "variable"))
  lone <- stats::setNames(as.list(frame), names(labelled(variables_of(terms))))
  list(
    recipe = recipe,
    links = links,
    limits = limits_of(values),
    ready = list(
      matrix = matrix, columns = I(make.unique(as.character(colnames(matrix)))),
      terms = I(labels[attr(matrix, "assign")]), factors = I(labels[vapply(links, `[[`, NA, "is_factor")]),
      pooled = as.list(pooled), values = values,
      dates = date_clocks(lone[setdiff(intersect(names(lone), labels), names(values))])
    )
  )
}

# The range of each number of which some term is a function.
limits_of <- function(values) {
  numeric <- Filter(function(variable) !is.factor(variable$values), values)
  stats::setNames(lapply(numeric, function(each) range(each$values, na.rm = TRUE)), vapply(numeric, `[[`, "", "name"))
}

# A side whose columns sum to the offset, so that moving `time` moves offset(log(time)).
learn_offset <- function(model) {
  if (!length(model$offsets)) {
    return(NULL)
  }
  frame <- model$frame
  offsets <- labelled(model$offsets)
  columns <- lapply(offsets, function(offset) {
    if (is.language(offset)) try(eval(offset, model$columns, environment(model$formula)), TRUE)
  })
  total <- as.double(frame[["(offset)"]])
  named <- list(offset = label_of(sum_of(model$offsets)))
  is_by_row <- all(vapply(columns, is.numeric, NA) & lengths(columns) == nrow(frame)) && !anyDuplicated(names(offsets))
  if (!is_by_row || !isTRUE(all.equal(as.double(Reduce(`+`, columns)), total))) {
    return(list(ready = I(total), named = named, links = lapply(offsets, unmoved, model$columns)))
  }
  links <- lapply(offsets, link_expression, model$columns)
  values <- as_mapping(lapply(links, `[[`, "variable"))
  labels <- I(names(offsets))
  matrix <- matrix(as.double(unlist(columns)), nrow(frame))
  list(
    ready = list(matrix = matrix, columns = labels, terms = labels, factors = list(), values = values),
    named = named, links = unname(links), limits = limits_of(values)
  )
}

# Gives the names of those that Python pools.
check_labels <- function(columns, alone, optional) {
  Map(check_spelling, columns, names(columns))
  if (length(columns)) {
    columns <- `row.names<-`(columns, NULL)
    call_python("check_labels", columns = columns, alone = as.list(alone), optional = as.list(optional))
  }
}

# A pooled factor is one column of codes.
with_codes <- function(side, frame) {
  for (name in side$pooled) frame[[name]] <- as.integer(frame[[name]]) - 1
  frame
}

# In a term, a factor has its contrasts where `factors` says 1, and a column for each level where it says 2.
check_widths <- function(terms, frame) {
  if (all(attr(terms, "order") == 1)) {
    return()
  }
  levels <- vapply(frame, nlevels, 0)
  contrasts <- vapply(frame, function(column) ncol(attr(column, "contrasts")) %||% max(nlevels(column) - 1, 1), 0)
  codes <- attr(terms, "factors")
  counts <- (codes == 0) + (codes == 1) * contrasts + (codes == 2) * levels
  counts[levels == 0, ] <- (vapply(frame, NCOL, 0)^(codes > 0))[levels == 0, ]
  call_python("check_widths",
    terms = I(term_labels(terms)), widths = I(unname(apply(counts, 2, prod))),
    are_factors = I(unname(colSums(codes * levels) > 0)), rows = nrow(frame)
  )
}

check_spelling <- function(column, name) {
  labels <- stats::na.omit(as.character(unique(column)))
  if (!all(validEnc(labels))) refuse("column ", quoted(name), " is in another encoding; read with fileEncoding =")
  if (!all(nzchar(tidy <- gsub("\\s+", " ", trimws(labels)))) || anyDuplicated(tidy)) {
    refuse(
      "column ", quoted(name), " has blank cells, or levels that differ only in spaces; ",
      "read the file with na.strings = c(\"NA\", \"\") and strip.white = TRUE"
    )
  }
}

design_matrix <- function(side, frame) {
  constant <- names(which(lengths(side$levels) == 1)) # model.matrix() has no contrasts for one level
  for (name in constant) attr(frame[[name]], "contrasts") <- matrix(1, dimnames = list(NULL, ""))
  contrasts <- side$contrasts[setdiff(names(side$contrasts), constant)]
  frame <- structure(with_codes(side, frame), terms = side$terms)
  full <- as_input_errors(stats::model.matrix(side$terms, frame, if (length(contrasts)) contrasts))
  structure(
    full[, -1, drop = FALSE],
    dimnames = list(NULL, plain_name(colnames(full)[-1], all.vars(side$terms))),
    assign = attr(full, "assign")[-1], contrasts = attr(full, "contrasts")
  )
}

# How term `k` follows from the user's variables, so that effects can move them. `follows` is FALSE if it cannot.
link_term <- function(k, terms, frame, columns, matrix) {
  members <- which(attr(terms, "factors")[, k] > 0)
  expressions <- attr(terms, "variables")[members + 1]
  is_factor <- any(vapply(.subset(frame, members), is.factor, NA))
  if (!is_factor && length(members) == 1 && is.name(expressions[[1]])) {
    return(list(uses = as.character(expressions[[1]]), follows = TRUE, is_factor = FALSE))
  }
  link <- unmoved(as.call(c(quote(list), as.list(expressions))), columns)
  if (length(members) > 1) {
    parts <- strsplit(colnames(matrix)[attr(matrix, "assign") == k], ":", fixed = TRUE)
    if (all(unlist(parts) %in% colnames(matrix))) link <- list(follows = TRUE)
  } else if (is_factor) {
    link$variable <- list(name = label_of(expressions[[1]]), values = frame[[members]])
    link$follows <- is.name(expressions[[1]])
  } else {
    link <- link_expression(expressions[[1]], columns)
  }
  c(link, is_factor = is_factor)
}

unmoved <- function(expression, columns) list(uses = intersect(all.vars(expression), names(columns)), follows = FALSE)

link_expression <- function(expression, columns) {
  link <- unmoved(expression, columns)
  source <- if (length(link$uses) == 1) columns[[link$uses]]
  is_number <- (is.numeric(source) || is_time(source)) && is.null(dim(source)) && !any(is.infinite(source))
  link$follows <- is.name(expression) || is_number
  if (is.call(expression) && is_number) link$variable <- list(name = link$uses, values = as.double(source))
  link
}

is_time <- function(column) inherits(column, c("Date", "POSIXt", "difftime"))

# The variables that are in several terms, of which one cannot move with them.
tangled_variables <- function(links) {
  uses <- unlist(lapply(links, `[[`, "uses"))
  intersect(uses[duplicated(uses)], unlist(lapply(Filter(function(link) !link$follows, links), `[[`, "uses")))
}

# The variables and `others`, such as I(x - mean(x)), whose value in one row depends on the other rows.
table_dependent <- function(model, others) {
  frame <- model$frame
  columns <- model$columns
  at <- function(expression, rows) {
    used <- columns[intersect(all.vars(expression), names(columns))]
    try(suppressWarnings(eval(expression, lapply(used, take_rows, rows), environment(model$formula))), TRUE)
  }
  depends <- function(expression, whole = at(expression, seq_len(nrow(frame)))) {
    if (inherits(whole, "Surv") && is.call(expression)) { # one row cannot show that its status is coded 1 and 2
      return(any(vapply(as.list(expression)[-1], depends, NA)))
    }
    differs <- function(row) {
      alone <- at(expression, row)
      !inherits(alone, "try-error") && !isTRUE(all.equal(as.vector(alone), as.vector(take_rows(whole, row))))
    }
    is.call(expression) && any(vapply(round(seq(1, nrow(frame), length.out = 5)), differs, NA))
  }
  expressions <- as.list(attr(attr(frame, "terms"), "predvars"))[-1]
  variables <- Map(function(whole, expression) depends(expression, whole), frame[seq_along(expressions)], expressions)
  names(Filter(isTRUE, c(variables, lapply(others, depends))))
}
