#' Which predictors matter
#'
#' @inheritParams pacmim
#' @param fit A fit from [pacmim()].
#' @param sets A named list of sets of columns or terms. By default the sets are clusters of correlated columns.
#' @param threshold The least absolute correlation within a cluster.
#' @param variables Names of the variables to pair.
#' @param by Whether to shuffle each `"term"` or each `"column"`.
#' @param level The probability of the intervals.
#' @param subsamples,fraction How many subsamples to search, and the share of the rows (or groups) in each.
#' @return
#' * `inclusion_probs()`: the probability that each column is in the model.
#' * `inclusion_table()`: that probability, its prior, and the Bayes factor between them.
#' * `interaction_table()`: for each pair of variables, the share of the predictor's variance in their interaction.
#' * `joint_inclusion()`: the probability that any, and that all, of a set are in, with Monte Carlo standard errors.
#' * `variance_probs()`: the probability that the noise's variance changes with each column.
#' * `variable_importance()`: the share of the predictor's variance that is lost when a term is shuffled among rows.
#' * `stability()`: the shares of subsamples whose best model has each column (`selection`) and each `dim`.
#' @examples
#' fit <- pacmim(mpg ~ wt + hp + disp + qsec, mtcars, method = "map", seed = 1)
#' inclusion_probs(fit)
#' inclusion_table(fit)
#' interaction_table(fit)
#' joint_inclusion(fit, list(engine = c("hp", "disp")))
#' variable_importance(fit)
#' @export
inclusion_probs <- function(fit) ask_posterior(fit, "inclusion_probs")

#' @rdname inclusion_probs
#' @export
inclusion_table <- function(fit) ask_posterior(fit, "inclusion_table")

#' @rdname inclusion_probs
#' @export
interaction_table <- function(fit, variables = NULL, level = 0.95) {
  ask_about(fit, "interaction_table", list(variables = known_variables(fit, variables), alpha = alpha_of(level)))
}

#' @rdname inclusion_probs
#' @export
joint_inclusion <- function(fit, sets = NULL, threshold = 0.9) {
  if (is.list(sets)) sets <- lapply(sets, term_names)
  ask_posterior(fit, "joint_inclusion", sets = sets, threshold = threshold)
}

#' @rdname inclusion_probs
#' @export
variance_probs <- function(fit) ask_posterior(fit, "variance_probs")

#' @rdname inclusion_probs
#' @export
variable_importance <- function(fit, by = c("term", "column"), level = 0.95) {
  by <- choice(by)
  with_labels(ask_posterior(fit, "importance", by = by, alpha = alpha_of(level)), by)
}

#' @rdname inclusion_probs
#' @export
stability <- function(fit, subsamples = 50, fraction = 0.5, seed = NULL, cores = getOption("mc.cores", -1)) {
  ask_posterior(fit, "stability", subsamples = subsamples, fraction = fraction, rng = seed_of(seed), n_jobs = cores)
}

#' The indices, the link and the groups
#'
#' All but `dim_probs()` and `random_effects()` describe the most probable number of indices.
#'
#' @param fit A fit from [pacmim()].
#' @param index,first,second An index's number or name.
#' @param level The probability of the intervals.
#' @param points The size of the grid along each index.
#' @return
#' * `dim_probs()`: the probability of each number of indices.
#' * `background_share()`: the smooth background's share of the predictor's variance; 0 in a fit without one.
#' * `index_table()`: each index's contribution, the agreement among its draws, and whether it is unstable.
#' * `credible_radius()`: the angle, in degrees, within which the span of the indices lies of the estimate's.
#' * `link_curve()`, `link_surface()`: the link along one index or over two; `NA` where the pair has no data.
#' * `partial_residuals()`: each training row's value of an index, and its residual added to the curve there.
#' * `random_effects()`: each group's intercept, or `NULL` without groups; see also [ranef.pacmim()].
#' * `resid_corr()`: the correlations of the noise of several responses, or `NULL` for one.
#' @examples
#' fit <- pacmim(Volume ~ Girth + Height, trees, method = "map", seed = 1)
#' dim_probs(fit)
#' index_table(fit)
#' link_curve(fit, points = 5)
#' @export
dim_probs <- function(fit) ask_posterior(fit, "dim_probs")

#' @rdname dim_probs
#' @export
background_share <- function(fit) ask_posterior(fit, "background_share")

#' @rdname dim_probs
#' @export
index_table <- function(fit) ask_posterior(fit, "index_table")

#' @rdname dim_probs
#' @export
credible_radius <- function(fit, level = 0.95) ask_posterior(fit, "credible_radius", alpha = alpha_of(level))

#' @rdname dim_probs
#' @export
link_curve <- function(fit, index = 1, level = 0.95, points = 50) {
  ask_posterior(fit, "link_curve", index = index, alpha = alpha_of(level), points = points)
}

#' @rdname dim_probs
#' @export
link_surface <- function(fit, first = 1, second = 2, level = 0.95, points = 30) {
  ask_posterior(fit, "link_surface", first = first, second = second, alpha = alpha_of(level), points = points)
}

#' @rdname dim_probs
#' @export
partial_residuals <- function(fit, index = 1) {
  as.data.frame(by_row(ask_posterior(fit, "partial_residuals", index = index), fit))
}

#' @rdname dim_probs
#' @export
random_effects <- function(fit) ask_posterior(fit, "random_effects")

#' @rdname dim_probs
#' @export
resid_corr <- function(fit) {
  table <- ask_posterior(fit, "resid_corr")
  if (!is.null(table)) as_matrix(table)
}
