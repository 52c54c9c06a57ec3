# re.form has lme4's name.
# nolint start: object_name_linter.

#' Effects and contrasts
#'
#' What moving a variable does to the response, averaged over rows and over every number of indices.
#'
#' A variable moves with every term that is a function of it alone, such as `log(x)`, `poly(x, 2)` or
#' `offset(log(x))`, and with the interactions of those terms. A term of several variables, such as `I(a / b)`, and a
#' factor made in the formula, such as `cut(a, 3)`, count as variables of their own; if `a` is in another term too, a
#' warning says so.
#'
#' @param object,fit A fit from [pacmim()].
#' @param variables,variable Names of variables; by default, all.
#' @param level The probability of the intervals.
#' @param a,b Named lists that set some variables, each to a value or to a function of its observed column. The others
#'   stay as observed.
#' @param q A probability.
#' @param points The size of the grid.
#' @param mcse Whether to add a column with the Monte Carlo error of each estimate.
#' @param count How many directions to give.
#' @param newdata The rows to average over; by default the training rows.
#' @param by Names of columns, of the model or of `newdata`. Each observed combination has its own average.
#' @param wts The rows' weights in the average, or a column's name. By default they are the trials, or the frequency or
#'   sampling weights, but not precisions.
#' @param type What is predicted: `"response"`, `"link"` for the linear predictor or, after `Surv()`, `"survival"`,
#'   `"risk"` or `"rmst"`, the restricted mean survival time.
#' @param which The same choice under Python's names, in place of `type`: `"mean"`, `"linear"`, and the last three.
#'   Also `"zero"`, the chance of a 0; `"positive"`, the mean if positive; and `"sd"`, the standard deviation.
#' @param times The times at which survival, risk or the restricted mean is taken.
#' @param given A time at which each row is known to be at risk. By default survival is from 0, or the earliest entry.
#' @param re.form The groups' effects: `"typical"` or `NA` sets them to 0, `"conditional"` or `NULL` takes each row's
#'   own, and `"marginal"` integrates them out. With `"auto"` the average is of the groups' population, unless `by`
#'   names a grouping.
#' @param comparison `"difference"`, `"ratio"` or `"odds_ratio"`, of the two averages in each draw. A ratio's estimate
#'   is its posterior median, and `prob_positive` the probability that it is above 1.
#' @param hypothesis `"reference"` compares each group of `by` with the first, whose row goes.
#' @param lags The first and last lag that `a` sets, where it names a column with lags. The others are as in `b`.
#' @param per_row Whether to give each row's own contrast, in place of their average.
#' @param ... Not used.
#' @return Data frames, which begin with the columns of `by`, `outcome` and `time` where those apply.
#' * `effects()`: the change from each number's lower quartile to its upper one, and from a factor's first level to
#'   each other.
#' * `marginal_effects()`: average derivatives.
#' * `effect_contrast()`: the average response at `a` less that at `b`. Unlike `effects()`, it does not shrink a weak
#'   effect.
#' * `contrast_draws()`: the draws behind it, as a vector, or with a column for each of its rows.
#' * `at_quantile()`: a setting for `a` or `b`, with the variables (by default the indices' numeric ones) at a quantile.
#' * `accumulated_effects()`: one variable's accumulated local effect, centred at 0.
#' * `principal_directions()`: the directions in which the fitted predictor changes most, per standard deviation of
#'   each numeric variable, and their shares. They can be reported where single indices cannot.
#' @seealso [average_prediction()]
#' @examples
#' fit <- pacmim(len ~ supp + log(dose), ToothGrowth, keep = ~supp, method = "map", seed = 1)
#' effects(fit)
#' marginal_effects(fit, "dose", by = "supp")
#' effect_contrast(fit, list(supp = "OJ"), list(supp = "VC"), by = "dose", comparison = "ratio")
#' effect_contrast(fit, list(dose = \(dose) 1.1 * dose), list())
#' @importFrom stats effects
#' @export
effects.pacmim <- function(object, variables = NULL, level = 0.95, ..., mcse = FALSE, newdata = NULL, by = NULL,
                           wts = NULL, type = "response", which = NULL, times = NULL, re.form = "auto",
                           comparison = "difference", hypothesis = NULL, given = NULL) {
  refuse_dots(...)
  variables <- known_variables(object, variables)
  warn_of_tangles(object, variables)
  arguments <- list(
    variables = variables, alpha = alpha_of(level), mcse = mcse, comparison = comparison, hypothesis = hypothesis
  )
  table <- ask_about(object, "effects", c(arguments, average_keywords(object)), newdata)
  table[c("from", "to")] <- lapply(table[c("from", "to")], function(ends) {
    is_number <- is.character(ends) & !table$variable %in% object$factors & grepl("^-?\\d*\\.\\d{5}", ends)
    replace(ends, is_number, signif(as.double(ends[is_number]), 4))
  })
  as_asked(table, object, by)
}

