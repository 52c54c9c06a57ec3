#' Certificates of a fit's risk
#'
#' `certify()` bounds the mean loss of f in new rows, whether or not the model is right or the chains have mixed. With
#' `held_out`, f is `predict()`, for new groups if there are any. Without it the bound is from half of the training
#' rows, and f is the certificate's own `predictor`.
#'
#' `oracle_bound()` is [oracle_inequality()] at the fit's size and shape. Its `holds` is `FALSE` unless the prior and
#' `lam` are the theorem's, and at ordinary sizes it is vacuous.
#'
#' @inheritParams predict.pacmim
#' @param fit A fit. One from [hermite_index()] has only the held-out certificate.
#' @param held_out A data frame, with the response, of rows that the fit has not seen.
#' @param loss By default `"squared"` for numbers, and `"brier"` for classes and events. `"error"` is how often the most
#'   probable outcome is wrong.
#' @param times After `Surv()`, the one time by which the event is predicted.
#' @param clip The most that one squared error counts. Fix it before looking at the rows.
#' @param wts The held-out rows' weights, or their column's name: frequencies if the fit has those, and otherwise
#'   sampling weights. By default they are computed as the fit's were.
#' @param delta The bound holds with probability `1 - delta`.
#' @param C,sigma,Gamma,K,oracle_risk As in [oracle_inequality()]; by default read from the prior or the data.
#' @param object A PAC-Bayes certificate's `predictor`.
#' @param type `"draw"` for one random function, `"moments"` for its mean and standard deviation at each row.
#' @return A `pacmim_bound`, as described in [oracle_inequality()].
#' @examples
#' fit <- pacmim(eruptions ~ waiting, faithful[1:150, ], method = "map", seed = 1)
#' certify(fit, faithful[-(1:150), ], clip = 1)
#' @export
certify <- function(fit, held_out = NULL, clip = NULL, delta = 0.05, offset = NULL, seed = NULL, wts = NULL,
                    loss = NULL, times = NULL) {
  arguments <- list(clip = clip, delta = delta, offset = offset, loss = loss, times = times)
  if (inherits(fit, "hermite_index") && !is.null(held_out)) {
    if (length(c(wts, loss, times))) require_fit(fit, "pacmim")
    if (is.null(clip)) refuse("clip is needed: the most that one squared error counts")
    rows <- new_rows(fit, held_out, offset)
    rows$held_out <- if (is.null(fit$recipe)) rows$new else with_response(fit, rows$new, held_out)
    return(as_bound(ask_at(fit, "certify", rows[names(rows) != "new"], clip = clip, delta = delta)))
  }
  if (!is.null(held_out)) {
    return(as_bound(judge(fit, "certify", arguments, held_out, wts)))
  }
  require_fit(fit, "pacmim")
  if (length(fit$recipe$by_table) || has_learned(fit$terms)) {
    refuse(
      "the formula has a transform, such as scale() or poly(), that learned from every row, so no row is left to ",
      "certify it. Write it with fixed constants, or pass held_out"
    )
  }
  bound <- as_bound(ask_at(fit, "certify", arguments, rng = seed_of(seed), wts = wts))
  bound$predictor <- new_fit(bound$predictor, model = list(frame = fit$model), recipe = fit$recipe)
  if (inherits(bound$predictor, "pacmim")) { # it has only half of the rows
    bound$predictor$model <- fit$model[0, , drop = FALSE]
    bound$predictor$recipe$sources <- lapply(fit$recipe$sources, take_rows, 0)
  }
  bound
}

held_out_weights <- function(fit, held_out, wts) {
  if (is.character(wts)) {
    if (!isTRUE(wts %in% colnames(held_out))) refuse("wts must name one column of held_out")
    wts <- as.data.frame(held_out)[[wts]]
  }
  if (is.null(wts) && any(c("(freq_weights)", "(sample_weights)") %in% names(fit$model))) {
    # They follow any precisions or trials among the recipe's extras.
    name <- utils::tail(setdiff(names(fit$recipe$extras), "successes + failures"), 1)
    wts <- if (length(name)) new_extras(fit, in_fitted_units(fit, held_out, "held_out"))[[name]]
  }
  if (!is.null(wts)) I(wts)
}

with_response <- function(fit, matrix, held_out) {
  python_object("pair", list(first = held_out_response(fit, held_out, "held_out"), second = matrix))
}

held_out_response <- function(fit, held_out, what) {
  held_out <- in_fitted_units(fit, held_out, what)
  require_columns(fit$recipe, fit$recipe$response, held_out)
  require_row_by_row(fit$recipe, label_of(fit$recipe$response))
  y <- as_input_errors(eval(fit$recipe$response, held_out, environment(fit$terms)))
  if (inherits(y, "Surv")) {
    return(as.data.frame(surv_columns(y)))
  }
  if (NCOL(y) == 2 && traits_of(fit)$weights_are_trials) y <- y[, 1] / rowSums(y)
  if (is.logical(y) && length(traits_of(fit)$classes)) y <- factor(y)
  I(if (NCOL(y) == 1) drop_dim(y) else matrix(as.double(unclass(y)), NROW(y)))
}

#' @rdname certify
#' @export
oracle_bound <- function(fit, C = NULL, sigma = NULL, Gamma = NULL, K = NULL, # nolint: object_name_linter.
                         oracle_risk = 0, delta = 0.05) {
  as_bound(ask_posterior(fit, "oracle_bound",
    C = C, sigma = sigma, Gamma = Gamma, K = K, oracle_risk = oracle_risk, delta = delta
  ))
}

#' @rdname certify
#' @export
predict.pacmim_predictor <- function(object, newdata = NULL, type = c("draw", "moments"), offset = NULL, seed = NULL,
                                     ...) {
  refuse_dots(...)
  rows <- new_rows(object, newdata, offset)
  if (choice(type) == "draw") {
    return(by_row(ask_at(object, "predict", rows, rng = seed_of(seed)), object, newdata))
  }
  moments <- ask_at(object, "moments", rows)
  by_row(cbind(mean = moments[[1]], sd = moments[[2]]), object, newdata)
}

#' @export
print.pacmim_predictor <- function(x, ...) {
  cat("Randomised predictor of ", x$response, "; see predict()\n", sep = "")
  invisible(x)
}
