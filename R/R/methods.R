#' Read a fit
#'
#' R's usual methods, for fits from [pacmim()] and [hermite_index()]. [update()], [formula()], [model.frame()] and
#' [weights()] work too.
#'
#' The loadings are weights per standard deviation of each predictor, in indices of variance 1, at the most probable
#' number of indices. The directions are the same indices in the predictors' own units, with length 1. Intervals are
#' equal-tailed.
#'
#' @param object,x A fit, or its summary.
#' @param level The probability of each interval.
#' @param type For `coef()`, `"all"` is a vector of the loadings, named as in `index1:x1`, and then the linear
#'   coefficients; `"loadings"` and `"directions"` are matrices. For `residuals()`, `"quantile"` residuals are
#'   standard normal if the model of the noise fits. For `format()`, the markup; LaTeX needs booktabs.
#' @param parm Names or positions of coefficients; all of them by default.
#' @param ... Not used.
#' @return `summary()` gives an object that prints on one screen. `sigma()` gives the noise's standard deviation.
#'   `fitted()` and `residuals()` are on the response's scale, and include the groups' effects. For classes and for
#'   several responses they are matrices, with a column for each.
#' @examples
#' fit <- pacmim(Volume ~ Girth + Height, trees, method = "map", seed = 1)
#' summary(fit)
#' coef(fit, "loadings")
#' confint(fit, level = 0.9)
#' @export
summary.pacmim_fit <- function(object, level = 0.95, ...) {
  refuse_dots(...)
  warn_of_tangles(object)
  structure(call_python("summary", state = object$state, alpha = alpha_of(level)), class = "pacmim_summary")
}

#' @rdname summary.pacmim_fit
#' @export
format.pacmim_summary <- function(x, type = c("text", "html", "latex"), ...) x[[choice(type)]]

#' @export
print.pacmim_summary <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
}

#' @export
print.pacmim_fit <- function(x, ...) {
  doubts <- NULL
  loadings <- withCallingHandlers(stats::coef(x, "loadings"), pacmim_convergence_warning = function(doubt) {
    doubts <<- conditionMessage(doubt)
    invokeRestart("muffleWarning")
  })
  title <- if (inherits(x, "pacmim")) "Multi-index regression:" else "Hermite index model:"
  writeLines(strwrap(paste(title, strtrim(x$description, 200)), exdent = 2))
  cat(sprintf("Family %s   n %d   indices %d\n", x$family, stats::nobs(x), ncol(loadings)))
  if (ncol(loadings)) {
    size <- apply(abs(loadings), 1, max)
    cat("\nLargest weights per standard deviation:\n")
    print(round(loadings[utils::head(order(-size), min(10, max(1, sum(size >= 0.005)))), , drop = FALSE], 2))
  }
  writeLines(strwrap(doubts))
  invisible(x)
}

#' @rdname summary.pacmim_fit
#' @export
coef.pacmim_fit <- function(object, type = c("all", "loadings", "directions"), ...) {
  warn_of_dots(..., expected = "complete")
  type <- choice(type)
  if (type == "all") ask(object, "params") else as_matrix(ask(object, type))
}

as_matrix <- function(table) matrix(as.double(unlist(table)), nrow(table), ncol(table), dimnames = dimnames(table))

#' @rdname summary.pacmim_fit
#' @export
vcov.pacmim_fit <- function(object, ...) {
  warn_of_dots(..., expected = "complete")
  as_matrix(ask(object, "cov_params"))
}

#' @rdname summary.pacmim_fit
#' @export
confint.pacmim_fit <- function(object, parm, level = 0.95, ...) {
  refuse_dots(...)
  alpha <- alpha_of(level)
  ends <- as_matrix(ask(object, "conf_int", alpha = alpha))
  colnames(ends) <- paste(format(100 * c(alpha / 2, 1 - alpha / 2), trim = TRUE, scientific = FALSE, digits = 3), "%")
  if (missing(parm)) {
    return(ends)
  }
  if (is.character(parm) && length(unknown <- setdiff(parm, rownames(ends)))) {
    refuse("parm names ", quoted(unknown), ", but the coefficients are ", quoted(rownames(ends)))
  }
  ends[parm, , drop = FALSE]
}

#' @rdname summary.pacmim_fit
#' @export
fitted.pacmim_fit <- function(object, ...) {
  warn_of_dots(...)
  by_row(ask(object, "fittedvalues"), object)
}

#' @rdname summary.pacmim_fit
#' @export
residuals.pacmim_fit <- function(object, type = c("response", "quantile"), ...) {
  refuse_dots(...)
  by_row(if (choice(type) == "response") ask(object, "resid") else ask_posterior(object, "resid_quantile"), object)
}

#' @rdname summary.pacmim_fit
#' @importFrom stats nobs
#' @export
nobs.pacmim_fit <- function(object, ...) traits_of(object)$nobs

#' @rdname summary.pacmim_fit
#' @importFrom stats sigma
#' @export
sigma.pacmim_fit <- function(object, ...) sqrt(ask(object, "scale"))

#' @export
formula.pacmim_fit <- function(x, ...) x$formula %||% refuse("this fit was made in Python, so it has no R formula")

# A vector or matrix under the rows' names. The training rows are padded as na.exclude asks.
by_row <- function(values, fit, newdata = NULL) {
  if (is.data.frame(values)) values <- as_matrix(values)
  if (!is.null(labels <- row.names(newdata %||% fit$model))) {
    if (is.array(values)) rownames(values) <- labels else names(values) <- labels
  }
  if (is.null(newdata)) stats::napredict(fit$na.action, values) else values
}

#' Fits as files that Python reads too
#'
#' [saveRDS()] stores a fit for R. These use the format of `save()` and `pacmim.load()` in Python.
#'
#' The file does not hold R's formula. If that transforms a number, as `log(x)` does, the fit that is read back takes
#' new rows as the columns of its design matrix.
#'
#' `read_fit()` runs no code from the file. A Python formula may use arithmetic, comparisons, NumPy's mathematical
#' functions and transforms such as splines; anything else is an error that names it.
#'
#' @param fit A fit, or a certificate's predictor.
#' @param path The file's name.
#' @param trust Whether a Python formula may import and run anything, such as its author's own function.
#' @return `read_fit()` gives the fit.
#' @examples
#' path <- tempfile()
#' write_fit(pacmim(dist ~ speed, cars, method = "map"), path)
#' predict(read_fit(path), data.frame(speed = 10))
#' @export
write_fit <- function(fit, path) {
  call_python("save", state = require_fit(fit, "pacmim_stored")$state, path = path_of(path))
  invisible(fit)
}

#' @rdname write_fit
#' @export
read_fit <- function(path, trust = FALSE) new_fit(call_python("load", path = path_of(path), trust = trust))

likeliest_class <- function(fit, chances) {
  traits <- traits_of(fit)
  if (!traits$is_categorical && !traits$weights_are_trials) refuse("type = \"class\" needs classes, or yes and no")
  y <- fit$model[[1]]
  classes <- if (length(traits$classes)) traits$classes else if (is.logical(y)) c("FALSE", "TRUE") else c("0", "1")
  chosen <- if (is.matrix(chances)) max.col(chances, "first") else 1 + (chances > 0.5)
  stats::setNames(factor(classes[chosen], classes, ordered = is.ordered(y)), rownames(as.matrix(chances)))
}
