# Methods take the names of their generics, and re.form has lme4's.
# nolint start: object_name_linter.

#' Draws under the names of rstantools
#'
#' As in brms and rstanarm, rows have their own groups' effects unless `re.form = NA`. Every call with one `ndraws` has
#' the same draws.
#'
#' @inheritParams predict.pacmim
#' @param object A fit from [pacmim()].
#' @param ndraws How many draws to take; by default all, up to 1,000.
#' @param transform Whether to give the mean response, as `posterior_epred()` does.
#' @param re.form,re_formula The groups' effects: each row's own, or with `NA` none. For `posterior_predict()`, `NA`
#'   gives each draw new groups.
#' @param ... Passed to [predict_draws()].
#' @return Draws by rows, with a last dimension for classes, several responses or `times`. `posterior_predict()` gives
#'   classes as 1, 2, ..., a binomial response as its number of successes, and times uncensored. `log_lik()` repeats
#'   rows by their frequency weights.
#' @examples
#' fit <- pacmim(dist ~ speed, cars, method = "map", seed = 1)
#' if (requireNamespace("rstantools")) dim(rstantools::posterior_epred(fit, ndraws = 10))
#' @exportS3Method rstantools::posterior_epred
posterior_epred.pacmim <- function(object, newdata = NULL, ndraws = NULL, re.form = re_formula, re_formula = NULL,
                                   ...) {
  object$na.action <- NULL
  arguments <- utils::modifyList(list(draws = draw_count(object, ndraws), seed = 1), list(...))
  do.call(predict_draws, c(list(object, newdata, re.form = re.form), arguments))
}

#' @rdname posterior_epred.pacmim
#' @exportS3Method rstantools::posterior_linpred
posterior_linpred.pacmim <- function(object, transform = FALSE, newdata = NULL, ndraws = NULL, re.form = re_formula,
                                     re_formula = NULL, ...) {
  posterior_epred.pacmim(object, newdata, ndraws, re.form, type = if (transform) "response" else "link", ...)
}

#' @rdname posterior_epred.pacmim
#' @exportS3Method rstantools::posterior_predict
posterior_predict.pacmim <- function(object, newdata = NULL, ndraws = NULL, re.form = re_formula, re_formula = NULL,
                                     seed = NULL, ...) {
  refuse_dots(...)
  require_own_weights(object, newdata)
  own_groups <- identical(re_form_of(re.form), "conditional")
  arguments <- list(count = draw_count(object, ndraws), seed = seed_of(seed), own_groups = own_groups)
  at_rows(object, "predictive_draws", arguments, newdata)
}

#' @rdname posterior_epred.pacmim
#' @exportS3Method rstantools::log_lik
log_lik.pacmim <- function(object, newdata = NULL, ndraws = NULL, re.form = re_formula, re_formula = NULL, ...) {
  refuse_dots(...)
  count <- draw_count(object, ndraws)
  if (is.null(newdata)) {
    if (!is.null(re.form)) refuse("re.form needs newdata: the training rows have their own groups' effects")
    return(log_likelihood(object, count, weighted = TRUE))
  }
  at_rows(object, "log_densities", list(count = count, re_form = re_form_of(re.form)), newdata, has_response = TRUE)
}

# nolint end

draw_count <- function(fit, ndraws) ndraws %||% min(traits_of(fit)$draws, 1000)
