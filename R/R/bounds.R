# The arguments keep the papers' symbols.
# nolint start: object_name_linter.

#' The bounds of Steffen (2025)
#'
#' Calculators for the paper's results. At ordinary sample sizes most are vacuous; [certify()] is not.
#'
#' * `oracle_inequality()`: Theorem 1, with the constants that its proof gives.
#' * `theory_lambda()`: the theorem's inverse temperature.
#' * `convergence_rate()`: Corollary 4.
#' * `pac_bayes_bound()`: Lemma 6.
#' * `prior_weight()`: Lemma 9.
#' * `prior_divergence()`: Lemmas 8, 10 and 11.
#' * `wavelet_ball()`: the largest value of a link in the ball of coefficients.
#' * `sample_size()`: the least `n` at which a calculator, here or in [harmonic_bound()], reaches `precision`.
#'
#' @param n,p The numbers of rows and of predictors.
#' @param dim,size,level The number of indices, their non-zero weights, and the wavelets' finest level.
#' @param C,K Bounds on the regression function and on the predictors.
#' @param sigma,Gamma The noise's constants. `Gamma` defaults to `sigma`, which suits Gaussian noise.
#' @param shifts,base,wavelet,radius As in [steffen_prior()].
#' @param oracle_risk The excess risk of the best model of that shape.
#' @param delta The bound holds with probability `1 - delta`.
#' @param alpha The link's smoothness.
#' @param lam The inverse temperature.
#' @param divergence,mean_risk A law's divergence from the prior, and its mean excess risk.
#' @param eta,gamma The radii of the balls about the rows and about the link.
#' @param L The wavelet's constant; by default that of the Daubechies wavelet.
#' @param calculator One of these functions that takes `n`.
#' @param precision The value to reach.
#' @param ... The calculator's other arguments, by name.
#' @return A list of class `pacmim_bound`: its `value`, the `probability` that it is true, whether it is `vacuous`, its
#'   `assumptions` and whether they all hold (`holds`), the `terms` of the value, and `notes`.
#' @examples
#' oracle_inequality(1e6, 10, dim = 2, size = 4, level = 0, C = 3, sigma = 0.1)
#' sample_size(oracle_inequality, precision = 1, p = 10, dim = 2, size = 4, level = 0, C = 3, sigma = 0.1)$value
#' @export
oracle_inequality <- function(n, p, dim, size, level, C, sigma, Gamma = NULL, K = 1, shifts = 6, base = 2,
                              oracle_risk = 0, delta = 0.05) {
  as_bound(calculate("oracle_inequality"))
}

#' @rdname oracle_inequality
#' @export
theory_lambda <- function(n, C, sigma, Gamma = NULL) as_bound(calculate("theory_lambda"))

#' @rdname oracle_inequality
#' @export
convergence_rate <- function(n, alpha, dim, C = 1, shifts = 6, wavelet = NULL) as_bound(calculate("convergence_rate"))

#' @rdname oracle_inequality
#' @export
pac_bayes_bound <- function(n, lam, divergence, mean_risk, C, sigma, Gamma = NULL, delta = 0.05) {
  as_bound(calculate("pac_bayes_bound"))
}

#' @rdname oracle_inequality
#' @export
prior_weight <- function(n, p, dim, size, level, base = 2) as_bound(calculate("prior_weight"))

#' @rdname oracle_inequality
#' @export
prior_divergence <- function(dim, size, level, eta, gamma, C, shifts = 6) as_bound(calculate("prior_divergence"))

#' @rdname oracle_inequality
#' @export
wavelet_ball <- function(dim, level, radius, shifts = 6, wavelet = 3, L = NULL) as_bound(calculate("wavelet_ball"))

# `p` is a formal so that R does not take it for an abbreviation of `precision`.
#' @rdname oracle_inequality
#' @export
sample_size <- function(calculator, precision, p = NULL, ...) {
  name <- Find(function(name) identical(get(name), calculator), getNamespaceExports("pacmim"))
  if (is.null(name) || names(formals(calculator))[1] != "n") {
    refuse("calculator must be one of pacmim's calculators that takes n, such as oracle_inequality")
  }
  arguments <- list(calculator = python_object("calculator", list(name = name)), precision = precision, p = p, ...)
  as_bound(calculate("sample_size", as_mapping(arguments)))
}

