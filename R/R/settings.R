#' Priors, and the quantile family
#'
#' Values for the `prior` and `family` of [pacmim()], which checks them. A setting that is left `NULL` has the default
#' given below.
#'
#' `pacmim_prior()` sets the default prior. `steffen_prior()` is the prior of Steffen (2025) as published: it acts on
#' the data in their own units, and suits predictors between -1 and 1 and a response of order 1.
#'
#' @param base Each further index is `base` times less likely; 2.
#' @param sparsity An index has more than s columns with probability `(s + 1)^-sparsity`; 1.
#' @param straighten Whether an index may use skewed columns on a shifted logarithmic scale; `TRUE`.
#' @param link `"wavelet"`, the default, is the estimator of Theorem 1, `"fourier"` that of Remark 5, and `"pursuit"`
#'   the sum of ridge functions of Section 4.
#' @param radius Of the ball of coefficients; 10,000 for wavelets and otherwise 100.
#' @param wavelet The order of the Daubechies wavelet; 3.
#' @param shifts The paper's N; 6.
#' @param max_terms The most coefficients in a link; 3,000.
#' @param sigma,Gamma The noise's constants in Assumption A. With `sigma`, `lam` defaults to the theory's.
#' @param standardize Whether to map each predictor's range to -1 to 1, and standardise the response; `FALSE`.
#' @param step,spread The step and spread of the `"pursuit"` sampler; 0.5 and `1 / sqrt(lam)`.
#' @param q The quantile, between 0 and 1.
#' @return A list of class `pacmim_setting`.
#' @examples
#' pacmim(dist ~ speed, cars, family = quantile_family(0.9), prior = pacmim_prior(base = 4), method = "map")
#' @export
pacmim_prior <- function(base = NULL, sparsity = NULL, straighten = NULL) python_object("Prior", given_arguments())

#' @rdname pacmim_prior
#' @export
steffen_prior <- function(link = NULL, radius = NULL, base = NULL, wavelet = NULL, shifts = NULL, max_terms = NULL,
                          sigma = NULL, Gamma = NULL, # nolint: object_name_linter.
                          standardize = NULL, step = NULL, spread = NULL) {
  python_object("SteffenPrior", given_arguments())
}

#' @rdname pacmim_prior
#' @export
quantile_family <- function(q = 0.5) python_object("Quantile", list(q = q))

# The calling function's arguments, by name.
given_arguments <- function(frame = parent.frame()) {
  as_input_errors(as_mapping(lapply(stats::setNames(nm = ls(frame)), get, frame)))
}
