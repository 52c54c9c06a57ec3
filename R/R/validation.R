# re.form has lme4's name.
# nolint start: object_name_linter.

#' Judge a fit on rows that it has not seen
#'
#' Standard errors come from a bootstrap of the rows, or of their groups. Censoring is allowed for by Kaplan and Meier's
#' weights. Incomplete rows are left out.
#'
#' @param fit,object A fit from [pacmim()].
#' @param newdata A data frame with the response among its columns. Without it, `calibration_table()` takes the training
#'   rows, each predicted from the others.
#' @param times After `Surv()`, when the risks are judged; by default at the median of the fitted rows' events.
#' @param level The probability of the intervals.
#' @param wts The rows' weights, or their column's name: frequencies if the fit has those, and otherwise sampling
#'   weights. By default they are computed as the fit's were.
#' @param re.form The groups' effects: `"marginal"`, as for new groups; `"conditional"` or `NULL` for each row's own; or
#'   `"typical"` or `NA` for 0.
#' @param offset,weights The new rows' offset, and their precisions or trials, in place of those that the fit's call
#'   computes from `newdata`.
#' @param bins How many bins of equal weight; fewer where predictions are tied.
#' @param folds How many random folds, or each row's label, or the name of a column of the model. Random folds keep
#'   groups whole, or else have equal shares of each class or of the events.
#' @param seed A whole number. `NULL` draws one from R's generator.
#' @param cores How many folds are fitted at once.
#' @param progress Whether a long run shows a bar.
#' @param ... For `cross_validate()`: `method` (by default the fit's), `chains`, `draws` and `warmup`. For `compare()`
#'   and `anova()`: fits to the same rows. For `plot_calibration()`: the arguments of `calibration_table()`, and
#'   graphical parameters.
#' @return
#' * `score()`: each `metric` with its `estimate`, `se`, `lower` and `upper`. Numbers have `rmse`, `mae`, `r2`,
#'   `log_score` (the mean log density) and `coverage90`, and counts also Poisson's mean `deviance`. Yes or no has
#'   `log_loss`, `brier`, `auc` and `calibration_slope`; classes `log_loss`, `brier` and `accuracy`; times
#'   `concordance`, `brier`, `observed_over_expected` and `calibration_slope`; and a quantile `pinball` and
#'   `share_below`.
#' * `calibration_table()`: `bin`, `n`, the mean `predicted`, and the `observed` mean with its `lower` and `upper` ends.
#'   `plot_calibration()`, or `plot(fit, "calibration")`, draws it.
#' * `cross_validate()`: a list of the `scores` and each row's `predictions`.
#' * `compare()` and `anova()`: best first, the `elpd` of [leave_one_out()], its `difference` from the best, and the
#'   `se` of that. A response such as `log(y)` is put back on the scale of `y`.
#' @examples
#' fit <- pacmim(eruptions ~ waiting, faithful[1:150, ], method = "map", seed = 1)
#' score(fit, faithful[-(1:150), ])
#' plot_calibration(fit, faithful[-(1:150), ], bins = 5)
#' cross_validate(fit, 3, seed = 1)$scores
#' compare(fit, logged = update(fit, log(.) ~ .))
#' @export
score <- function(fit, newdata, times = NULL, level = 0.95, wts = NULL, re.form = "marginal", offset = NULL,
                  weights = NULL) {
  if (missing(newdata) || is.null(newdata)) refuse("score() needs newdata; for the training rows, see cross_validate()")
  arguments <- list(times = times, alpha = alpha_of(level), re_form = re_form_of(re.form), offset = offset)
  by_metric(judge(fit, "score", c(arguments, list(weights = weights)), newdata, wts))
}

#' @rdname score
#' @export
calibration_table <- function(fit, newdata = NULL, bins = 10, times = NULL, level = 0.95, wts = NULL, re.form = "auto",
                              offset = NULL, weights = NULL) {
  arguments <- list(bins = bins, times = times, alpha = alpha_of(level), re_form = re_form_of(re.form), offset = offset)
  judge(fit, "calibration_table", c(arguments, list(weights = weights)), newdata, wts)
}

# nolint end

