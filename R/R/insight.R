# What insight and ggeffects ask of a model. Methods take the names of their generics.
# nolint start: object_name_linter, object_length_linter.

#' @exportS3Method insight::model_info
model_info.pacmim <- function(x, ...) {
  traits <- traits_of(x)
  is_count <- traits$is_discrete && !traits$is_probability
  is_binary <- traits$weights_are_trials
  is_linear <- traits$link == "identity"
  # The flags that a linear model has all exist, whichever release of insight this is.
  info <- insight::model_info(stats::lm(y ~ 1, list(y = 1:3)))
  info <- lapply(info, function(flag) if (is.logical(flag)) FALSE else flag)
  utils::modifyList(info, list(
    is_linear = is_linear, is_binomial = is_binary, is_bernoulli = is_binary && all(x$y %in% 0:1),
    is_logit = traits$link == "logit", is_probit = traits$link == "probit", is_count = is_count,
    is_poisson = x$family == "poisson", is_negbin = x$family == "negbinomial", is_ordinal = x$family == "ordinal",
    is_multinomial = x$family == "multinomial", is_categorical = x$family == "multinomial",
    is_survival = traits$is_censored, is_censored = traits$is_censored, is_mixed = length(traits$grouped_by) > 0,
    link_function = traits$link, family = x$family, n_obs = stats::nobs(x)
  ))
}

#' @exportS3Method insight::find_formula
find_formula.pacmim <- function(x, ...) {
  groups <- lapply(unlist(traits_of(x)$grouped_by), function(name) stats::reformulate(sprintf("1 | `%s`", name)))
  parts <- list(conditional = predictor_formula(x), random = if (length(groups) == 1) groups[[1]] else groups)
  structure(Filter(length, parts), class = c("insight_formula", "list"))
}

#' @exportS3Method insight::find_parameters
find_parameters.pacmim <- function(x, flatten = FALSE, ...) {
  names <- names(stats::coef(x))
  if (flatten) names else list(conditional = names)
}

#' @exportS3Method insight::get_parameters
get_parameters.pacmim <- function(x, ...) {
  estimate <- stats::coef(x)
  data.frame(Parameter = as.character(names(estimate)), Estimate = unname(estimate))
}

#' @exportS3Method insight::get_varcov
get_varcov.pacmim <- function(x, ...) stats::vcov(x)

#' @exportS3Method insight::link_function
link_function.pacmim <- function(x, ...) stats::family(x)$linkfun

#' @exportS3Method insight::link_inverse
link_inverse.pacmim <- function(x, ...) stats::family(x)$linkinv

#' @exportS3Method insight::n_obs
n_obs.pacmim <- function(x, ...) stats::nobs(x)

#' @exportS3Method insight::get_predicted
get_predicted.pacmim <- function(x, data = NULL, predict = "expectation", ci = NULL, ...) {
  if (identical(predict, "classification")) {
    return(stats::predict(x, data, type = "class"))
  }
  type <- if (identical(predict, "link")) "link" else "response"
  interval <- if (identical(predict, "prediction")) "prediction" else "confidence"
  found <- long_predictions(x, data, type = type, interval = interval, level = ci %||% 0.95)
  if (!is.null(found$outcome)) {
    return(data.frame(Row = found$row, Response = found$outcome, Predicted = found$fit))
  }
  ends <- if (!is.null(ci)) data.frame(SE = found$se, CI_low = found$lwr, CI_high = found$upr)
  structure(found$fit, class = c("get_predicted", "numeric"), data = data, ci_data = ends, ci = ci, predict = predict)
}

#' @exportS3Method ggeffects::get_predictions
get_predictions.pacmim <- function(model, data_grid = NULL, ci_level = 0.95, type = "fixed", interval = "confidence",
                                   ...) {
  level <- if (isTRUE(ci_level > 0)) ci_level else 0.95
  re_form <- if (identical(type, "random")) "conditional" else "typical"
  found <- long_predictions(model, data_grid, interval = interval %||% "confidence", level = level, re.form = re_form)
  table <- data_grid[found$row, , drop = FALSE]
  table[c("predicted", "conf.low", "conf.high")] <- found[c("fit", "lwr", "upr")]
  table$response.level <- found$outcome
  structure(table, std.error = found$se)
}

# nolint end

# A row for each of newdata's and, where there are several, for each outcome.
long_predictions <- function(fit, newdata, ...) {
  found <- stats::predict(fit, newdata, se.fit = TRUE, ...)
  ends <- lapply(asplit(found$fit, 2), as.vector)
  table <- data.frame(row = seq_len(nrow(found$fit)), ends, se = as.vector(found$se.fit))
  if (is.matrix(found$se.fit)) table$outcome <- rep(colnames(found$se.fit), each = nrow(found$fit))
  table
}
