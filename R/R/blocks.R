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
