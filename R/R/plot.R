#' Plot a fit
#'
#' @param x A fit. For one from [hermite_index()], the plot is the response and the fit against one index.
#' @param type
#' * `"effects"`: accumulated local effects, with a panel for each of `variables`.
#' * `"link"`: the link along one index, with partial residuals, or its surface over two.
#' * `"loadings"`: the weights with their intervals and inclusion probabilities.
#' * `"dim"`: the posterior of the number of indices.
#' * `"residuals"`: quantile residuals against the fitted values, and against normal quantiles.
#' * `"trace"`: each chain's log risk, model size and number of indices.
#' * `"directions"`: the fit along the first two [principal_directions()].
#' @param variables Names of variables; by default the six most probable.
#' @param index The number of one index, or of two.
#' @param level The probability of the intervals.
#' @param columns How many columns `"loadings"` shows.
#' @param ... Graphical parameters for each panel, such as `main` or `ylim`.
#' @return The numbers that were drawn, invisibly.
#' @examples
#' fit <- pacmim(Volume ~ Girth + Height, trees, method = "map", seed = 1)
#' plot(fit)
#' plot(fit, "link")
#' @export
plot.pacmim <- function(x, type = c("effects", "link", "loadings", "dim", "residuals", "trace", "directions"),
                        variables = NULL, index = 1, level = 0.95, columns = 15, ...) {
  style <- list(...)
  invisible(switch(choice(type),
    effects = plot_effects(x, variables %||% leading_variables(x), level, style),
    link = if (length(index) == 2) plot_surface(x, index, style) else plot_curve(x, index, level, style),
    loadings = plot_loadings(x, level, columns, style),
    dim = plot_dim(x, style),
    residuals = plot_residuals(x, style),
    trace = plot_trace(x, style),
    directions = plot_directions(x, style)
  ))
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

ink <- "#1F77B4"

# Empty axes that span x and y. The user's `style` overrides the rest.
panel <- function(x, y, style, ...) {
  axes <- list(x = range(x, finite = TRUE), y = range(y, finite = TRUE), type = "n", las = 1, ...)
  do.call(graphics::plot.default, utils::modifyList(axes, style))
}

# Splits the device, and gives what restores it. One panel takes its place in the user's own layout.
split_device <- function(count) {
  if (count == 1) {
    return(list())
  }
  across <- if (count == 4) 2 else min(count, 3)
  before <- graphics::par(c("mfrow", "cex", "mar"))
  graphics::par(mfrow = c(ceiling(count / across), across), mar = c(4.1, 4.1, 2, 1))
  before
}

dots <- function(x, y) graphics::points(x, y, pch = 20, cex = 0.6, col = "#73737380")

band <- function(table, line, observed) {
  graphics::polygon(c(table$value, rev(table$value)), c(table$lower, rev(table$upper)), col = "#1F77B44D", border = NA)
  graphics::lines(table$value, table[[line]], col = ink, lwd = 2)
  graphics::rug(observed, col = "#33333366", quiet = TRUE)
}

leading_variables <- function(fit) {
  table <- ask(fit, "effects")
  table <- table[order(-round(table$inclusion, 1), -abs(table$change)), ]
  utils::head(unique(table$variable[table$inclusion >= min(0.1, max(table$inclusion))]), 6)
}

plot_effects <- function(fit, variables, level, style) {
  tables <- lapply(stats::setNames(nm = variables), accumulated_effects, fit = fit, level = level)
  before <- split_device(length(tables))
  on.exit(graphics::par(before))
  heights <- unlist(lapply(tables, `[`, c("lower", "upper")))
  label <- paste("effect on", fit$response)
  for (name in variables) {
    table <- tables[[name]]
    if (name %in% fit$factors) {
      at <- seq_len(nrow(table))
      panel(c(0.5, nrow(table) + 0.5), heights, style, xlab = name, ylab = label, xaxt = "n")
      graphics::axis(1, at, table$value)
      graphics::segments(at, table$lower, at, table$upper, col = ink)
      graphics::points(at, table$effect, pch = 19, col = ink)
    } else {
      panel(table$value, heights, style, xlab = name, ylab = label)
      band(table, "effect", call_python("observed", state = fit$state, variable = name))
    }
    graphics::abline(h = 0, col = "grey70")
  }
  tables
}

link_label <- function(fit) {
  paste0(switch(fit$family, binomial = "log odds of ", negbinomial = "log mean of "), fit$response)
}

index_name <- function(index) if (is.numeric(index)) paste0("index", index) else index

plot_curve <- function(fit, index, level, style) {
  table <- link_curve(fit, index, level)
  rows <- ask(fit, "partial_residuals", index = index)
  # Working residuals of binary data, and gross outliers, would flatten the curve.
  heights <- c(table$lower, table$upper, stats::quantile(rows$residual, c(0.01, 0.99)))
  panel(table$value, heights, style, xlab = index_name(index), ylab = link_label(fit))
  dots(rows$value, rows$residual)
  band(table, "link", rows$value)
  table
}

plot_surface <- function(fit, index, style) {
  table <- link_surface(fit, index[1], index[2], points = 50)
  axes <- lapply(table[1:2], unique)
  heights <- matrix(table$link, 50, byrow = TRUE)
  panel(axes[[1]], axes[[2]], style, xlab = names(axes)[1], ylab = names(axes)[2], main = link_label(fit))
  graphics::image(axes[[1]], axes[[2]], heights, col = grDevices::hcl.colors(24, "Blue-Yellow"), add = TRUE)
  graphics::contour(axes[[1]], axes[[2]], heights, add = TRUE)
  rows <- stats::predict(fit, type = "index")
  dots(rows[, names(axes)[1]], rows[, names(axes)[2]])
  table
}

plot_loadings <- function(fit, level, columns, style) {
  estimate <- stats::coef(fit, "loadings")
  if (!ncol(estimate)) refuse("the most probable model has no index, so there are no loadings to show")
  ends <- stats::confint(fit, level = level)[seq_along(estimate), , drop = FALSE]
  inclusion <- inclusion_probs(fit)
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
  panel(table[[1]], c(fit$y, table$fitted), style, xlab = labels[1], ylab = fit$response)
  dots(table[[1]], fit$y)
  graphics::points(table[[1]], table$fitted, pch = 20, cex = 0.5, col = ink)
  if (length(labels) == 2) {
    panel(table[[1]], table[[2]], style, xlab = labels[1], ylab = labels[2], main = paste("fitted", fit$response))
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
  type <- if (fit$family == "quantile") "response" else "quantile" # that family has no law of the noise
  label <- paste(type, "residual")
  table <- data.frame(fitted = stats::fitted(fit), residual = stats::residuals(fit, type))
  before <- split_device(2)
  on.exit(graphics::par(before))
  panel(table$fitted, table$residual, style, xlab = "fitted value", ylab = label)
  dots(table$fitted, table$residual)
  graphics::abline(h = 0, col = ink)
  normal <- stats::qqnorm(table$residual, plot.it = FALSE)
  panel(normal$x, normal$y, style, xlab = "normal quantile", ylab = label)
  dots(normal$x, normal$y)
  stats::qqline(table$residual, col = ink)
  table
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
