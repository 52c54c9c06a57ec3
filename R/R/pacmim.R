#' Bayesian sparse multi-index regression
#'
#' Fits y = g(Wx) + linear terms + noise, where the number of indices, the predictors in each and the link g are
#' unknown. Start with [summary()][summary.pacmim_fit].
#'
#' @section Formulas:
#' R's rules apply, as in [lm()]: `poly()`, `I()`, `offset()`, contrasts and `na.exclude` all work. The predictors need
#' no scaling and no interactions, and the link always has an intercept. A factor enters or leaves an index whole.
#' One of many or rare levels, up to 10,000, is pooled instead: its levels have Gaussian effects. In new rows, a level
#' that the fit did not meet is a new draw from its factor's levels.
#' `.` leaves out the columns that `linear`, the groups and the offset use, and a column given as weights. For many
#' thousands of predictors, put a matrix in the formula: `y ~ X`.
#'
#' lme4's terms give group effects: `(1 | g)`, `(1 + x | g)`, `(1 | a/b)` and `(1 | a) + (1 | b)`. The response may be
#' `cbind(y1, y2)`, for several responses that share their indices, or right-censored times: `Surv(time, event)`,
#' `Surv(start, stop, event)`, or `Surv(time, cause)` for competing risks. Censoring is the cause `"censored"`, or else
#' a factor's first level. `strata(x)` gives each level its own baseline hazard, and `frailty(id)` is `(1 | id)`.
#'
#' @section Conditions:
#' Errors have the class `pacmim_error`, and one of `pacmim_input_error`, `pacmim_setup_error` and
#' `pacmim_internal_error`. Warnings have the class `pacmim_warning`, and those about the chains also
#' `pacmim_convergence_warning`. For a bug report, an error's `details` holds Python's traceback.
#'
#' @param formula The response, and the terms that indices may use.
#' @param data A data frame. Variables that it lacks are taken from the formula's environment.
#' @param subset The rows to use, evaluated in `data`.
#' @param weights Precisions, so that a row's variance is `sigma^2 / weight`; for a binomial proportion, its trials.
#'   For an ordinal or multinomial response they count people, as `freq_weights` do.
#' @param na.action What to do with incomplete rows, as in [lm()]. `na.pass` keeps every row that has a response,
#'   and imputes the other gaps, in the fit and in new rows.
#' @param seed A whole number. `NULL` draws one from R's generator, so that [set.seed()] reproduces the result.
#' @param chains The number of chains. Each starts from its own search.
#' @param cores The number of threads; -1 is every core. It does not change the result.
#' @param ... Must be empty: the arguments after it are given by their full names.
#' @param linear Covariates that are always kept and enter linearly, such as confounders: a one-sided formula, or
#'   names of columns.
#' @param offset A known part of the predictor, evaluated in `data`.
#' @param groups Cluster labels, for random intercepts, evaluated in `data`; or lme4's terms, as a one-sided formula.
#' @param family `"auto"` (`"binomial"` for yes or no, `"negbinomial"` for counts, `"cox"` for `Surv()`, and otherwise
#'   continuous, with the noise's tails and changing variance learned), `"gaussian"`,
#'   `"student"`, `"binomial"`, `"poisson"`, `"negbinomial"`, `"gamma"`, `"ordinal"`,
#'   `"multinomial"`, `"cox"`, `"weibull"` or [quantile_family()]; for many zeros `"hurdle"`, `"zeroinflated"` or
#'   `"tweedie"`; for proportions `"beta"`; for the mean alone `"quasibinomial"` or `"quasipoisson"`. R's `gaussian`,
#'   `binomial`, `poisson`, `quasibinomial`, `quasipoisson` and `Gamma("log")` will do too, and bring their links.
#'   A binomial response is 0 or 1, logical, a factor of two levels, a proportion, or
#'   `cbind(successes, failures)`; an ordinal one is an ordered factor.
#' @param dim The number of indices. `NULL` lets the data choose, 0 included.
#' @param max_dim The most indices that the posterior may choose.
#' @param indices A list with, for each index, the terms open to it (names or a one-sided formula), or `NULL` for all.
#' @param basis The link's basis: `"auto"`, `"hermite"`, `"fourier"` or `"wavelet"`.
#' @param interactions How many indices may meet in one term of the link, or `"auto"`. 1 is projection pursuit.
#' @param prior [pacmim_prior()] or [steffen_prior()].
#' @param method `"mcmc"`, or `"map"` for the best model of a search, with intervals that take its form as known.
#' @param draws The draws to keep from each chain. `NULL` samples until the diagnostics pass, or up to a cap.
#' @param warmup The sweeps that each chain discards first.
#' @param lam The Gibbs posterior's inverse temperature, in units of 1 / y^2. `NULL` learns the noise.
#' @param progress Whether a long fit shows a bar; `"auto"` does in an interactive session.
#' @param checkpoint A file that is written as the chains run. The same call, which needs a `seed`, resumes from it.
#' @param background Whether the fit may put a smooth background beside its strong indices, in place of many weak
#'   ones. It never does with `dim`, `indices`, blocks or `interactions = 1`.
#' @param keep Variables whose main effects are never shrunk, such as a treatment: a one-sided formula, or names.
#' @param freq_weights How many times each row counts, evaluated in `data`.
#' @param sample_weights Sampling weights, on any scale, evaluated in `data`.
#' @param link For a binomial or ordinal response: `"logit"` (the default), `"probit"` or `"cloglog"`.
#' @param blocks A list of [pacmim_block()]s, as `index()` declares them in the formula, or [pacmim_lags()].
#' @param cluster Labels of the units that were sampled, within which intervals allow for any dependence; evaluated in
#'   `data`. The formula may give them as `cluster(id)`.
#' @param sample_strata Labels of a survey's strata, evaluated in `data`. A cluster's label holds within its stratum.
#' @param design A design from `survey::svydesign()`, in place of `data`, `sample_weights`, `cluster` and
#'   `sample_strata`. Its first stage is used, as if sampled with replacement.
#' @param time Dates or whole numbers that order the rows, evaluated in `data`. The noise is then serially correlated.
#' @param series Labels of separate series, each with its own times, evaluated in `data`.
#' @param cyclic The periods of variables, as in `c(hour = 24)`. The term `cyclic(hour, 24)` says the same.
#' @param entry When each row comes under observation, evaluated in `data`: the start in `Surv(start, stop, event)`.
#' @param strata Labels, each of which has its own baseline hazard, evaluated in `data`.
#' @param proportional Whether to forbid effects on a hazard that change with time, as `"weibull"` always does.
#' @return A list of class `pacmim`. It holds plain data, so [saveRDS()] stores it.
#' @seealso [predict.pacmim()], [effects.pacmim()], [plot.pacmim()], [inclusion_probs()], [diagnostics()],
#'   [certify()], [pacmim_setup()].
#' @examples
#' fit <- pacmim(log(Ozone) ~ Solar.R + Wind + Temp, airquality, linear = ~Month, method = "map", seed = 1)
#' summary(fit)
#'
#' # A treatment that is kept, repeated measures, and counts
#' effects(pacmim(len ~ supp + dose, ToothGrowth, keep = ~supp, method = "map"))
#' VarCorr(pacmim(weight ~ Time + (1 + Time | Chick), ChickWeight, family = "gaussian", method = "map"))
#' effects(pacmim(breaks ~ wool + tension, warpbreaks, family = poisson, method = "map"), comparison = "ratio")
#' @export
pacmim <- function(formula, data = NULL, subset = NULL, weights = NULL,
                   na.action = getOption("na.action"), # nolint: object_name_linter.
                   seed = NULL, chains = 4, cores = getOption("mc.cores", -1), ...,
                   linear = NULL, offset = NULL, groups = NULL, family = "auto", dim = NULL, max_dim = NULL,
                   indices = NULL, basis = "auto", interactions = "auto", prior = NULL, method = "mcmc",
                   draws = NULL, warmup = NULL, lam = NULL, progress = "auto", checkpoint = NULL, background = TRUE,
                   keep = NULL, freq_weights = NULL, sample_weights = NULL, link = NULL, blocks = NULL,
                   cluster = NULL, sample_strata = NULL, design = NULL, time = NULL, series = NULL, cyclic = NULL,
                   entry = NULL, strata = NULL, proportional = FALSE) {
  refuse_dots(...)
  extras <- unevaluated(c("subset", "offset", "groups", weight_kinds, design_fields), environment())
  formula <- formula_of(formula, parent.frame())
  if (!is.null(design)) {
    survey <- read_survey(design, data, extras, c(all.vars(formula), all.vars(match.call())))
    data <- survey$data
    extras <- survey$extras
  }
  chosen <- family_of(family, link)
  family <- chosen$family
  lags <- as_input_errors(read_lags(formula, data, blocks, extras))
  data <- lags$data
  extras$unreached <- lags$unreached
  declared <- as_input_errors(read_blocks(lags$formula, data, lags$blocks))
  model <- as_input_errors(read_model(declared$formula, data, linear, extras, na.action, family))
  if (declared$is_in_formula || length(c(lags$past, model$periods))) {
    model[c("formula", "description")] <- list(formula, deparse1(formula))
  }
  may_pool <- is.null(dim) && is.null(indices) && !identical(attr(prior, "python"), "SteffenPrior")
  design <- as_input_errors(build_design(model, family, keep, may_pool))
  design$data$past <- lags$past$stored
  design$recipe$past <- lags$past
  tell_of_gaps(model)
  if (!is.null(checkpoint)) {
    checkpoint <- path_of(checkpoint, "checkpoint")
    if (is.null(seed)) refuse("checkpoint needs a seed, so that the same call can resume from it")
  }
  made <- call_python("fit",
    data = design$data[names(design$data) != "keep"],
    model = list(
      family = family, dim = dim, max_dim = max_dim, indices = index_sets(indices),
      basis = basis, interactions = interactions, prior = prior, background = background, link = chosen$link,
      keep = design$data$keep, blocks = declared$blocks, proportional = proportional,
      cyclic = if (length(periods <- c(model$periods, as.list(cyclic)))) periods
    ),
    options = list(
      method = method, chains = chains, draws = draws, warmup = warmup, lam = lam, n_jobs = cores,
      rng = seed_of(seed), progress = progress_of(progress), checkpoint = checkpoint
    )
  )
  new_fit(made$state, match.call(), model, design$recipe, made$about)
}

