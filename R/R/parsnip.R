#' An engine for parsnip
#'
#' `set_engine("pacmim", ...)` works with `linear_reg()`, `logistic_reg()`, `multinom_reg()` and `poisson_reg()`, and
#' takes the arguments of [pacmim()]. `poisson_reg()` has Poisson noise unless `family` says otherwise. Numbers can be
#' predicted as `"numeric"`, `"conf_int"` or `"pred_int"`, and classes as `"class"` or `"prob"`.
#'
#' @param formula,data,weights,... As parsnip passes them. Case weights are frequencies if they are whole numbers, and
#'   otherwise sampling weights.
#' @return A fit from [pacmim()].
#' @examples
#' if (requireNamespace("parsnip")) {
#'   model <- parsnip::set_engine(parsnip::linear_reg(), "pacmim", method = "map", seed = 1)
#'   predict(generics::fit(model, dist ~ speed, cars), data.frame(speed = 10), type = "pred_int")
#' }
#' @aliases pacmim-parsnip
#' @export
pacmim_engine <- function(formula, data, weights = NULL, ...) {
  call <- as.call(list(quote(pacmim), formula, quote(data), ...))
  if (length(weights)) {
    weights <- as.double(weights)
    call[[if (all(weights %% 1 == 0)) "freq_weights" else "sample_weights"]] <- weights
  }
  eval(call)
}

register_engines <- function(...) {
  register_engine("linear_reg", "regression", list())
  register_engine("poisson_reg", "regression", list(family = "poisson"))
  register_engine("logistic_reg", "classification", list(family = "binomial"))
  register_engine("multinom_reg", "classification", list(family = "multinomial"))
}

register_engine <- function(model, mode, defaults) {
  if ("pacmim" %in% parsnip::get_from_env(model)$engine) {
    return(invisible())
  }
  parsnip::set_model_engine(model, mode, "pacmim")
  parsnip::set_dependency(model, "pacmim", "pacmim", mode)
  parsnip::set_fit(model, mode, "pacmim", list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "pacmim", fun = "pacmim_engine"), defaults = defaults
  ))
  parsnip::set_encoding(model, mode, "pacmim", list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE, allow_sparse_x = FALSE
  ))
  predicts <- function(kind, post, ...) {
    arguments <- list(object = quote(object$fit), newdata = quote(new_data), ...)
    parsnip::set_pred(model, mode, "pacmim", kind, list(
      pre = NULL, post = post, func = c(fun = "predict"), args = arguments
    ))
  }
  predicts("raw", NULL)
  if (mode == "regression") {
    ends <- function(found, object) {
      data.frame(.pred_lower = unname(found[, "lwr"]), .pred_upper = unname(found[, "upr"]))
    }
    predicts("numeric", NULL)
    predicts("conf_int", ends, interval = "confidence", level = quote(level))
    predicts("pred_int", ends, interval = "prediction", level = quote(level))
  } else {
    predicts("class", NULL, type = "class")
    predicts("prob", class_chances)
  }
}

# With a column for each level, even one that no fitted row had.
class_chances <- function(found, object) {
  found <- if (is.matrix(found)) found else cbind(1 - found, found)
  chances <- matrix(0, nrow(found), length(object$lvl), dimnames = list(NULL, object$lvl))
  chances[, unlist(traits_of(object$fit)$classes)] <- found
  as.data.frame(chances)
}
