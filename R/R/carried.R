# What each row carries besides its response, predictors and weights: the fields of Python's Design.

design_fields <- c("entry", "strata", "cluster", "sample_strata", "time", "series")
design_terms <- c("strata", "cluster") # those that a term such as strata(x) gives too

# The expressions given to a function, for those of `names` that are its arguments.
unevaluated <- function(names, frame) {
  names <- intersect(names, ls(frame))
  lapply(stats::setNames(nm = names), function(name) do.call(substitute, list(as.name(name), frame)))
}

# The name of the function that a term calls, or "" if that is the user's own.
special_name <- function(term, scope) {
  if (!is.call(term)) {
    return("")
  }
  name <- deparse1(term[[1]])
  home <- environment(get0(name, scope, mode = "function", ifnotfound = sum)) %||% .BaseNamespaceEnv
  if (isNamespace(home)) sub(".*::", "", name) else ""
}

# A formula's right side with 1 in place of each such term, and by field the arguments of those terms.
split_design_terms <- function(right, scope) {
  found <- list()
  without <- function(term) {
    if (!any(design_terms %in% all.names(term))) {
      return(term)
    }
    if ((name <- special_name(term, scope)) %in% design_terms) {
      arguments <- as.list(term)[-1]
      if (!length(arguments) || !is.null(names(arguments))) refuse(quoted(deparse1(term)), " must name only columns")
      found[[name]] <<- c(found[[name]], arguments)
      return(1)
    }
    added <- if (is_call_of(term, "+")) seq_along(term)[-1] else if (is_call_of(term, "-") && length(term) == 3) 2
    for (k in added) term[[k]] <- without(term[[k]])
    term
  }
  rest <- without(right)
  list(rest = rest, found = found)
}

with_design_terms <- function(extras, found, data, scope) {
  for (name in names(found)) {
    if (!is.null(extras[[name]])) refuse("the formula gives ", name, " already, so it cannot be passed as well")
    columns <- found[[name]]
    combined <- if (length(columns) == 1) columns[[1]] else as.call(c(quote(interaction), columns, sep = ":"))
    extras[[name]] <- list(expression = combined, value = eval(combined, data, scope))
  }
  extras
}

# For Python, which checks them.
design_columns <- function(frame) {
  columns <- lapply(stats::setNames(nm = design_fields), function(name) frame[[sprintf("(%s)", name)]])
  lapply(Filter(Negate(is.null), columns), function(column) {
    I(drop_dim(if (is.logical(column)) as_column(column) else on_own_clock(column)))
  })
}