#' Directions from Hermite moments
#'
#' The estimators of Dudeja and Hsu (2018). They are fast and give dense directions, for predictors that are close to
#' Gaussian and far fewer than the rows.
#'
#' @inheritParams pacmim
#' @param algorithm `"auto"` whitens the predictors, searches over degrees and transformations of the response, and
#'   refines by least squares. The others are the paper's, which take the predictors as standard normal:
#'   `"algorithm1"`, `"algorithm2"`, `"algorithm3"`, `"opt1"`, `"ascent"`, `"ade"` and `"phd"`.
#' @param degree The harmonic that `"algorithm1"` and `"ascent"` use; for the others, the highest degree.
#' @param gradient `"corrected"`, or `"printed"` for the paper's, which is biased for some links.
#' @param fit A fit from `hermite_index()`.
#' @return `hermite_index()` gives a list of class `hermite_index`, with the methods in [summary.pacmim_fit()].
#'   `hermite_spectrum()` gives, by degree, the link's coefficient, its share of the variance and a p-value.
#' @examples
#' set.seed(1)
#' X <- matrix(rnorm(5000), 1000)
#' y <- (X[, 1] + X[, 2])^2 + rnorm(1000, sd = 0.1)
#' fit <- hermite_index(y ~ X)
#' coef(fit, "directions")
#' hermite_spectrum(fit)
#' @export
hermite_index <- function(formula, data = NULL, subset = NULL,
                          na.action = getOption("na.action"), # nolint: object_name_linter.
                          seed = NULL, ..., algorithm = "auto", degree = NULL, dim = 1, gradient = "corrected") {
  refuse_dots(...)
  formula <- formula_of(formula, parent.frame())
  model <- as_input_errors(read_model(formula, data, NULL, list(subset = substitute(subset)), na.action))
  if (length(c(model$offsets, model$bars))) refuse("hermite_index() takes no offset and no groups")
  if (length(model$periods)) refuse("hermite_index() takes no cyclic()")
  model$imputes <- FALSE
  if (NCOL(model$frame[[1]]) > 1) refuse("the response must be one column")
  design <- as_input_errors(build_design(model))
  options <- list(algorithm = algorithm, degree = degree, dim = dim, gradient = gradient, rng = seed_of(seed))
  new_fit(call_python("fit_hermite", data = design$data, options = options), match.call(), model, design$recipe)
}

