#' Plot a fit
#'
#' @param x A fit. For one from [hermite_index()], the plot is the response and the fit against one index.
#' @param type
#' * `"effects"`: accumulated local effects, with a panel for each of `variables`.
#' * `"link"`: the link along one index, with partial residuals, or its surface over two.
#' * `"loadings"`: the weights with their intervals and inclusion probabilities.
#' * `"dim"`: the posterior of the number of indices.
#' * `"residuals"`: quantile residuals against the fitted values, and against normal quantiles. Classes have
#'   their calibration, and survival its curves against Kaplan and Meier's.
#' * `"trace"`: each chain's log risk, model size and number of indices.
#' * `"directions"`: the fit along the first two [principal_directions()].
#' * `"prediction"`: [average_prediction()] at `at`. One number, or `times`, gives a curve for each level or key; two
#'   numbers give contours, blank where there are no data.
#' * `"calibration"`: [plot_calibration()].
#' * `"weights"` and `"mixture"`: [index_weights()] and [mixture_effect()], to which `...` passes their arguments.
#'   A fit whose probable terms are all blocks shows its weights by default.
#' * `"lags"`: [lag_effects()] of `variables` at `at`; `...` passes its `reference` and its other arguments.
#' @param variables Names of variables; by default the six most probable.
#' @param index The number of one index, or of two.
#' @param level The probability of the intervals.
#' @param columns How many columns `"loadings"` shows.
#' @param ... Graphical parameters for each panel, such as `main` or `ylim`; for `"prediction"`, also the other
#'   arguments of [average_prediction()].
#' @param at As in [average_prediction()].
#' @param by For `"effects"` and `"prediction"`, names of variables whose combinations get a curve each.
#' @return The numbers that were drawn, invisibly.
#' @examples
#' fit <- pacmim(Volume ~ Girth + Height, trees, method = "map", seed = 1)
#' plot(fit)
#' plot(fit, "link")
#' plot(fit, "prediction", at = c("Girth", "Height"))
#' @export
plot.pacmim <- function(x,
                        type = c("effects", "link", "loadings", "dim", "residuals", "trace", "directions",
                                 "prediction", "calibration", "weights", "mixture", "lags"),
                        variables = NULL, index = 1, level = 0.95, columns = 15, ..., at = NULL, by = NULL) {
  style <- list(...)
  type <- if (missing(type) && !is.null(at)) "prediction" else choice(type)
  if (!is.null(at) && !type %in% c("prediction", "lags")) refuse("at is for type = \"prediction\" or \"lags\"")
  if (!is.null(by) && !type %in% c("effects", "prediction", "mixture", "lags")) {
    refuse("by is for the plots of effects and predictions, and of a mixture or lags")
  }
  invisible(warning_once(switch(type,
    prediction = plot_prediction(x, at, by, level, style),
    effects = plot_effects(x, variables %||% leading_variables(x), by, level, style),
    link = if (length(index) == 2) plot_surface(x, index, style) else plot_curve(x, index, level, style),
    loadings = plot_loadings(x, level, columns, style),
    calibration = do.call(plot_calibration, c(list(x, level = level), style)),
    weights = plot_weights(x, level, style),
    mixture = plot_mixture(x, by, level, style),
    lags = plot_lags(x, variables, at, by, level, style),
    dim = plot_dim(x, style),
    residuals = plot_residuals(x, style),
    trace = plot_trace(x, style),
    directions = plot_directions(x, style)
  )))
}

#' @rdname plot.pacmim
#' @export
plot.hermite_index <- function(x, index = 1, ...) {
  x$na.action <- NULL
  indices <- stats::predict(x, type = "index")
  if (!isTRUE(index %in% seq_len(ncol(indices)))) refuse("index must be one of the fit's ", ncol(indices), " indices")
  table <- data.frame(value = indices[, index], response = x$y, fitted = stats::fitted(x))
  panel(table$value, table$response, list(...), xlab = colnames(indices)[index], ylab = x$response)
  dots(table$value, table$response)
  graphics::points(table$value, table$fitted, pch = 20, cex = 0.5, col = ink)
  invisible(table)
}

