# Methods take the names of their generics.
# nolint start: object_name_linter, object_length_linter.

#' emmeans and marginaleffects
#'
#' Both packages work from draws of the predictions, and never from `coef()` and `vcov()`, so their intervals include
#' the doubt about the number of indices and the link.
#'
#' `emmeans::emmeans()` is for a typical group, on the scale of the link; `type = "response"` transforms back. For
#' classes it gives probabilities, by the response's name, and several responses go by `rep.meas`. With the coda package
#' it reports posterior medians and HPD intervals, and otherwise means and standard deviations. It holds each number at
#' its mean, where [average_prediction()] averages over the rows.
#'
#' marginaleffects takes each row's own group where the rows name one, as `re.form = NULL` does. Unlike
#' [effect_contrast()], it shrinks a weak effect. Its `type` is `"response"` or `"link"`, and
#' `which`, `times` and `re.form` pass on to [predict_draws()]. It weights rows equally unless it is given `wts`, and
#' after `na.action = na.pass` it sees the training rows with their gaps filled in one way.
#'
#' @examples
#' fit <- pacmim(len ~ supp + dose, ToothGrowth, keep = ~supp, method = "map", seed = 1)
#' if (requireNamespace("emmeans")) emmeans::emmeans(fit, ~ supp | dose, at = list(dose = c(0.5, 2)))
#' if (requireNamespace("marginaleffects")) marginaleffects::avg_comparisons(fit, variables = "supp")
#' @name pacmim-emmeans
#' @aliases pacmim-marginaleffects
NULL

.onLoad <- function(...) {
  options(marginaleffects_model_classes = union(getOption("marginaleffects_model_classes"), "pacmim"))
  setHook(packageEvent("parsnip", "onLoad"), register_engines)
  if (isNamespaceLoaded("parsnip")) register_engines()
}

# The same draws in every call, so that differences between calls are differences within a draw.
shared_draws <- function(fit, newdata, ...) {
  fit$na.action <- NULL
  predict_draws(fit, newdata, min(traits_of(fit)$draws, 1000), seed = 1, ...)
}

# What predictions depend on, besides the groups: the terms, and the offsets.
predictor_formula <- function(fit) {
  recipe <- fit$recipe
  if (is.null(recipe)) {
    return(as_formula(as.name(fit$response), lapply(traits_of(fit)$variables, as.name), baseenv()))
  }
  variables <- c(variables_of(recipe$exog$terms), if (!is.null(recipe$linear)) variables_of(recipe$linear$terms))
  offsets <- lapply(Filter(is.language, recipe$offsets), function(offset) call("offset", offset))
  as_formula(fit$formula[[2]], c(variables, offsets), environment(fit$terms))
}

#' @exportS3Method emmeans::recover_data
recover_data.pacmim <- function(object, data = NULL, params = NULL, ...) {
  formula <- predictor_formula(object)
  data <- data %||% training_data(object)
  constants <- setdiff(all.vars(formula[[3]]), names(data))
  if (NCOL(object$y) > 1 || traits_of(object)$weights_are_trials) formula[[2]] <- quote(response) # it is no transform
  terms <- stats::delete.response(stats::terms(formula))
  learned <- positions_in(object$model, terms) # such as the constants of poly()
  predvars <- attr(terms, "variables")
  predvars[which(!is.na(learned)) + 1] <- as.list(attr(object$terms, "predvars"))[stats::na.omit(learned) + 1]
  attr(terms, "predvars") <- predvars
  found <- emmeans::recover_data(call("pacmim", formula), terms, NULL, data = data, params = constants, ...)
  weights <- object$model[["(freq_weights)"]] %||% object$model[["(sample_weights)"]]
  if (length(weights)) found[["(weights)"]] <- weights[match(row.names(found), row.names(object$model))]
  found
}

