# se.fit and re.form have the names that R's own methods use.
# nolint start: object_name_linter.

#' Predict and simulate
#'
#' Predictions average over every number of indices. A row of `newdata` that lacks a value gets `NA`, unless the fit
#' had `na.action = na.pass`.
#'
#' @param object,fit A fit.
#' @param newdata A data frame, whose columns are matched by name; by default the training rows.
#' @param type `"response"` for the mean response (or its quantile, or each class's probability), `"link"` for the
#'   linear predictor, `"index"` for the standardised indices or, after `Surv()`, `"survival"`, `"risk"` or `"rmst"`.
#'   There `"link"` is the log relative hazard, and `"response"` the mean survival time up to the last event.
#'   `"class"` gives the most probable class, as a factor.
#' @param interval `"confidence"` for the mean, `"prediction"` for a new observation.
#' @param level The probability of the intervals.
#' @param se.fit Whether to give the posterior standard deviation of the mean as well.
#' @param offset The new rows' offset, in place of the one that the fit's call computes from `newdata`.
#' @param weights The new rows' precisions or trials, evaluated in `newdata`; they matter only to new observations. By
#'   default they are computed as in the fit, if `newdata` has the columns.
#' @param mcse Whether to give the Monte Carlo error of the mean as well.
#' @param re.form The groups' effects: `"typical"` or `NA` sets them to 0, `"conditional"` or `NULL` takes each row's
#'   own, and `"marginal"` integrates them out. With `"auto"` the training rows have their own, as in [fitted()], and
#'   new rows are of a typical group.
#' @inheritParams effects.pacmim
#' @param nsim,draws How many draws to take.
#' @param seed A whole number. `NULL` draws one from R's generator.
#' @param ... Not used.
#' @return `predict()` gives what [predict.lm()] does: a vector, a matrix with the columns `fit`, `lwr` and `upr`, or a
#'   list of that, `se.fit` and `mcse`. `predict_draws()` gives the mean response as draws by rows. With classes,
#'   several responses or `times`, each gains a last dimension for them. `simulate()` gives a data frame of responses
#'   from the posterior predictive distribution, with a column for each draw.
#' @examples
#' fit <- pacmim(dist ~ speed, cars, method = "map", seed = 1)
#' predict(fit, data.frame(speed = c(10, 20)), interval = "prediction")
#' head(simulate(fit, 3))
#' @export
predict.pacmim <- function(object, newdata = NULL,
                           type = c("response", "index", "link", "survival", "risk", "rmst", "class"),
                           interval = c("none", "confidence", "prediction"), level = 0.95, se.fit = FALSE,
                           offset = NULL, weights = NULL, ..., mcse = FALSE, which = NULL, times = NULL,
                           re.form = "auto", given = NULL) {
  refuse_dots(...)
  interval <- choice(interval)
  type <- choice(type)
  is_point <- interval == "none" && !se.fit && !mcse
  require_intervals(type, is_point)
  if (type == "index") {
    return(index_values(object, newdata))
  }
  if (type == "class") {
    return(likeliest_class(object, stats::predict(object, newdata, offset = offset, re.form = re.form)))
  }
  arguments <- c(list(offset = offset), scale_of(type, which, times, groups_for(re.form, newdata), given))
  if (is_point) {
    return(by_row(ask_about(object, "predict", arguments, newdata, smooth = FALSE), object, newdata))
  }
  arguments$weights <- evaluate_in(substitute(weights), newdata, parent.frame()) %||%
    if (interval != "prediction" && !is.null(newdata)) 1
  if (is.null(arguments$weights)) require_own_weights(object, newdata)
  then <- list(summary_frame = list(alpha = alpha_of(level), mcse = mcse), reset_index = list(drop = TRUE))
  table <- ask_about(object, "get_prediction", arguments, newdata, then = then, smooth = FALSE)
  columns <- switch(interval,
    none = "mean",
    confidence = c(fit = "mean", lwr = "mean_ci_lower", upr = "mean_ci_upper"),
    prediction = c(fit = "mean", lwr = "obs_ci_lower", upr = "obs_ci_upper")
  )
  take <- function(columns) by_row(along_keys(table, columns), object, newdata)
  errors <- lapply(c(se.fit = "mean_se", mcse = "mcse")[c(se.fit, mcse)], take)
  if (length(errors)) c(list(fit = take(columns)), errors) else take(columns)
}