#' @rdname effects.pacmim
#' @export
marginal_effects <- function(fit, variables = NULL, level = 0.95, mcse = FALSE, newdata = NULL, by = NULL, wts = NULL,
                             type = "response", which = NULL, times = NULL, re.form = "auto", given = NULL) {
  variables <- known_variables(fit, variables)
  then <- list(summary_frame = list(alpha = alpha_of(level), mcse = mcse), reset_index = list(names = "(term)"))
  table <- ask_about(fit, "get_margeff", c(list(variables = variables), average_keywords(fit)), newdata, then = then)
  warn_of_tangles(fit, variables)
  if ("term" %in% names(table)) refuse("by names 'term', which is also a column of the result; rename it")
  table[[1]] <- sub("\\[T\\.(.*)\\]$", "\\1", table[[1]])
  table <- table[append(seq_along(table)[-1], 1, match("dy/dx", names(table)) - 2)]
  names(table)[match(c("(term)", "dy/dx"), names(table))] <- c("term", "estimate")
  as_asked(table, fit, by)
}

#' @rdname effects.pacmim
#' @export
effect_contrast <- function(fit, a, b, level = 0.95, mcse = FALSE, newdata = NULL, by = NULL, wts = NULL,
                            type = "response", which = NULL, times = NULL, re.form = "auto", comparison = "difference",
                            hypothesis = NULL, per_row = FALSE, given = NULL, lags = NULL) {
  a <- read_setting(fit, a, "a", newdata)
  b <- read_setting(fit, b, "b", newdata)
  warn_of_tangles(fit, as.character(c(names(a), names(b))))
  arguments <- list(
    a = a, b = b, alpha = alpha_of(level), mcse = mcse, comparison = comparison, hypothesis = hypothesis,
    per_row = per_row, lags = lags
  )
  then <- if (isTRUE(per_row)) list(reset_index = list(drop = TRUE))
  found <- ask_about(fit, "contrast", c(arguments, average_keywords(fit)), newdata, values_of(a, b), then)
  if (isTRUE(per_row) && length(labels <- row.names(newdata %||% fit$model))) {
    row.names(found) <- make.unique(rep_len(labels, nrow(found)))
  }
  if (is.data.frame(found)) as_asked(found, fit, by) else as.data.frame(as.list(found))
}

#' @rdname effects.pacmim
#' @export
contrast_draws <- function(fit, a, b, newdata = NULL, by = NULL, wts = NULL, type = "response", which = NULL,
                           times = NULL, re.form = "auto", comparison = "difference", hypothesis = NULL,
                           per_row = FALSE, given = NULL, lags = NULL) {
  a <- read_setting(fit, a, "a", newdata)
  b <- read_setting(fit, b, "b", newdata)
  warn_of_tangles(fit, as.character(c(names(a), names(b))))
  arguments <- list(a = a, b = b, comparison = comparison, hypothesis = hypothesis, per_row = per_row, lags = lags)
  ask_about(fit, "contrast_draws", c(arguments, average_keywords(fit)), newdata, values_of(a, b))
}