# Each point of the grid has a coefficient of its own, which is its prediction. emmeans adds the offset itself.
#' @exportS3Method emmeans::emm_basis
emm_basis.pacmim <- function(object, trms, xlev, grid, ...) {
  traits <- traits_of(object)
  offset <- if (length(attr(trms, "offset")) && !traits$is_categorical) 0
  draws <- shared_draws(object, grid, offset = offset, type = if (traits$is_categorical) "response" else "link")
  misc <- if (traits$is_categorical) list(offset.mult = 0) else link_labels(traits)
  if (!is.matrix(draws)) {
    misc$ylevs <- stats::setNames(dimnames(draws)[3], if (traits$is_categorical) object$response else "rep.meas")
  }
  draws <- matrix(draws, nrow(draws))
  basis <- list(
    X = diag(ncol(draws)), bhat = colMeans(draws), nbasis = matrix(NA), V = stats::cov(draws),
    dffun = function(k, dfargs) Inf, dfargs = list(), misc = misc
  )
  c(basis, if (requireNamespace("coda", quietly = TRUE)) list(post.beta = draws))
}

link_labels <- function(traits) {
  if (traits$is_censored) {
    return(list(tran = "log", inv.lbl = "hazard"))
  }
  label <- if (traits$weights_are_trials) "prob" else "response"
  if (traits$link == "identity") list() else list(tran = traits$link, inv.lbl = label)
}

#' @exportS3Method marginaleffects::get_predict
get_predict.pacmim <- function(model, newdata = NULL, type = "response", ...) {
  given <- list(...)[intersect(...names(), c("which", "times", "re.form", "given"))]
  if (!"re.form" %in% names(given)) {
    given$re.form <- if (all(traits_of(model)$grouped_by %in% names(newdata))) "conditional" else "typical"
  }
  newdata <- as.data.frame(newdata %||% get_data.pacmim(model))
  if (isTRUE(model$recipe$imputes) && anyNA(newdata[intersect(find_predictors.pacmim(model, TRUE), names(newdata))])) {
    refuse("newdata has gaps, which each call would fill in another way; use effect_contrast() or predict() for them")
  }
  draws <- do.call(shared_draws, c(list(model, newdata, type = type), given))
  labels <- if (is.matrix(draws)) "main_marginaleffect" else factor(dimnames(draws)[[3]], dimnames(draws)[[3]])
  draws <- t(matrix(draws, nrow(draws)))
  table <- data.frame(
    rowid = newdata$rowid %||% seq_len(nrow(newdata)), group = rep(labels, each = nrow(newdata)),
    estimate = apply(draws, 1, stats::median)
  )
  structure(table, posterior_draws = draws)
}

#' @exportS3Method marginaleffects::get_vcov
get_vcov.pacmim <- function(model, ...) NULL

#' @exportS3Method marginaleffects::get_coef
get_coef.pacmim <- function(model, ...) numeric()

#' @exportS3Method insight::get_data
get_data.pacmim <- function(x, ...) {
  table <- training_data(x)
  for (name in intersect(names(Filter(anyNA, table)), traits_of(x)$variables)) {
    filled <- call_python("observed", state = x$state, variable = name)
    gaps <- is.na(table[[name]])
    if (name %in% x$factors) filled <- table[[name]][!gaps][match(filled, filled[!gaps])]
    table[[name]][gaps] <- filled[gaps]
  }
  table
}

#' @exportS3Method insight::find_predictors
find_predictors.pacmim <- function(x, flatten = FALSE, effects = "fixed", ...) {
  names <- intersect(all.vars(predictor_formula(x)[[3]]), x$recipe$columns %||% traits_of(x)$variables)
  found <- Filter(length, list(
    conditional = if (effects != "random") names, random = if (effects != "fixed") unlist(traits_of(x)$grouped_by)
  ))
  if (flatten) unlist(found, use.names = FALSE) else found
}

#' @exportS3Method insight::find_response
find_response.pacmim <- function(x, ...) all.vars(predictor_formula(x)[[2]])

# nolint end