leading_variables <- function(fit) {
  table <- ask(fit, "effects")
  table <- table[order(-round(table$inclusion, 1), -abs(table$change)), ]
  blocks <- setdiff(names(traits_of(fit)$blocks), traits_of(fit)$variables)
  utils::head(setdiff(table$variable[table$inclusion >= min(0.1, max(table$inclusion))], blocks), 6)
}

plot_effects <- function(fit, variables, by, level, style) {
  if (!length(variables) && length(traits_of(fit)$blocks)) {
    return(plot_weights(fit, level, style))
  }
  variables <- setdiff(variables, by)
  tables <- lapply(stats::setNames(nm = variables), accumulated_effects, fit = fit, level = level, by = by)
  before <- split_device(length(tables))
  on.exit(graphics::par(before))
  heights <- unlist(lapply(tables, `[`, c("lower", "upper")))
  for (name in variables) {
    table <- tables[[name]]
    is_number <- !known_variables(fit, name) %in% fit$factors
    along <- if (is_number) table$value else as.character(table$value)
    keys <- table[seq_len(match("value", names(table)) - 1)]
    curves(along, table[c("effect", "lower", "upper")], keys, style, name, paste("effect on", fit$response), heights)
    if (is_number) ticks(call_python("observed", state = fit$state, variable = name))
    graphics::abline(h = 0, col = "grey70")
  }
  tables
}

plot_prediction <- function(fit, at, by, level, style) {
  keywords <- style[names(style) %in% names(formals(average_prediction))]
  table <- do.call(average_prediction, c(list(fit, at, level, by = by), keywords))
  style <- style[!names(style) %in% names(keywords)]
  keys <- table[seq_len(match("estimate", names(table)) - 1)]
  label <- axis_label(fit, scale_of(keywords$type %||% "response", keywords$which, NULL, NA)$which)
  axes <- prediction_axes(keys, by)
  others <- keys[setdiff(names(keys), axes)]
  if (length(axes) == 2) {
    maps <- split(table, key_labels(others, nrow(table)))
    before <- split_device(length(maps))
    on.exit(graphics::par(before))
    titles <- if (length(maps) > 1) names(maps) else label
    Map(function(map, title) contours(map[axes], ifelse(map$supported, map$estimate, NA), style, title), maps, titles)
  } else {
    along <- if (length(axes)) keys[[axes]] else as.character(key_labels(keys, nrow(keys)))
    curves(along, table[c("estimate", "lower", "upper")], if (length(axes)) others, style, toString(axes), label)
  }
  table
}

# The columns that make the axes: the time, or the numbers with several values, or else the last factor.
prediction_axes <- function(keys, by) {
  sizes <- vapply(keys, function(key) length(unique(key)), 0)
  if (isTRUE(sizes["time"] > 1)) {
    return("time")
  }
  groups <- c(if (length(by)) names_in(by, "by"), "outcome")
  numbers <- sizes[vapply(keys, is.numeric, NA) & sizes > 1 & !names(keys) %in% groups]
  if (sum(numbers > 4) > 2) refuse("at may vary at most two numbers in a plot")
  last <- utils::tail(c(names(sizes)[sizes > 1], names(sort(numbers))), 1)
  if (any(numbers > 4)) names(numbers)[numbers > 4] else last
}

axis_label <- function(fit, which = "linear") call_python("axis_label", state = fit$state, which = which)

index_name <- function(index) if (is.numeric(index)) paste0("index", index) else index