require_intervals <- function(type, is_point) {
  if (!is_point && type == "index") refuse("the indices have no intervals or standard errors")
  if (!is_point && type == "class") refuse("a class has no intervals or standard errors; its probability has")
}

groups_for <- function(re_form, newdata) {
  if (!identical(re_form, "auto")) re_form else if (is.null(newdata)) "conditional" else "typical"
}

# A new observation needs its weight, which the fit's call must be able to give.
require_own_weights <- function(fit, newdata) {
  if (!is.null(newdata)) require_row_by_row(fit$recipe, fit$recipe$weighted_by[["weights"]])
}

# Some columns of a table of predictions, with a last dimension for its key if it has one.
along_keys <- function(table, columns) {
  take <- function(rows) {
    if (length(columns) == 1) rows[[columns]] else as_matrix(stats::setNames(rows[columns], names(columns)))
  }
  if (names(table)[1] == "mean") {
    return(take(table))
  }
  keys <- do.call(paste, c(table[seq_len(match("mean", names(table)) - 1)], sep = ":"))
  parts <- lapply(split(table, factor(keys, unique(keys))), take)
  labels <- c(list(NULL), if (length(columns) > 1) list(names(columns)), list(names(parts)))
  array(unlist(parts), c(nrow(table) / length(parts), lengths(labels[-1])), labels)
}

#' @rdname predict.pacmim
#' @export
predict.hermite_index <- function(object, newdata = NULL, type = c("response", "index"), ...) {
  refuse_dots(...)
  if (choice(type) == "index") {
    return(index_values(object, newdata))
  }
  by_row(ask_at(object, "predict", new_rows(object, newdata)), object, newdata)
}

index_values <- function(fit, newdata) {
  values <- if (inherits(fit, "pacmim") && has_new_levels(fit, newdata)) {
    ask_about(fit, "transform", list(), newdata, smooth = FALSE)
  } else {
    ask_at(fit, "transform", new_rows(fit, newdata, exog_only = TRUE))
  }
  values <- by_row(values, fit, newdata)
  colnames(values) <- sprintf("index%d", seq_len(ncol(values)))
  values
}

ask_at <- function(fit, member, rows, ...) do.call(ask, c(list(fit, member), rows, list(...)))

evaluate_in <- function(expression, newdata, caller) {
  as_input_errors(eval(expression, if (is.list(newdata)) newdata, caller))
}

#' @rdname predict.pacmim
#' @importFrom stats simulate
#' @export
simulate.pacmim <- function(object, nsim = 1, seed = NULL, newdata = NULL, offset = NULL, weights = NULL, ...) {
  refuse_dots(...)
  seed <- seed_of(seed)
  weights <- evaluate_in(substitute(weights), newdata, parent.frame())
  if (is.null(weights)) require_own_weights(object, newdata)
  arguments <- list(offset = offset, weights = weights, draws = nsim, rng = seed)
  traits <- traits_of(object)
  draws <- ask_about(object, "simulate", arguments, newdata, smooth = FALSE)
  columns <- lapply(seq_len(nsim), function(draw) {
    values <- if (is.matrix(draws)) draws[draw, ] else matrix(draws[draw, , ], ncol(draws))
    if (is.matrix(values)) colnames(values) <- traits$outcomes
    values <- by_row(values, object, newdata)
    if (traits$is_categorical) factor(values, seq_along(traits$classes) - 1, traits$classes) else values
  })
  labels <- rownames(as.matrix(columns[[1]])) %||% .set_row_names(NROW(columns[[1]]))
  columns <- lapply(columns, function(values) if (is.matrix(values)) values else unname(values))
  structure(columns, names = paste0("sim_", seq_len(nsim)), row.names = labels, class = "data.frame", seed = seed)
}

#' @rdname predict.pacmim
#' @export
predict_draws <- function(fit, newdata = NULL, draws = 100, seed = NULL, offset = NULL, type = "response", which = NULL,
                          times = NULL, re.form = "auto", given = NULL) {
  scale <- scale_of(type, which, times, groups_for(re.form, newdata), given)
  arguments <- c(list(offset = offset, draws = draws, rng = seed_of(seed)), scale)
  values <- ask_about(fit, "predict_draws", arguments, newdata, smooth = FALSE)
  if (!is.matrix(values)) {
    dimnames(values) <- list(NULL, NULL, axis_labels(fit, dim(values)[3], times))
  }
  swap <- function(values) aperm(values, c(2, 1, 3)[seq_along(dim(values))])
  swap(by_row(swap(values), fit, newdata))
}

# nolint end