#' @rdname hermite_index
#' @export
hermite_spectrum <- function(fit) {
  table <- ask(require_fit(fit, "hermite_index"), "spectrum")
  data.frame(degree = seq_len(nrow(table)), table, row.names = NULL)
}

# A fit that was made in Python has a state and nothing else.
new_fit <- function(state, call = NULL, model = NULL, recipe = NULL, about = call_python("describe", state = state)) {
  class <- switch(state$kind,
    MultiIndexResults = c("pacmim", "pacmim_fit"),
    HermiteIndexResults = c("hermite_index", "pacmim_fit"),
    RandomizedPredictor = "pacmim_predictor"
  )
  fit <- list(
    state = state, call = call, formula = model$formula, model = model$frame, recipe = recipe,
    terms = attr(model$frame, "terms"), na.action = attr(model$frame, "na.action"), weights = model$frame[["(weights)"]]
  )
  structure(c(fit, about), class = c(class, "pacmim_stored"))
}

formula_of <- function(formula, caller) {
  if (!inherits(formula, "formula") && !(is.character(formula) && length(formula) == 1) && !is.call(formula)) {
    refuse("the first argument must be a formula, such as y ~ . or, for a matrix of predictors, y ~ X")
  }
  as_input_errors(stats::as.formula(formula, caller))
}

index_sets <- function(indices) {
  if (!is.null(indices) && !is.list(indices)) refuse("indices must be a list, such as list(c(\"x1\", \"x2\"), NULL)")
  if (!is.null(indices)) lapply(unname(indices), term_names)
}

term_names <- function(set) if (inherits(set, "formula")) I(term_labels(stats::terms(set))) else set
