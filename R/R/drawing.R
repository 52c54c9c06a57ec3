# The pieces of which plots are made.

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

ticks <- function(observed) graphics::rug(observed, col = "#33333366", quiet = TRUE)

# For each row, its keys in words. A label that would say nothing alone has its name before it.
key_labels <- function(keys, rows) {
  keys <- Filter(function(key) length(unique(key)) > 1, keys)
  words <- Map(function(key, name) {
    is_telling <- !is.numeric(key) && !all(grepl("^([0-9.-]+|TRUE|FALSE)$", key))
    if (is_telling) key else paste(name, if (is.numeric(key)) signif(key, 4) else key)
  }, keys, names(keys))
  labels <- if (length(keys)) do.call(paste, c(unname(words), sep = ", ")) else rep("", rows)
  factor(labels, unique(labels))
}

# An estimate and its interval's two `ends` against x, in a colour for each key: bands along a number, or else bars.
curves <- function(x, ends, keys, style, xlab, ylab, heights = unlist(ends)) {
  series <- key_labels(keys, length(x))
  count <- nlevels(series)
  colours <- if (count == 1) ink else grDevices::hcl.colors(count, "Dark 3")
  heights <- range(heights, finite = TRUE)
  rows_of_legend <- if (count > 1) ceiling(count / 2) else 0
  heights[2] <- heights[2] + diff(heights) * 0.07 * rows_of_legend
  is_number <- is.numeric(x) && length(unique(x)) > 2
  if (is_number) {
    panel(x, heights, style, xlab = xlab, ylab = ylab)
  } else {
    labels <- unique(as.character(x))
    panel(c(0.5, length(labels) + 0.5), heights, style, xlab = xlab, ylab = ylab, xaxt = "n")
    level_axis(labels)
    x <- match(x, labels) + 0.6 * (as.integer(series) - (count + 1) / 2) / count
  }
  for (k in seq_len(count)) {
    own <- which(as.integer(series) == k)
    own <- own[order(x[own])]
    if (is_number) {
      shade <- grDevices::adjustcolor(colours[k], 0.3 / sqrt(count))
      graphics::polygon(x[c(own, rev(own))], c(ends[own, 2], rev(ends[own, 3])), col = shade, border = NA)
      graphics::lines(x[own], ends[own, 1], col = colours[k], lwd = 2)
    } else {
      graphics::segments(x[own], ends[own, 2], x[own], ends[own, 3], col = colours[k])
      graphics::points(x[own], ends[own, 1], pch = 19, col = colours[k])
    }
  }
  if (count > 1) {
    size <- min(0.9, 0.75 * fitting_size(levels(series), 2))
    graphics::legend("top", levels(series), col = colours, lwd = 2, seg.len = 1, ncol = 2, bty = "n", cex = size)
  }
}

# Labels that would overlap take turns on up to three lines, and shrink.
level_axis <- function(labels) {
  size <- fitting_size(labels, length(labels))
  lines <- min(3, ceiling(0.8 / size))
  at <- seq_along(labels)
  graphics::axis(1, at, FALSE)
  size <- min(1, size * lines) * graphics::par("cex")
  graphics::mtext(labels, 1, 0.6 + 0.7 * ((at - 1) %% lines), at = at, cex = size)
}

# The size at which so many of these labels fit across a panel.
fitting_size <- function(labels, across) {
  0.85 * graphics::par("pin")[1] / across / max(graphics::strwidth(labels, "inches"))
}

# A map of `heights` over a grid of two columns; blank where they are NA.
contours <- function(grid, heights, style, main) {
  axes <- lapply(grid, function(values) sort(unique(values)))
  map <- matrix(NA_real_, length(axes[[1]]), length(axes[[2]]))
  map[do.call(cbind, Map(match, grid, axes))] <- heights
  panel(axes[[1]], axes[[2]], style, xlab = names(grid)[1], ylab = names(grid)[2], main = main)
  if (all(is.na(map))) {
    return(invisible())
  }
  graphics::image(axes[[1]], axes[[2]], map, col = grDevices::hcl.colors(36, "YlGnBu")[36:13], add = TRUE)
  graphics::contour(axes[[1]], axes[[2]], map, add = TRUE)
}