#' The bounds of Dudeja and Hsu (2018)
#'
#' Calculators for the paper's results on recovering directions from Hermite moments.
#'
#' * `harmonic_bound()`: Theorem 10, for Algorithm 1 as printed; `corrected_bound()` is for the corrected gradient.
#' * `single_index_bound()`: Theorem 14, for Algorithm 2.
#' * `multi_index_bound()`: Theorems 17 and 27, for Algorithm 3.
#' * `unbounded_link_bound()`: Theorem 32.
#' * `good_degree()`: Lemmas 13 and 16.
#' * `random_start()`: Lemma 43.
#' * `hermite_bounds()`: Lemmas 34 to 36.
#' * `gradient_deviation()`, `statistic_deviation()`: Theorem 48 and Lemma 49.
#'
#' @param n,p The numbers of rows and of predictors.
#' @param degree,coefficient A harmonic, and the link's Hermite coefficient there.
#' @param sup The link's largest absolute value.
#' @param sigma The noise's standard deviation.
#' @param delta The probability of failure in each step.
#' @param unbiased Whether the printed gradient is known to be unbiased for this link.
#' @param R2,mu The mean squares of the link's second and first derivatives, as [hermite_expansion()] gives them.
#' @param dim The number of indices.
#' @param K_CW The Carbery-Wright constant.
#' @param growth The link's polynomial bound, `c(d, T, C)`.
#' @param limit The half-width of the interval.
#' @inherit oracle_inequality return
#' @examples
#' harmonic_bound(1e12, 10, degree = 2, coefficient = 0.5, sup = 2, sigma = 0.1)
#' @export
harmonic_bound <- function(n, p, degree, coefficient, sup, sigma, delta = 0.01, unbiased = FALSE) {
  as_bound(calculate("harmonic_bound"))
}

#' @rdname harmonic_bound
#' @export
corrected_bound <- function(n, p, degree, coefficient, sup, sigma, delta = 0.01) as_bound(calculate("corrected_bound"))

#' @rdname harmonic_bound
#' @export
single_index_bound <- function(n, p, R2, mu, sup, sigma, delta = 0.01, unbiased = FALSE) {
  as_bound(calculate("single_index_bound"))
}

#' @rdname harmonic_bound
#' @export
multi_index_bound <- function(n, p, dim, R2, mu, sup, sigma, delta = 0.01, K_CW = 1, unbiased = FALSE) {
  as_bound(calculate("multi_index_bound"))
}

#' @rdname harmonic_bound
#' @export
unbounded_link_bound <- function(n, p, growth, R2, mu, sigma, dim = 1, delta = 0.01, K_CW = 1, unbiased = FALSE) {
  as_bound(calculate("unbounded_link_bound"))
}

#' @rdname harmonic_bound
#' @export
good_degree <- function(R2, mu, dim = 1) as_bound(calculate("good_degree"))

#' @rdname harmonic_bound
#' @export
random_start <- function(p, delta, degree = 1, dim = 1, R2 = 0, mu = 1, K_CW = 1) as_bound(calculate("random_start"))

#' @rdname harmonic_bound
#' @export
hermite_bounds <- function(degree, limit, dim = 1) as_bound(calculate("hermite_bounds"))

#' @rdname harmonic_bound
#' @export
gradient_deviation <- function(n, p, degree, sup, sigma, delta = 0.01) as_bound(calculate("gradient_deviation"))

#' @rdname harmonic_bound
#' @export
statistic_deviation <- function(n, sup, sigma, delta = 0.01) as_bound(calculate("statistic_deviation"))

# nolint end