plot_curve <- function(fit, index, level, style) {
  table <- link_curve(fit, index, level)
  rows <- ask(fit, "partial_residuals", index = index)
  # Working residuals of binary data, and gross outliers, would flatten the curve.
  heights <- c(table$lower, table$upper, stats::quantile(rows$residual, c(0.01, 0.99)))
  keys <- table[seq_len(match("value", names(table)) - 1)]
  curves(table$value, table[c("link", "lower", "upper")], keys, style, index_name(index), axis_label(fit), heights)
  dots(rows$value, rows$residual)
  ticks(rows$value)
  table
}

plot_surface <- function(fit, index, style) {
  table <- link_surface(fit, index[1], index[2], points = 50)
  axes <- table[match("link", names(table)) - 2:1]
  rows <- stats::predict(fit, type = "index")[, names(axes)]
  maps <- split(seq_len(nrow(table)), table$outcome %||% axis_label(fit))
  before <- split_device(length(maps))
  on.exit(graphics::par(before))
  for (name in names(maps)) {
    contours(axes[maps[[name]], ], table$link[maps[[name]]], style, name)
    dots(rows[, 1], rows[, 2])
  }
  table
}

plot_loadings <- function(fit, level, columns, style) {
  estimate <- stats::coef(fit, "loadings")
  if (!ncol(estimate)) refuse("the most probable model has no index, so there are no loadings to show")
  ends <- stats::confint(fit, level = level)[seq_along(estimate), , drop = FALSE]
  inclusion <- stats::setNames(inclusion_table(fit)$inclusion, rownames(estimate))
  shown <- utils::head(order(-inclusion), columns)
  table <- data.frame(
    column = rownames(estimate)[row(estimate)], index = c(col(estimate)), loading = c(estimate),
    lower = unname(ends[, 1]), upper = unname(ends[, 2])
  )[row(estimate) %in% shown, ]
  labels <- names(inclusion)[shown]
  height <- -match(table$column, labels) - 0.7 * (table$index - (ncol(estimate) + 1) / 2) / ncol(estimate)
  before <- graphics::par(mai = c(0.9, max(graphics::strwidth(labels, "inches")) + 0.4, 0.5, 1))
  on.exit(graphics::par(before))
  panel(c(0, table$lower, table$upper), -c(0.5, length(shown) + 0.5), style,
    xlab = "weight per standard deviation", ylab = "", yaxt = "n"
  )
  graphics::abline(v = 0, col = "grey70")
  graphics::axis(2, -seq_along(shown), labels, las = 1)
  graphics::axis(4, -seq_along(shown), sprintf("%.2f", inclusion[shown]), las = 1)
  graphics::mtext("inclusion probability", 4, 3.2)
  colours <- c(ink, grDevices::hcl.colors(ncol(estimate), "Dark 3"))
  graphics::segments(table$lower, height, table$upper, height, col = colours[table$index])
  graphics::points(table$loading, height, pch = 19, col = colours[table$index])
  if (ncol(estimate) > 1) {
    graphics::legend("bottom", colnames(estimate),
      col = colours, pch = 19, horiz = TRUE, bty = "n", inset = 1, xpd = TRUE
    )
  }
  table
}

plot_directions <- function(fit, style) {
  table <- call_python("direction_scores", state = fit$state)
  labels <- setdiff(names(table), "fitted")
  before <- split_device(length(labels))
  on.exit(graphics::par(before))
  traits <- traits_of(fit)
  name <- utils::tail(c(fit$response, traits$outcomes), 1)
  y <- if (traits$is_categorical) fit$y == max(fit$y) else if (!traits$is_censored) as.matrix(fit$y)[, NCOL(fit$y)]
  panel(table[[1]], c(y, table$fitted), style, xlab = labels[1], ylab = name)
  if (length(y)) dots(table[[1]], y)
  graphics::points(table[[1]], table$fitted, pch = 20, cex = 0.5, col = ink)
  if (length(labels) == 2) {
    panel(table[[1]], table[[2]], style, xlab = labels[1], ylab = labels[2], main = paste("fitted", name))
    shade <- cut(table$fitted, 24, labels = FALSE)
    graphics::points(table[[1]], table[[2]], pch = 20, col = grDevices::hcl.colors(24)[shade])
  }
  table
}

