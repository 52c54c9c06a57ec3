#' Check, extend and export the chains
#'
#' @inheritParams pacmim
#' @param fit,x A fit from [pacmim()].
#' @param draws For `extend()`, how many more draws each chain takes. For `log_likelihood()`, the most to use.
#' @param weighted For tools that know no weights: repeat each row by its frequency weight, or multiply it by its
#'   sampling weight over the mean one.
#' @param ... Not used.
#' @return
#' * `diagnostics()`: R-hat and effective sample sizes of each monitored quantity, and whether it passed.
#' * `convergence()`: whether the predictions, the effects and the structure have converged.
#' * `extend()`: a new fit, in which the chains have run on.
#' * `leave_one_out()`: `elpd`, `se`, `p_loo`, `r2`, `pointwise` and `in_sample`, by Pareto-smoothed importance
#'   sampling. With groups, each row is predicted from the effects that its groups' other rows give them.
#' * `log_likelihood()`: each training row's log density, as draws by rows. A row that sways its group's effects has
#'   them integrated out, given the group's other rows.
#' * `as_draws_df()`, from the posterior package: the scalar quantities and linear coefficients of each draw.
#' @examples
#' fit <- suppressWarnings(pacmim(dist ~ speed, cars, chains = 2, draws = 100, warmup = 50, seed = 1))
#' convergence(fit)
#' head(diagnostics(fit))
#' leave_one_out(fit)$r2
#' @export
diagnostics <- function(fit) ask_posterior(fit, "diagnostics")

#' @rdname diagnostics
#' @export
convergence <- function(fit) ask_posterior(fit, "convergence")

#' @rdname diagnostics
#' @export
extend <- function(fit, draws, cores = getOption("mc.cores", -1), progress = "auto") {
  fit$state <- ask_posterior(fit, "extend", draws = draws, n_jobs = cores, progress = progress_of(progress))
  fit$traits <- call_python("describe", state = fit$state)$traits
  fit
}

#' @rdname diagnostics
#' @export
leave_one_out <- function(fit) {
  result <- ask_posterior(fit, "loo")
  if (!is.null(fit$model)) row.names(result$pointwise) <- row.names(fit$model)
  result
}

#' @rdname diagnostics
#' @export
log_likelihood <- function(fit, draws = 500, weighted = FALSE) {
  ask_posterior(fit, "log_likelihood", draws = draws, weighted = weighted)
}

#' @rdname diagnostics
#' @exportS3Method posterior::as_draws_df
as_draws_df.pacmim <- function(x, ...) { # nolint: object_name_linter.
  table <- call_python("draws", state = x$state)
  table[c(".chain", ".iteration")] <- table[c("chain", "draw")] + 1L
  posterior::as_draws_df(table[setdiff(names(table), c("chain", "draw"))])
}

#' @exportS3Method posterior::as_draws
as_draws.pacmim <- function(x, ...) as_draws_df.pacmim(x) # nolint: object_name_linter.