#' A link's Hermite expansion, and the objectives that follow from it
#'
#' The population quantities of Dudeja and Hsu (2018).
#'
#' @param link A vectorised function of one number. It is read on a grid of step 2^-12, from -16 to 16.
#' @param degree The highest degree of the expansion or polynomial, or the harmonic of the objective.
#' @param normalize Whether first to scale the link to a mean square of 1.
#' @param cutoff Where the link starts to fall to 0.
#' @param overlap,overlaps Inner products of a direction with the true index. With several indices they are the
#'   columns of a matrix.
#' @param coefficients Hermite coefficients from degree 0; an array, with several indices.
#' @param sigma The noise's standard deviation.
#' @param u,truth Unit vectors: the present direction and the true one.
#' @param gradient `"corrected"` or `"printed"`.
#' @return
#' * `hermite_expansion()`: a list of `coefficients`, `second_moment`, `mu`, `R2` and `order_of_degeneracy`.
#' * `truncate_link()`: the bounded link of Appendix D, a function.
#' * `least_squares_landscape()`, `harmonic_landscape()`: the objectives of Theorems 5 and 8.
#' * `mean_gradient()`: the expectation of Algorithm 1's step.
#' @examples
#' a <- hermite_expansion(cos, degree = 4)$coefficients
#' harmonic_landscape(c(0, 0.5, 1), a, degree = 2)
#' @export
hermite_expansion <- function(link, degree = 10, normalize = FALSE) {
  calculate("hermite_expansion", list(link = tabulate_link(link), degree = degree, normalize = normalize))
}

#' @rdname hermite_expansion
#' @export
truncate_link <- function(link, cutoff) {
  link <- tabulate_link(link)
  truncated <- function(z) call_python("truncated_link", link = link, cutoff = cutoff, z = I(pmin(pmax(z, -16), 16)))
  if (isTRUE(cutoff > 8)) refuse("cutoff must be at most 8, since the link is read from -16 to 16")
  truncated(0) # checks the arguments now
  truncated
}

#' @rdname hermite_expansion
#' @export
least_squares_landscape <- function(overlap, coefficients, degree = NULL, sigma = 0) {
  coefficients <- I(coefficients)
  calculate("least_squares_landscape")
}

#' @rdname hermite_expansion
#' @export
harmonic_landscape <- function(overlaps, coefficients, degree) {
  coefficients <- I(coefficients)
  calculate("harmonic_landscape")
}

#' @rdname hermite_expansion
#' @export
mean_gradient <- function(u, truth, coefficients, degree, gradient = "corrected") {
  calculate("mean_gradient", list(
    u = I(u), truth = I(truth), coefficients = I(coefficients), degree = degree, gradient = gradient
  ))
}

tabulate_link <- function(link) {
  grid <- seq(-16, 16, by = 2^-12)
  values <- as_input_errors(match.fun(link)(grid))
  if (length(values) != length(grid) || !all(is.finite(values))) {
    refuse("link must give a finite value for each element of a vector from -16 to 16")
  }
  python_object("link", list(values = as.double(values), reach = 16))
}

# By default the arguments are those of the function that calls this.
calculate <- function(name, arguments = given_arguments(caller), caller = parent.frame()) {
  call_python("bound", name = name, arguments = arguments)
}

as_bound <- function(fields) {
  fields$assumptions <- vapply(fields$assumptions, identity, NA)
  fields$terms <- vapply(fields$terms, as.double, 0)
  fields$notes <- as.character(fields$notes)
  structure(fields, class = "pacmim_bound")
}

#' @export
print.pacmim_bound <- function(x, ...) {
  chance <- if (x$probability < 1) sprintf(", with probability %.4g", max(x$probability, 0))
  writeLines(c(
    x$name,
    paste0(sprintf("  %s: %.6g", x$quantity, x$value), chance),
    if (x$vacuous) "  Vacuous: it says no more than is true without it.",
    sprintf("  NOT MET: %s", names(which(!x$assumptions))),
    sprintf("    %-22s%.6g", names(x$terms), x$terms),
    strwrap(x$notes, indent = 2, exdent = 2)
  ))
  invisible(x)
}