#' @rdname score
#' @export
plot_calibration <- function(fit, newdata = NULL, bins = 10, times = NULL, ...) {
  style <- list(...)
  is_keyword <- names(style) %in% names(formals(calibration_table))
  table <- do.call(calibration_table, c(list(fit, newdata, bins, times), style[is_keyword]))
  traits <- traits_of(fit)
  label <- if (traits$is_censored) "risk" else if (traits$is_probability) "probability" else "mean"
  if (length(unique(table$time)) == 1) label <- paste(label, "by time", table$time[1])
  series <- key_labels(table[seq_len(match("bin", names(table)) - 1)], nrow(table))
  have_own_units <- !traits$is_censored && !traits$is_categorical
  panels <- split(seq_len(nrow(table)), if (have_own_units) series else 1)
  before <- split_device(length(panels))
  on.exit(graphics::par(before))
  colours <- if (nlevels(series) == 1) ink else grDevices::hcl.colors(nlevels(series), "Dark 3")
  for (rows in panels) {
    own <- table[rows, ]
    ends <- unlist(own[c("predicted", "observed", "lower", "upper")])
    title <- if (have_own_units) as.character(series[rows[1]])
    panel(ends, ends, style[!is_keyword],
      xlab = paste("predicted", label), ylab = paste("observed", label), main = title
    )
    graphics::abline(0, 1, col = "grey70")
    graphics::segments(own$predicted, own$lower, own$predicted, own$upper, col = colours[series[rows]])
    graphics::points(own$predicted, own$observed, pch = 19, col = colours[series[rows]])
  }
  if (!have_own_units && nlevels(series) > 1) {
    graphics::legend("topleft", levels(series), col = colours, pch = 19, bty = "n")
  }
  invisible(table)
}

#' @rdname score
#' @export
cross_validate <- function(fit, folds = 5, seed = NULL, cores = getOption("mc.cores", 1), times = NULL, level = 0.95,
                           progress = "auto", ...) {
  require_fit(fit, "pacmim")
  if (length(folds) > 1) folds <- I(in_fitted_rows(fit, folds))
  arguments <- list(
    folds = folds, rng = seed_of(seed), n_jobs = cores, times = times, alpha = alpha_of(level),
    progress = progress_of(progress), ...
  )
  found <- call_python("cross_validate", state = fit$state, arguments = as_mapping(arguments))
  if (!is.null(fit$model)) row.names(found$predictions) <- make.unique(row.names(fit$model)[found$rows])
  list(scores = by_metric(found$scores), predictions = found$predictions)
}

#' @rdname score
#' @export
compare <- function(...) compare_fits(list(...), as.list(substitute(list(...)))[-1])

#' @rdname score
#' @importFrom stats anova
#' @export
anova.pacmim <- function(object, ...) compare_fits(list(object, ...), as.list(substitute(list(object, ...)))[-1])

compare_fits <- function(fits, expressions) {
  if (length(fits) < 2) refuse("a comparison needs at least two fits; for one fit's terms, see inclusion_table()")
  written <- vapply(seq_along(fits), function(k) {
    if (is.language(expressions[[k]])) strtrim(deparse1(expressions[[k]]), 60) else paste("fit", k)
  }, "")
  labels <- make.unique(ifelse(nzchar(names(fits) %||% character(length(fits))), names(fits), written))
  states <- lapply(fits, function(fit) require_fit(fit, "pacmim")$state)
  call_python("compare", states = stats::setNames(states, labels))
}

judge <- function(fit, member, arguments, newdata, wts) {
  require_fit(fit, "pacmim")
  arguments$wts <- if (is.null(newdata)) wts else held_out_weights(fit, newdata, wts)
  at_rows(fit, member, arguments, newdata, has_response = TRUE)
}

# As ask_about(), where the new rows may bring their response.
at_rows <- function(fit, member, arguments, newdata, has_response = FALSE) {
  new <- terms <- response <- NULL
  if (is.null(fit$recipe) || is.null(newdata)) {
    arguments$new <- new_rows(fit, newdata, arguments$offset)$new
  } else {
    carried <- call_python("design_names", state = fit$state)
    new <- new_variables(fit, newdata, carried, with_offset = is.null(arguments$offset))
    terms <- exact_terms(fit, new$columns, smooth = FALSE)
    if (has_response) response <- held_out_response(fit, newdata, "newdata")
  }
  call_python("at_rows",
    state = fit$state, member = member, arguments = as_mapping(arguments), terms = terms, new = new, response = response
  )
}

by_metric <- function(table) if (anyDuplicated(table$metric)) table else `row.names<-`(table, table$metric)
