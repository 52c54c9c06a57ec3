#' Blocks of columns
#'
#' A block is a set of numeric columns that act through indices of their own: a mixture, or a spectrum. Declare one in
#' the formula of [pacmim()] as `index(a, b, name = "mix", weights = "positive")`, or pass `pacmim_block()` in `blocks`.
#' Inside `index()`, `matches("^pcb")` picks columns by a regular expression, and a matrix stands for all of its own.
#'
#' A block's name will do in `keep`, in [effects()][effects.pacmim()] and in the settings of [effect_contrast()].
#'
#' @param columns Names of terms, or a one-sided formula. Smooth weights follow their order.
#' @param name By default `"block1"`, `"block2"`, and so on.
#' @param weights `"free"` is one index with sparse weights of any sign. `"positive"` is one index whose weights per
#'   standard deviation are not negative. `"smooth"` is up to four, whose weights change smoothly along the columns.
#' @return A list of class `pacmim_setting`.
#' @examples
#' size <- pacmim_block(c("disp", "hp", "wt"), name = "size", weights = "positive")
#' pacmim(mpg ~ disp + hp + wt + am, mtcars, blocks = size, method = "map")
#' pacmim(mpg ~ index(disp, hp, wt, name = "size", weights = "positive") + am, mtcars, method = "map")
#' @export
pacmim_block <- function(columns, name = NULL, weights = "free") {
  python_object("Block", as_mapping(list(columns = I(term_names(columns)), name = name, weights = weights)))
}

# The formula with each index() written out as a sum of terms, and all the blocks.
read_blocks <- function(formula, data, blocks) {
  found <- list()
  written_out <- function(term) {
    if (!"index" %in% all.names(term) || !is.call(term)) {
      return(term)
    }
    if (is_call_of(term, "index")) {
      block <- read_index(as.list(term)[-1], formula, data)
      found <<- c(found, list(block$block))
      return(block$terms)
    }
    if (!is_call_of(term, c("+", "-"))) {
      is_inside <- "index" %in% setdiff(all.names(term), all.vars(term))
      if (is_inside) refuse("index() must be a term by itself, joined to the others by +; the link finds interactions")
      return(term)
    }
    as.call(c(term[[1]], lapply(as.list(term)[-1], written_out)))
  }
  if (length(formula) == 3) formula[[3]] <- written_out(formula[[3]])
  if (inherits(blocks, "pacmim_setting")) blocks <- list(blocks)
  list(formula = formula, blocks = c(found, unname(blocks)), is_in_formula = length(found) > 0)
}

read_index <- function(arguments, formula, data) {
  scope <- environment(formula)
  is_option <- nzchar(names(arguments) %||% character(length(arguments)))
  if (length(unknown <- setdiff(names(arguments)[is_option], c("name", "weights")))) {
    refuse("index() has no argument ", quoted(unknown[1]), "; it takes columns, name and weights")
  }
  columns <- unlist(lapply(arguments[!is_option], function(argument) {
    if (!is_call_of(argument, "matches")) {
      return(list(argument))
    }
    names <- setdiff(names(as_table(data, "data")), all.vars(formula[[2]]))
    pattern <- eval(argument[[2]], scope)
    names <- grep(pattern, names, value = TRUE, perl = TRUE)
    if (!length(names)) refuse("matches(", deparse1(pattern), ") finds no column of data")
    lapply(names, as.name)
  }))
  options <- lapply(arguments[is_option], eval, scope)
  list(terms = sum_of(columns), block = do.call(pacmim_block, c(list(as_formula(NULL, columns, scope)), options)))
}

# A function that is set for a block applies to each of its columns, unless one has a setting of its own.
by_block_member <- function(fit, setting) {
  members <- traits_of(fit)$blocks
  for (name in intersect(names(Filter(is.function, setting)), names(members))) {
    shift <- setting[[name]]
    setting[[name]] <- NULL
    setting[setdiff(members[[name]], names(setting))] <- list(shift)
  }
  setting
}

# re.form has lme4's name.
# nolint start: object_name_linter.

