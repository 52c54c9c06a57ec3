# The response, its weights and its family.

# One of R's family objects brings its link.
family_of <- function(family, link = NULL) {
  if (is.function(family)) {
    family <- as_input_errors(family())
    family$link <- link %||% family$link
  }
  if (!inherits(family, "family")) {
    return(list(family = family, link = link))
  }
  if (!identical(link %||% family$link, family$link)) {
    refuse("link is ", deparse1(link), ", but the family has the ", family$link, " link")
  }
  list(family = call_python("family", name = family$family, link = family$link), link = family$link)
}

# `data` is for Python. `extras` has what gives the trials of successes and failures.
read_response <- function(frame, family) {
  y <- frame[[1]]
  expression <- attr(attr(frame, "terms"), "variables")[[2]]
  data <- lapply(stats::setNames(nm = weight_kinds), function(kind) {
    weights <- frame[[sprintf("(%s)", kind)]]
    if (!is.numeric(weights %||% 1)) refuse(kind, " must be numbers")
    drop_dim(weights)
  })
  if (inherits(y, "Surv")) {
    return(list(data = c(data, lapply(surv_columns(y), I)), named = named_start(frame, expression)))
  }
  if (NCOL(y) == 1) {
    if (is_labels(y)) check_spelling(y, names(frame)[1])
    return(list(data = c(data, list(y = I(drop_dim(y))))))
  }
  if (!call_python("counts_trials", family = family)) {
    return(list(data = c(data, list(y = several_responses(y, expression)))))
  }
  if (!are_successes_and_failures(y) || !is.null(data$weights)) {
    refuse("the response ", quoted(names(frame)[1]), " must be one column, or successes and failures with no weights")
  }
  data[c("y", "weights")] <- list(I(y[, 1] / rowSums(y)), I(rowSums(y)))
  list(data = data, extras = list(weights = call("rowSums", expression)))
}

named_start <- function(frame, expression) {
  if (ncol(frame[[1]]) == 3) {
    if (!is.null(frame[["(entry)"]])) refuse("Surv() has a start, so entry cannot be passed as well")
    list(entry = if (is.call(expression)) label_of(expression[[2]]) else "start")
  }
}

are_successes_and_failures <- function(y) NCOL(y) == 2 && is.numeric(y) && isTRUE(all(y >= 0))

several_responses <- function(y, expression) {
  parts <- if (is.call(expression) && length(expression) == ncol(y) + 1) names(labelled(as.list(expression)[-1]))
  labels <- colnames(y) %||% character(ncol(y))
  otherwise <- parts %||% paste0(label_of(expression), seq_len(ncol(y)))
  stats::setNames(as.data.frame(unname(y)), ifelse(nzchar(labels), labels, otherwise))
}
