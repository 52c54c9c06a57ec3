# Which rows are fitted.

# `apply` is the na.action for model.frame(), and `costs()` then says how many rows each column cost. Rows of weight 0
# go too. With na.pass, Python fills the gaps in predictors, but not in the `fixed` variables or the other arguments.
row_filter <- function(na_action, family, extra_labels, fixed) {
  na_action <- match.fun(na_action %||% identity)
  imputes <- identical(na_action, stats::na.pass)
  arguments <- c(weight_kinds, "offset", "groups", design_fields)
  costs <- NULL
  apply <- function(frame) {
    labels <- stats::setNames(nm = names(frame))
    labels[sprintf("(%s)", names(extra_labels))] <- as.character(extra_labels)
    counted <- names(frame)
    if (imputes) counted <- intersect(counted, c(counted[1], names(labelled(fixed)), sprintf("(%s)", arguments)))
    gaps <- vapply(Filter(anyNA, as.list(frame)[counted]), function(column) sum(!stats::complete.cases(column)), 0)
    names(gaps) <- labels[names(gaps)]
    kept <- if (!length(gaps)) {
      frame
    } else if (imputes) {
      without_rows(frame, !stats::complete.cases(frame[counted]))
    } else {
      withCallingHandlers(na_action(frame), error = function(error) {
        refuse("column ", quoted(names(gaps)), " has missing values")
      })
    }
    if (!nrow(kept)) {
      cause <- if (length(gaps)) paste("; column", quoted(names(which.max(gaps))), "is missing in", max(gaps))
      refuse("there are no complete rows", cause)
    }
    zeros <- c(weightless(kept, family), Filter(any, as.list(kept)[names(kept) == "(unreached)"]))
    labels["(unreached)"] <- "lack of a past"
    costs <<- c(sort(gaps, TRUE), stats::setNames(vapply(zeros, sum, 0), labels[names(zeros)]))
    without_rows(kept, Reduce(`|`, zeros, FALSE), if (identical(na_action, stats::na.exclude)) "exclude" else "omit")
  }
  list(apply = apply, imputes = imputes, costs = function() costs)
}

# For each kind of weight that is 0 somewhere, where it is.
weightless <- function(frame, family) {
  weights <- as.list(frame)[intersect(sprintf("(%s)", weight_kinds), names(frame))]
  is_pair <- NCOL(frame[[1]]) == 2 && is.numeric(frame[[1]]) && !inherits(frame[[1]], "Surv")
  if (is_pair && call_python("counts_trials", family = family)) weights[[names(frame)[1]]] <- rowSums(abs(frame[[1]]))
  Filter(any, lapply(weights, `%in%`, 0))
}

# As na.omit() does, it records the positions of the rows that went, among all that there were.
without_rows <- function(frame, goes, class = "omit") {
  if (!any(goes)) {
    return(frame)
  }
  before <- unclass(attr(frame, "na.action"))
  positions <- stats::setNames(setdiff(seq_len(nrow(frame) + length(before)), before), row.names(frame))
  structure(frame[!goes, , drop = FALSE], na.action = structure(sort(c(before, positions[goes])), class = class))
}

# The units that an incomplete row stands for each have their own missing values.
with_gaps_counted_singly <- function(frame) {
  counts <- frame[["(freq_weights)"]]
  is_split <- !stats::complete.cases(frame)
  if (!is.numeric(counts) || !any(is_split) || any(counts %% 1 != 0 | counts < 1)) {
    return(frame)
  }
  frame[["(freq_weights)"]][is_split] <- 1
  frame[rep(seq_along(counts), ifelse(is_split, counts, 1)), , drop = FALSE]
}

tell_of_gaps <- function(model) {
  costs <- model$dropped_by
  predictors <- if (length(costs)) names(labelled(unlist(lapply(unname(model$sides), variables_of))))
  if (!model$imputes && length(attr(model$frame, "na.action")) && any(names(costs) %in% predictors)) {
    shown <- utils::head(paste(sQuote(names(costs), q = FALSE), "in", costs), 5)
    message(
      "Rows were dropped for missing values, ", length(attr(model$frame, "na.action")), " in all: ", toString(shown),
      ". na.action = na.pass keeps the rows that have a response."
    )
  }
}
