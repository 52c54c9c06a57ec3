#' Predict and simulate
#'
#' Predictions average over every number of indices, and are for a typical group. A row of `newdata` that lacks a
#' value gets `NA`.
#'
#' @param object,fit A fit.
#' @param newdata A data frame, whose columns are matched by name; by default the training rows.
#' @param type `"response"` for the mean response (or its quantile), `"index"` for the standardised indices.
#' @param interval `"confidence"` for the mean, `"prediction"` for a new observation.
#' @param level The probability of the intervals.
#' @param se.fit Whether to give the posterior standard deviation of the mean as well.
#' @param offset The new rows' offset, in place of the one that the fit's call computes from `newdata`.
#' @param weights The new rows' precisions or trials, evaluated in `newdata`; they matter only to new observations.
#' @param mcse Whether to give the Monte Carlo error of the mean as well.
#' @param nsim,draws How many draws to take.
#' @param seed A whole number. `NULL` draws one from R's generator.
#' @param ... Not used.
#' @return `predict()` gives what [predict.lm()] does: a vector, a matrix with the columns `fit`, `lwr` and `upr`, or a
#'   list of that, `se.fit` and `mcse`. `simulate()` gives a data frame of responses from the posterior predictive
#'   distribution, with a column for each draw. `predict_draws()` gives the mean response as draws by rows.
#' @examples
#' fit <- pacmim(dist ~ speed, cars, method = "map", seed = 1)
#' predict(fit, data.frame(speed = c(10, 20)), interval = "prediction")
#' head(simulate(fit, 3))
#' @export
predict.pacmim <- function(object, newdata = NULL, type = c("response", "index"),
                           interval = c("none", "confidence", "prediction"), level = 0.95,
                           se.fit = FALSE, # nolint: object_name_linter.
                           offset = NULL, weights = NULL, ..., mcse = FALSE) {
  refuse_dots(...)
  interval <- choice(interval)
  type <- choice(type)
  if (interval == "none" && !se.fit && !mcse) {
    return(point_prediction(object, newdata, type, offset))
  }
  if (type == "index") refuse("intervals and standard errors are for type = \"response\"")
  rows <- new_rows(object, newdata, offset)
  table <- ask_at(object, "get_prediction", rows,
    weights = evaluate_in(substitute(weights), newdata, parent.frame()),
    then = list(summary_frame = list(alpha = alpha_of(level), mcse = mcse))
  )
  columns <- switch(interval,
    none = "mean",
    confidence = c(fit = "mean", lwr = "mean_ci_lower", upr = "mean_ci_upper"),
    prediction = c(fit = "mean", lwr = "obs_ci_lower", upr = "obs_ci_upper")
  )
  fit <- by_row(stats::setNames(table[, columns], names(columns)), object, newdata)
  errors <- lapply(c(se.fit = "mean_se", mcse = "mcse")[c(se.fit, mcse)], function(column) {
    by_row(table[[column]], object, newdata)
  })
  if (length(errors)) c(list(fit = fit), errors) else fit
}

#' @rdname predict.pacmim
#' @export
predict.hermite_index <- function(object, newdata = NULL, type = c("response", "index"), ...) {
  refuse_dots(...)
  point_prediction(object, newdata, choice(type))
}

point_prediction <- function(fit, newdata, type, offset = NULL) {
  if (type == "response") {
    return(by_row(ask_at(fit, "predict", new_rows(fit, newdata, offset)), fit, newdata))
  }
  values <- by_row(ask_at(fit, "transform", new_rows(fit, newdata, exog_only = TRUE)), fit, newdata)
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
  draws <- ask_at(object, "simulate", new_rows(object, newdata, offset), weights = weights, draws = nsim, rng = seed)
  table <- as.data.frame(by_row(t(draws), object, newdata))
  structure(table, names = paste0("sim_", seq_along(table)), seed = seed)
}

#' @rdname predict.pacmim
#' @export
predict_draws <- function(fit, newdata = NULL, draws = 100, seed = NULL, offset = NULL) {
  rows <- new_rows(require_fit(fit, "pacmim"), newdata, offset)
  t(by_row(t(ask_at(fit, "predict_draws", rows, draws = draws, rng = seed_of(seed))), fit, newdata))
}