plot_dim <- function(fit, style) {
  probs <- dim_probs(fit)
  shown <- utils::head(probs, max(which(probs > 0)) + 1)
  bars <- list(height = shown, xlab = "number of indices", ylab = "posterior probability", ylim = 0:1, las = 1)
  do.call(graphics::barplot, utils::modifyList(c(bars, col = ink, border = NA), style))
  probs
}

plot_residuals <- function(fit, style) {
  traits <- traits_of(fit)
  if (traits$is_categorical) {
    return(plot_fitted_shares(fit, style))
  }
  type <- if (traits$has_noise_model) "quantile" else "response"
  label <- paste(type, "residual")
  fitted <- as.matrix(stats::fitted(fit))
  residuals <- as.matrix(stats::residuals(fit, type))
  before <- split_device(ncol(fitted) + 1 + traits$is_probability)
  on.exit(graphics::par(before))
  if (traits$is_censored) plot_survival(fit, style)
  for (j in seq_len(ncol(fitted))[!traits$is_censored]) {
    panel(fitted[, j], residuals[, j], style, xlab = paste("fitted", colnames(fitted)[j] %||% "value"), ylab = label)
    dots(fitted[, j], residuals[, j])
    graphics::abline(h = 0, col = ink)
  }
  normal <- stats::qqnorm(residuals, plot.it = FALSE)
  panel(normal$x, normal$y, style, xlab = "normal quantile", ylab = label)
  dots(normal$x, normal$y)
  stats::qqline(residuals, col = ink)
  if (traits$is_probability) plot_fitted_shares(fit, style)
  data.frame(fitted = drop(fitted), residual = drop(residuals))
}

plot_fitted_shares <- function(fit, style) {
  table <- call_python("calibration", state = fit$state)
  classes <- split(table, factor(table$outcome, unique(table$outcome)))
  before <- split_device(length(classes))
  on.exit(graphics::par(before))
  for (bins in classes) {
    ends <- range(bins[c("fitted", "lower", "upper")])
    panel(ends, ends, style, xlab = "fitted probability", ylab = "observed share", main = bins$outcome[1])
    graphics::abline(0, 1, col = "grey70")
    graphics::segments(bins$fitted, bins$lower, bins$fitted, bins$upper, col = ink)
    graphics::points(bins$fitted, bins$observed, pch = 19, col = ink)
  }
  table
}

plot_survival <- function(fit, style) {
  table <- call_python("survival_by_risk", state = fit$state)
  panel(table$time, 0:1, style, xlab = "time", ylab = "survival, by third of the risk")
  for (curve in split(table, table[c("third", "curve")])) {
    type <- if (curve$curve[1] == "observed") "s" else "l"
    colour <- grDevices::hcl.colors(3, "Dark 3")[curve$third[1]]
    graphics::lines(curve$time, curve$survival, type, col = colour, lwd = 1 + (type == "l"))
  }
  graphics::legend("topright", c("Kaplan-Meier", "fitted"), lwd = 1:2, bty = "n")
}

plot_trace <- function(fit, style) {
  table <- call_python("draws", state = fit$state)
  table[c("chain", "draw")] <- table[c("chain", "draw")] + 1L
  labels <- c(log_risk = "log risk", model_size = "non-zero weights", n_indices = "number of indices")
  before <- split_device(length(labels))
  on.exit(graphics::par(before))
  colours <- grDevices::hcl.colors(max(table$chain), "Dark 3", 0.7)
  for (name in names(labels)) {
    panel(table$draw, table[[name]], style, xlab = "draw", ylab = labels[[name]])
    graphics::matlines(matrix(table[[name]], ncol = length(colours)), lty = 1, col = colours)
  }
  table[c("chain", "draw", names(labels))]
}