#' A block's weights, and its overall effect
#'
#' `index_weights()` gives the weights of a block's columns, given that the block is in the model. Positive weights are
#' shares that sum to 1. Others are per standard deviation, in an index of variance 1. Several smooth indices are made
#' uncorrelated, and come in order of importance.
#'
#' `mixture_effect()` gives the change in the average response with all the blocks' columns at a quantile, from all at
#' `reference`. As in [effect_contrast()], it is not shrunk.
#'
#' @inheritParams effects.pacmim
#' @param fit A fit with blocks; see [pacmim_block()].
#' @param block,blocks Names of blocks; by default all.
#' @param quantiles Of each column, in the fitted rows.
#' @param reference The quantile that the others are compared with.
#' @return A data frame with `estimate`, `se`, `lower` and `upper`. That of `index_weights()` also has `inclusion`: the
#'   probability that the model has this index, with this column in it.
#' @examples
#' fit <- pacmim(mpg ~ index(disp, hp, wt, name = "size", weights = "positive") + am, mtcars, method = "map")
#' index_weights(fit)
#' mixture_effect(fit)
#' plot(fit, "mixture")
#' @export
index_weights <- function(fit, block = NULL, level = 0.95) {
  ask_posterior(fit, "index_weights", block = block, alpha = alpha_of(level))
}

#' @rdname index_weights
#' @export
mixture_effect <- function(fit, blocks = NULL, quantiles = c(0.1, 0.25, 0.5, 0.75, 0.9), reference = 0.5, level = 0.95,
                           newdata = NULL, by = NULL, wts = NULL, type = "response", which = NULL, times = NULL,
                           re.form = "auto", comparison = "difference", hypothesis = NULL, given = NULL) {
  arguments <- list(
    blocks = blocks, quantiles = I(quantiles), reference = reference, alpha = alpha_of(level),
    comparison = comparison, hypothesis = hypothesis
  )
  table <- ask_about(fit, "mixture_effect", c(arguments, average_keywords(fit)), newdata)
  members <- traits_of(fit)$blocks
  warn_of_tangles(fit, as.character(unlist(members[blocks %||% names(members)])))
  as_asked(table, fit, by)
}

# nolint end

plot_weights <- function(fit, level, style) {
  table <- index_weights(fit, style[["block"]], level)
  style[["block"]] <- NULL
  titles <- if (max(table$index) > 1) paste0(table$block, ", index ", table$index) else table$block
  parts <- Filter(function(rows) !anyNA(rows$estimate), split(table, factor(titles, unique(titles))))
  if (!length(parts)) refuse("no block is in the model, so there are no weights to show")
  before <- split_device(length(parts))
  on.exit(graphics::par(before))
  for (title in names(parts)) {
    rows <- parts[[title]]
    kind <- traits_of(fit)$block_weights[[rows$block[1]]]
    if (kind != "smooth") rows <- utils::head(rows[order(-abs(rows$estimate)), ], 30)
    along <- if (kind == "smooth") seq_len(nrow(rows)) else rows$variable
    label <- if (kind == "positive") "share of the index" else "weight per standard deviation"
    xlab <- if (kind == "smooth") paste("column, from", rows$variable[1], "to", rows$variable[nrow(rows)]) else ""
    titled <- utils::modifyList(list(main = title), style)
    curves(along, rows[c("estimate", "lower", "upper")], NULL, titled, xlab, label)
    graphics::abline(h = 0, col = "grey70")
  }
  table
}

plot_mixture <- function(fit, by, level, style) {
  keywords <- style[names(style) %in% names(formals(mixture_effect))]
  table <- do.call(mixture_effect, c(list(fit, level = level, by = by), keywords))
  comparison <- keywords$comparison %||% "difference"
  label <- axis_label(fit, scale_of(keywords$type %||% "response", keywords$which, NULL, NA)$which)
  curves(
    table$quantile, table[c("estimate", "lower", "upper")], table[seq_len(match("quantile", names(table)) - 1)],
    style[!names(style) %in% names(keywords)], "quantile of every column", paste(sub("_", " ", comparison), "in", label)
  )
  graphics::abline(h = as.numeric(comparison != "difference"), col = "grey70")
  table
}
