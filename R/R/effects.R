#' Effects and contrasts
#'
#' What moving a variable does to the response, averaged over the training rows and over every number of indices.
#'
#' A variable moves with every term that is a function of it alone, such as `log(x)` or `poly(x, 2)`, and with the
#' interactions of those terms. Such terms are exact at the variable's observed values, interpolated between them, and
#' refused beyond them. A term of several variables, such as `I(a / b)`, and a factor made in the formula, such as
#' `factor(cyl)`, count as variables of their own; if `a` is in another term too, a warning says so.
#'
#' @param object,fit A fit from [pacmim()].
#' @param variables,variable Names of variables; by default, all.
#' @param level The probability of the intervals.
#' @param a,b Named lists that set some variables; the others stay as observed.
#' @param q A probability.
#' @param points The size of the grid.
#' @param mcse Whether to add a column with the Monte Carlo error of each estimate.
#' @param count How many directions to give.
#' @param ... Not used.
#' @return
#' * `effects()`: the change from each number's lower quartile to its upper one, and from a factor's first level to
#'   each other.
#' * `marginal_effects()`: average derivatives.
#' * `effect_contrast()`: the average response at `a` less that at `b`.
#' * `at_quantile()`: a setting for `a` or `b`, with the variables (by default the indices' numeric ones) at a quantile.
#' * `accumulated_effects()`: one variable's accumulated local effect, centred at 0.
#' * `principal_directions()`: the directions in which the fitted predictor changes most, per standard deviation of
#'   each numeric variable, and their shares. They can be reported where single indices cannot.
#' @examples
#' fit <- pacmim(Volume ~ Girth + Height, trees, method = "map", seed = 1)
#' effects(fit)
#' marginal_effects(fit)
#' effect_contrast(fit, at_quantile(fit, 0.75), at_quantile(fit, 0.5))
#' @importFrom stats effects
#' @export
effects.pacmim <- function(object, variables = NULL, level = 0.95, ..., mcse = FALSE) {
  refuse_dots(...)
  warn_of_tangles(object, variables)
  table <- ask(object, "effects", variables = variables, alpha = alpha_of(level), mcse = mcse)
  table[c("from", "to")] <- lapply(table[c("from", "to")], function(ends) {
    is_number <- is.character(ends) & !table$variable %in% object$factors & grepl("^-?\\d*\\.\\d{5}", ends)
    replace(ends, is_number, signif(as.double(ends[is_number]), 4))
  })
  table
}

#' @rdname effects.pacmim
#' @export
marginal_effects <- function(fit, variables = NULL, level = 0.95, mcse = FALSE) {
  then <- list(summary_frame = list(alpha = alpha_of(level), mcse = mcse))
  table <- ask_posterior(fit, "get_margeff", variables = variables, then = then)
  warn_of_tangles(fit, variables)
  table <- with_labels(table, "term")
  table$term <- sub("\\[T\\.(.*)\\]$", "\\1", table$term)
  stats::setNames(table, sub("dy/dx", "estimate", names(table), fixed = TRUE))
}

#' @rdname effects.pacmim
#' @export
effect_contrast <- function(fit, a, b, level = 0.95, mcse = FALSE) {
  require_fit(fit, "pacmim")
  settings <- list(a = read_setting(fit, a, "a"), b = read_setting(fit, b, "b"))
  warn_of_tangles(fit, c(names(a), names(b)))
  as.data.frame(as.list(ask_at(fit, "contrast", settings, alpha = alpha_of(level), mcse = mcse)))
}

#' @rdname effects.pacmim
#' @export
at_quantile <- function(fit, q, variables = NULL) ask_posterior(fit, "quantiles", q = q, variables = variables)

#' @rdname effects.pacmim
#' @export
accumulated_effects <- function(fit, variable, level = 0.95, points = 21, mcse = FALSE) {
  table <- ask_posterior(fit, "accumulated_effects",
    variable = variable, alpha = alpha_of(level), points = points, mcse = mcse
  )
  warn_of_tangles(fit, variable)
  table
}

#' @rdname effects.pacmim
#' @export
principal_directions <- function(fit, count = 2, level = 0.95) {
  ask_posterior(fit, "principal_directions", count = count, alpha = alpha_of(level))
}

read_setting <- function(fit, setting, what) {
  setting <- as.list(setting)
  if (sum(nzchar(names(setting))) != length(setting) || any(lengths(setting) != 1)) {
    refuse(what, " must give each variable one value, as in list(x1 = 0.5)")
  }
  as_mapping(Map(read_value, setting, names(setting), MoreArgs = list(fit = fit, what = what)))
}

read_value <- function(value, name, fit, what) {
  if (is.factor(value) || (name %in% fit$factors && !is.null(fit$recipe))) {
    return(as.character(value))
  }
  limits <- fit$recipe$limits[[name]]
  if (isTRUE(value < limits[1] | value > limits[2])) {
    refuse(
      what, " sets ", quoted(name), " outside its observed range, ", paste(signif(limits, 4), collapse = " to "),
      ", where its terms are not known; use predict()"
    )
  }
  unclass(value)
}

warn_of_tangles <- function(fit, variables = NULL) {
  tangled <- if (is.null(variables)) fit$recipe$tangled else intersect(fit$recipe$tangled, variables)
  if (length(tangled) && inherits(fit, "pacmim")) {
    caution(
      quoted(tangled), " is in several terms that cannot move together, so each term's effect holds the others ",
      "fixed. For the whole effect, compare predict() at two settings"
    )
  }
}

# The row names as a first column.
with_labels <- function(table, name) {
  data.frame(stats::setNames(list(row.names(table)), name), `row.names<-`(table, NULL), check.names = FALSE)
}
