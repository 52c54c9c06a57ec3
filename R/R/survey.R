# A design from the survey package, as a table and the arguments that name its columns.

# `mentioned` has the variables that the call names, which stay in the table even if the design uses them.
read_survey <- function(design, data, extras, mentioned) {
  if (!inherits(design, "survey.design2") || !is.data.frame(design$variables)) {
    refuse("design must come from svydesign() with its data; a ", class(design)[1], " is not available")
  }
  given <- c(list(data = data), extras[c("sample_weights", "freq_weights", "cluster", "sample_strata")])
  if (length(clashes <- names(Filter(Negate(is.null), given)))) {
    refuse("design gives the rows, their weights, clusters and strata, so ", clashes[1], " cannot be passed as well")
  }
  unused <- c("finite population correction"[!is.null(design$fpc$popsize)], "calibration"[!is.null(design$postStrata)])
  if (length(unused)) {
    caution("intervals leave out the design's ", paste(unused, collapse = " and "), ", so they may be too wide")
  }
  table <- design$variables
  parts <- list(
    sample_weights = stats::setNames(list(unname(1 / design$prob)), names(design$allprob)[1] %||% "weights"),
    cluster = if (anyDuplicated(design$cluster[[1]])) design$cluster[1],
    sample_strata = if (isTRUE(design$has.strata)) design$strata[1]
  )
  own <- c(unlist(lapply(parts, names)), names(design$cluster)[-1], colnames(design$fpc$popsize))
  table[setdiff(intersect(c(own, formula_variables(design$call)), names(table)), mentioned)] <- NULL
  for (argument in names(Filter(Negate(is.null), parts))) {
    name <- utils::tail(make.unique(c(names(table), names(parts[[argument]]))), 1)
    table[[name]] <- parts[[argument]][[1]]
    extras[[argument]] <- as.name(name)
  }
  list(data = table, extras = extras)
}

# Those of the formulas among a call's arguments.
formula_variables <- function(call) {
  unlist(lapply(Filter(function(argument) is_call_of(argument, "~"), as.list(call)[-1]), all.vars))
}
