#' @importFrom nlme ranef
#' @export
nlme::ranef

#' @importFrom nlme fixef
#' @export
nlme::fixef

#' @importFrom nlme VarCorr
#' @export
nlme::VarCorr

#' Group effects and their variances
#'
#' @param object A fit from [pacmim()] with groups.
#' @param x Such a fit; for `as.data.frame()`, its `ranef()`.
#' @param level The probability of the intervals.
#' @param sigma,row.names,optional,... Not used.
#' @return
#' * `ranef()`: as in lme4, a list with a data frame for each grouping, of levels by terms. `as.data.frame()` of it has
#'   `group`, `level`, `term`, `estimate`, `se`, `lower` and `upper`.
#' * `fixef()`: the coefficients that all groups share, as [coef()] gives them.
#' * `VarCorr()`: a data frame of the standard deviations and correlations, with intervals; the noise's comes last.
#' @examples
#' fit <- pacmim(circumference ~ age + (1 | Tree), Orange, family = "gaussian", method = "map", seed = 1)
#' ranef(fit)
#' as.data.frame(ranef(fit))
#' VarCorr(fit)
#' @export
ranef.pacmim <- function(object, level = 0.95, ...) {
  warn_of_dots(..., expected = "condVar")
  table <- ask(object, "ranef", alpha = alpha_of(level))
  in_order <- function(labels) factor(labels, unique(labels))
  terms <- replace(as.character(table$term), table$term == "Intercept", "(Intercept)")
  terms <- if (is.null(table$outcome)) terms else paste0(table$outcome, ":", terms)
  effects <- lapply(split(seq_len(nrow(table)), in_order(table$group)), function(rows) {
    as.data.frame(tapply(table$estimate[rows], lapply(list(table$level[rows], terms[rows]), in_order), identity))
  })
  structure(effects, table = table, class = "pacmim_ranef")
}

#' @rdname ranef.pacmim
#' @export
as.data.frame.pacmim_ranef <- function(x, row.names = NULL, optional = FALSE, ...) { # nolint: object_name_linter.
  attr(x, "table")
}

#' @export
print.pacmim_ranef <- function(x, ...) {
  print(unclass(x)[names(x)], ...)
  invisible(x)
}

#' @rdname ranef.pacmim
#' @export
fixef.pacmim <- function(object, ...) stats::coef(object)

#' @rdname ranef.pacmim
#' @export
VarCorr.pacmim <- function(x, sigma = 1, ..., level = 0.95) { # nolint: object_name_linter.
  refuse_dots(...)
  ask(x, "variance_components", alpha = alpha_of(level))
}
