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
#' @param data The table that was fitted, to which the columns are added; by default the model frame.
#' @param newdata Rows to predict, in place of `data`.
#' @param interval,se_fit As `interval` and `se.fit` in [predict.pacmim()].
#' @param ... Not used.
#' @return Data frames. `tidy()` has a row for each coefficient, `glance()` one row for the fit, and `augment()` the
#'   rows with `.fitted`, the indices and, for training rows, `.resid`.
#' @examples
#' fit <- pacmim(Volume ~ Girth + Height, trees, method = "map", seed = 1)
#' tidy(fit, conf.int = TRUE)
#' glance(fit)
#' head(augment(fit))
#' @export
tidy.pacmim_fit <- function(x, conf.int = FALSE, conf.level = 0.95, ...) { # nolint: object_name_linter.
  warning_once({
    estimate <- stats::coef(x)
    table <- data.frame(term = names(estimate), estimate = unname(estimate), std.error = unname(ask(x, "bse")))
    if (conf.int) table[c("conf.low", "conf.high")] <- ask(x, "conf_int", alpha = alpha_of(conf.level))
  })
  table
}

#' @rdname tidy.pacmim_fit
#' @export
glance.pacmim <- function(x, ...) {
  dim <- ask(x, "dim")
  data.frame(
    family = x$family, method = ask(x, "method"), dim = dim, dim.prob = dim_probs(x)[[as.character(dim)]],
    sigma = stats::sigma(x), converged = ask(x, "converged"), nobs = stats::nobs(x)
  )
}

#' @rdname tidy.pacmim_fit
#' @export
glance.hermite_index <- function(x, ...) {
  data.frame(
    algorithm = ask(x, "algorithm"), degree = ask(x, "degree"), dim = ask(x, "dim"),
    order.of.degeneracy = ask(x, "order_of_degeneracy") %||% NA_integer_, sigma = stats::sigma(x), nobs = stats::nobs(x)
  )
}

#' @rdname tidy.pacmim_fit
#' @export
augment.pacmim_fit <- function(x, data = NULL, newdata = NULL, interval = c("none", "confidence", "prediction"),
                               se_fit = FALSE, conf.level = 0.95, ...) { # nolint: object_name_linter.
  interval <- choice(interval)
  x$na.action <- NULL
  added <- if (is.null(newdata)) {
    data.frame(.fitted = unname(stats::fitted(x)), .resid = unname(stats::residuals(x)))
  } else {
    data.frame(.fitted = unname(stats::predict(x, newdata)))
  }
  if (interval != "none" || se_fit) {
    found <- stats::predict(require_fit(x, "pacmim"), newdata, interval = interval, level = conf.level, se.fit = TRUE)
    if (interval != "none") added[c(".lower", ".upper")] <- as.data.frame(found$fit)[c("lwr", "upr")]
    if (se_fit) added$.se.fit <- unname(found$se.fit)
  }
  indices <- as.data.frame(stats::predict(x, newdata, type = "index"))
  added[sprintf(".%s", names(indices))] <- indices
  table <- as.data.frame(newdata %||% data %||% x$model[names(x$model) != "(row)"] %||% added[0])
  if (is.null(newdata) && !is.null(data)) added <- added[training_positions(x, table), , drop = FALSE]
  table[names(added)] <- added
  table
}

# For each row of `data`, its position among the rows that were fitted, or NA. Row names say which, or else the order
# does; the response must agree, since a tibble loses its row names when it is sorted.
training_positions <- function(fit, data) {
  y <- if (!is.null(fit$recipe)) try(suppressWarnings(eval(fit$recipe$response, data, environment(fit$terms))), TRUE)
  agrees <- function(rows) {
    !anyNA(rows) && (is.null(y) || isTRUE(all.equal(as.vector(take_rows(y, rows)), as.vector(fit$model[[1]]))))
  }
  by_name <- if (!is.null(fit$model)) list(match(row.names(fit$model), row.names(data)))
  rows <- Find(agrees, c(by_name, if (nrow(data) == length(fit$y)) list(seq_along(fit$y))))
  if (is.null(rows)) refuse("data must be the table that was fitted; pass other rows as newdata")
  match(seq_len(nrow(data)), rows)
}