#' @rdname effects.pacmim
#' @export
at_quantile <- function(fit, q, variables = NULL) ask_posterior(fit, "quantiles", q = q, variables = variables)

#' @rdname effects.pacmim
#' @export
accumulated_effects <- function(fit, variable, level = 0.95, points = 21, mcse = FALSE, by = NULL) {
  variable <- c(unclass(known_variables(fit, variable)))
  table <- ask_about(fit, "accumulated_effects", list(
    variable = variable, alpha = alpha_of(level), points = points, mcse = mcse, by = known_variables(fit, by)
  ))
  warn_of_tangles(fit, variable)
  as_asked(table, fit, by)
}

#' @rdname effects.pacmim
#' @export
principal_directions <- function(fit, count = 2, level = 0.95) {
  ask_posterior(fit, "principal_directions", count = count, alpha = alpha_of(level))
}

#' Average predictions, and the best setting
#'
#' `average_prediction()` sets some variables, leaves the others as observed, and averages the predictions over the
#' rows. `optimum()` finds the setting of all the variables with the highest or lowest prediction.
#'
#' @inheritParams effects.pacmim
#' @param fit A fit from [pacmim()].
#' @param at A named list of values, which `average_prediction()` crosses, the last fastest, and `optimum()` holds
#'   fixed. For the first it may also be names, which get their levels or `points` even steps.
#' @param bounds A named list of lower and upper ends, with `NA` for none, as in `list(cement = c(NA, 300))`.
#' @param maximize Whether to seek the highest prediction, or else the lowest.
#' @param support Where to look: at observed settings (`"rows"`), no further from them than they are from each other
#'   (`"near"`), or anywhere in their ranges (`"box"`).
#' @param top How many settings to give.
#' @return Data frames.
#' * `average_prediction()`: the setting, its `estimate`, `se`, `lower` and `upper`, and whether the setting is
#'   `supported`, that is, within the hull of the training rows. `plot(fit, "prediction", at = )` draws it.
#' * `optimum()`: best first, every variable, the `mean` there with its interval, and the `distance` to the nearest row
#'   in standard deviations.
#' @examples
#' fit <- pacmim(mpg ~ hp + wt, mtcars, method = "map", seed = 1)
#' average_prediction(fit, list(wt = 2:4, hp = c(100, 200)))
#' optimum(fit, bounds = list(hp = c(120, NA)))
#' @export
average_prediction <- function(fit, at = NULL, level = 0.95, points = 21, newdata = NULL, by = NULL, wts = NULL,
                               type = "response", which = NULL, times = NULL, re.form = "auto", given = NULL) {
  is_names <- (is.character(at) && is.null(names(at))) || inherits(at, "formula")
  setting <- if (is_names) known_variables(fit, at) else read_setting(fit, at, "at", newdata, several = TRUE)
  warn_of_tangles(fit, as.character(if (is_names) setting else names(setting)))
  arguments <- list(at = if (length(setting)) setting, alpha = alpha_of(level), points = points)
  values <- if (!is_names) values_of(setting)
  table <- ask_about(fit, "average_prediction", c(arguments, average_keywords(fit)), newdata, values)
  as_asked(as_asked(table, fit, by), fit, if (is_names) at else names(at))
}

#' @rdname average_prediction
#' @export
optimum <- function(fit, at = NULL, level = 0.95, bounds = NULL, maximize = TRUE, support = "near", top = 1) {
  at <- read_setting(fit, at, "at")
  warn_of_tangles(fit)
  bounds <- read_bounds(fit, bounds)
  ask_about(fit, "optimize", values = values_of(at, lapply(bounds, unlist)), list(
    at = if (length(at)) at, alpha = alpha_of(level), bounds = if (length(bounds)) bounds, maximize = maximize,
    support = support, top = top
  ))
}

# nolint end
