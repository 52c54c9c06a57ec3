# Methods take the names of their generics.
# nolint start: object_name_linter.

#' Compare and check fits with R's usual tools
#'
#' @param object,x A fit from [pacmim()].
#' @param type For `pp_check()`, the name of one of bayesplot's `ppc_` functions without that prefix. By default it is
#'   `"dens_overlay"`, or `"bars"` for classes and small counts. A fit of `Surv()` has Kaplan-Meier curves.
#' @param ndraws How many sets of responses to simulate.
#' @param outcome Of several responses, the name or number of the one to check.
#' @param seed A whole number. `NULL` draws one from R's generator.
#' @param ... Passed to [loo::loo()] or to the `ppc_` function.
#' @return
#' * `logLik()`: the log pointwise predictive density, with `p_loo` as its `df`. So [AIC()] is `-2 * elpd` of
#'   [leave_one_out()].
#' * `family()`: a `"family"` object, with `family`, `link`, `linkfun` and `linkinv`.
#' * `model.matrix()`: the columns of the indices, then the linear ones, without an intercept.
#' * `loo::loo()`: a `psis_loo`, for [loo::loo_compare()]. It counts weights as [leave_one_out()] does. A comparison
#'   of fits to different responses, such as `y` and `log(y)`, gives a warning.
#' * `bayesplot::pp_check()`: a ggplot of the responses against simulated ones.
#' @examples
#' fit <- pacmim(dist ~ speed, cars, seed = 1)
#' AIC(fit)
#' family(fit)
#' head(model.matrix(fit))
#' if (requireNamespace("loo")) loo::loo(fit)
#' if (requireNamespace("bayesplot")) bayesplot::pp_check(fit)
#' @importFrom stats logLik
#' @export
logLik.pacmim <- function(object, ...) {
  warn_of_dots(...)
  found <- ask(object, "loo")
  structure(found$elpd + found$p_loo, df = found$p_loo, nobs = stats::nobs(object), class = "logLik")
}

#' @rdname logLik.pacmim
#' @importFrom stats family
#' @export
family.pacmim <- function(object, ...) {
  link <- stats::make.link(traits_of(object)$link)
  structure(c(list(family = object$family, link = link$name), link[names(link) != "name"]), class = "family")
}

#' @rdname logLik.pacmim
#' @importFrom stats model.matrix
#' @export
model.matrix.pacmim_fit <- function(object, ...) {
  warn_of_dots(...)
  `rownames<-`(as_matrix(call_python("design", state = object$state)), row.names(object$model))
}

#' @rdname logLik.pacmim
#' @exportS3Method loo::loo
loo.pacmim <- function(x, ...) {
  densities <- log_likelihood(x, 1000)
  chains <- traits_of(x)$chains
  scaled <- exp(sweep(densities, 2, apply(densities, 2, max)))
  efficiency <- loo::relative_eff(scaled, rep(seq_len(chains), each = nrow(densities) / chains), cores = 1)
  rows <- rep(seq_len(ncol(densities)), weights_of(x, "freq_weights") %||% 1)
  efficiency <- replace(efficiency, is.na(efficiency), 1)[rows]
  plain <- function() loo::loo(densities[, rows, drop = FALSE], r_eff = efficiency, ...)
  weights <- weights_of(x, "sample_weights")
  found <- if (background_share(x) > 0 || !is.null(weights)) {
    with_pointwise(suppressWarnings(plain()), leave_one_out(x), rows, weights)
  } else if (length(traits_of(x)$grouped_by)) {
    with_pointwise(plain(), leave_one_out(x), rows)
  } else {
    plain()
  }
  # loo_compare() warns if these differ.
  structure(found, yhash = as.vector(as.matrix(x$y)[rows, ]))
}

#' @rdname logLik.pacmim
#' @exportS3Method bayesplot::pp_check
pp_check.pacmim <- function(object, type = NULL, ndraws = 50, outcome = 1, seed = NULL, ...) {
  traits <- traits_of(object)
  y <- object$y
  simulated <- ask(object, "simulate", draws = ndraws, rng = seed_of(seed))
  if (traits$is_censored) {
    if (!is.null(type)) refuse("a fit of Surv() has one check, so it takes no type")
    return(survival_check(y, simulated, call_python("entries", state = object$state)))
  }
  if (is.matrix(y)) {
    position <- if (is.character(outcome)) match(outcome, traits$outcomes) else outcome
    if (!isTRUE(position %in% seq_len(ncol(y)))) refuse("outcome must be one of ", quoted(traits$outcomes))
    y <- y[, position]
    simulated <- matrix(simulated[, , position], ndraws)
  }
  is_few <- traits$is_discrete && all(y %% 1 == 0 & y <= 30)
  name <- paste0("ppc_", type %||% if (is_few) "bars" else "dens_overlay")
  if (!isTRUE(name %in% bayesplot::available_ppc())) refuse("type must name one of bayesplot::available_ppc()")
  plot <- getExportedValue("bayesplot", name)(y, simulated, ...)
  if (name != "ppc_bars" || !length(traits$classes)) {
    return(plot)
  }
  suppressMessages(plot + ggplot2::scale_x_continuous(breaks = seq_along(traits$classes) - 1, labels = traits$classes))
}

# nolint end

# A fit that was read from a file has no model frame, so Python's are asked for.
weights_of <- function(fit, kind) call_python("row_weights", state = fit$state, kind = kind)

# From the densities alone, loo cannot integrate a background out, count the groups' effects, or use sampling weights.
with_pointwise <- function(found, own, rows, weights = NULL) {
  elpd <- own$pointwise$elpd[rows]
  values <- cbind(elpd_loo = elpd, p_loo = own$in_sample[rows] - elpd, looic = -2 * elpd)
  share <- if (is.null(weights)) rep(1, length(rows)) else weights / mean(weights)
  totals <- colSums(share * values)
  found$pointwise[, colnames(values)] <- share * values
  found$pointwise[, "influence_pareto_k"] <- found$diagnostics$pareto_k <- own$pointwise$pareto_k[rows]
  found$estimates[] <- c(totals, sqrt(colSums((share * sweep(values, 2, totals / length(rows)))^2)))
  found[c(colnames(values), paste0("se_", colnames(values)))] <- as.list(found$estimates)
  found
}

# The simulated times are not censored, so their curves stop where the observed one does.
survival_check <- function(y, simulated, entry = NULL) {
  curve <- function(time, event) {
    seen <- list(pmin(time, max(y[, 1])), event & time <= max(y[, 1]))
    if (!is.null(entry)) seen <- list(entry, pmax(seen[[1]], entry + 1e-6 * max(y[, 1])), seen[[2]])
    found <- survival::survfit(do.call(survival::Surv, seen) ~ 1)
    data.frame(time = c(min(entry %||% 0), found$time), survival = c(1, found$surv))
  }
  curves <- lapply(seq_len(nrow(simulated)), function(draw) cbind(curve(simulated[draw, ], TRUE), draw = draw))
  colours <- bayesplot::color_scheme_get()
  steps <- function(table, label, ...) {
    mapping <- do.call(ggplot2::aes, list(quote(time), quote(survival), group = quote(draw), colour = label))
    ggplot2::geom_step(mapping, table, ...)
  }
  ggplot2::ggplot() +
    steps(do.call(rbind, curves), "simulated", alpha = 0.6) +
    steps(cbind(curve(y[, 1], y[, 2]), draw = 0), "observed") +
    ggplot2::scale_colour_manual(NULL, values = c(observed = colours$dark, simulated = colours$light)) +
    bayesplot::bayesplot_theme_get()
}
