#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' A fit as tidy tables
#'
#' @param x A fit from [pacmim()] or [hermite_index()].
#' @param conf.int Whether to add intervals.
#' @param conf.level The probability of the intervals.
#' @param exponentiate Whether to give the linear coefficients and their intervals as ratios of odds, rates or hazards.
#'   Standard errors, as in broom, and the indices' weights stay as they are.
#' @param data The table that was fitted, to which the columns are added; by default the model frame.
#' @param newdata Rows to predict, in place of `data`.
#' @param interval,se_fit,type.predict As `interval`, `se.fit` and `type` in [predict.pacmim()].
#' @param ... For `augment()`, `which`, `times` and `re.form` of [predict.pacmim()].
#' @return Data frames. `tidy()` has a row for each coefficient, `glance()` one row for the fit, and `augment()` the
#'   rows with `.fitted`, the indices and, for training rows, `.resid`. Training rows have their own groups' effects.
#'   With classes, several responses or `times`, each has its own column, as in `.fitted_setosa`.
#' @examples
#' fit <- pacmim(Volume ~ Girth + Height, trees, method = "map", seed = 1)
#' tidy(fit, conf.int = TRUE)
#' glance(fit)
#' head(augment(fit))
#' @export
tidy.pacmim_fit <- function(x, conf.int = FALSE, conf.level = 0.95, ..., # nolint: object_name_linter.
                            exponentiate = FALSE) {
  warn_of_dots(..., expected = c("effects", "parametric"))
  warning_once({
    estimate <- stats::coef(x)
    table <- data.frame(
      term = as.character(names(estimate)), estimate = unname(estimate), std.error = unname(ask(x, "bse"))
    )
    if (conf.int) table[c("conf.low", "conf.high")] <- ask(x, "conf_int", alpha = alpha_of(conf.level))
    if (exponentiate) exponentiated(table, length(stats::coef(x, "loadings"))) else table
  })
}

exponentiated <- function(table, weights) {
  if (weights) {
    message(
      "exponentiate applies to the linear terms, and not to the weights of an index. ",
      "For a variable in an index, see effects(fit, comparison = )."
    )
  }
  columns <- intersect(names(table), c("estimate", "conf.low", "conf.high"))
  table[columns] <- lapply(table[columns], function(values) ifelse(seq_along(values) > weights, exp(values), values))
  table
}

#' @rdname tidy.pacmim_fit
#' @export
glance.pacmim <- function(x, ...) {
  warn_of_dots(...)
  dim <- ask(x, "dim")
  sigma <- stats::sigma(x)
  data.frame(
    family = x$family, method = ask(x, "method"), dim = dim, dim.prob = dim_probs(x)[[as.character(dim)]],
    sigma = if (length(sigma) == 1) sigma else NA_real_, converged = ask(x, "converged"), nobs = stats::nobs(x)
  )
}

#' @rdname tidy.pacmim_fit
#' @export
glance.hermite_index <- function(x, ...) {
  warn_of_dots(...)
  data.frame(
    algorithm = ask(x, "algorithm"), degree = ask(x, "degree"), dim = ask(x, "dim"),
    order.of.degeneracy = ask(x, "order_of_degeneracy") %||% NA_integer_, sigma = stats::sigma(x), nobs = stats::nobs(x)
  )
}

#' @rdname tidy.pacmim_fit
#' @export
augment.pacmim_fit <- function(x, data = NULL, newdata = NULL, interval = c("none", "confidence", "prediction"),
                               se_fit = FALSE, conf.level = 0.95, ..., # nolint: object_name_linter.
                               type.predict = "response") { # nolint: object_name_linter.
  interval <- choice(interval)
  x$na.action <- NULL
  arguments <- list(object = x, newdata = newdata, type = type.predict, ...)
  found <- predicted_columns(with_own_groups(arguments), interval, se_fit, conf.level)
  if (is.null(newdata) && type.predict == "response" && !...length()) {
    found <- append(found, list(.resid = stats::residuals(x)), 1)
  }
  added <- do.call(cbind, unname(Map(as_columns, found, names(found))))
  indices <- as.data.frame(stats::predict(x, newdata, type = "index"))
  added[sprintf(".%s", names(indices))] <- indices
  table <- as.data.frame(newdata %||% data %||% x$model[names(x$model) != "(row)"] %||% added[0])
  if (is.null(newdata) && !is.null(data)) added <- added[training_positions(x, table), , drop = FALSE]
  table[names(added)] <- added
  table
}

# The training rows get their own groups' effects, as in fitted().
with_own_groups <- function(arguments) {
  is_default <- is.null(arguments$newdata) && inherits(arguments$object, "pacmim") && !"re.form" %in% names(arguments)
  c(arguments, if (is_default) list(re.form = "conditional"))
}

predicted_columns <- function(arguments, interval, se_fit, level) {
  if (interval == "none" && !se_fit) {
    return(list(.fitted = do.call(stats::predict, arguments)))
  }
  require_fit(arguments$object, "pacmim")
  found <- do.call(stats::predict, c(arguments, interval = interval, level = level, se.fit = TRUE))
  ends <- if (interval == "none") list(found$fit) else c(asplit(found$fit, 2))
  names(ends) <- c(".fitted", ".lower", ".upper")[seq_along(ends)]
  c(ends, if (se_fit) list(.se.fit = found$se.fit))
}

as_columns <- function(values, name) {
  labels <- if (length(dim(values)) == 2) paste0(name, "_", colnames(values)) else name
  stats::setNames(as.data.frame(matrix(values, ncol = length(labels))), labels)
}

# For each row of `data`, its position among the rows that were fitted, or NA. Row names say which, or else the order
# does; the response must agree, since a tibble loses its row names when it is sorted.
training_positions <- function(fit, data) {
  y <- if (!is.null(fit$recipe)) try(suppressWarnings(eval(fit$recipe$response, data, environment(fit$terms))), TRUE)
  agrees <- function(rows) {
    !anyNA(rows) && (is.null(y) || isTRUE(all.equal(as.vector(take_rows(y, rows)), as.vector(fit$model[[1]]))))
  }
  by_name <- if (!is.null(fit$model)) list(match(row.names(fit$model), row.names(data)))
  rows <- Find(agrees, c(by_name, if (nrow(data) == NROW(fit$y)) list(seq_len(nrow(data)))))
  if (is.null(rows)) refuse("data must be the table that was fitted; pass other rows as newdata")
  match(seq_len(nrow(data)), rows)
}
