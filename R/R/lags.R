#' Lags, and their effects
#'
#' The term `lags(temp, 21)` in the formula of [pacmim()] is a smooth block, named `temp`, of that column's lags 0 to
#' 21. They follow `time`, within each of the `series`. A row whose past is not there is dropped, and new rows must
#' bring their own. The lags are the variables `temp[0]`, `temp[1]` and so on.
#'
#' `lag_effects()` gives the change in the average response when one lag moves from `reference`, at which all the
#' others stay. It is smooth along the lags, and `plot(fit, "lags", variable = , at = , reference = )` draws it.
#' As in [effect_contrast()], the total over the lags is not shrunk.
#'
#' @inheritParams effects.pacmim
#' @param fit A fit with lags.
#' @param column,variable The name of a column.
#' @param max_lag The longest lag, in steps of the times.
#' @param at The values to which a lag moves.
#' @param reference The value that they are compared with.
#' @param cumulative Whether all shorter lags move too, so that the last row is of a lasting change.
#' @return `pacmim_lags()` gives a setting for `blocks`, with which the plain term stands for its lags. `lag_effects()`
#'   gives a data frame of any keys, then `at`, `lag`, `estimate`, `se`, `lower` and `upper`.
#' @examples
#' fit <- pacmim(log(Ozone) ~ lags(Temp, 2) + Wind, cbind(airquality, day = 1:153), time = day, method = "map")
#' lag_effects(fit, "Temp", at = 85, reference = 70, cumulative = TRUE)
#' @export
lag_effects <- function(fit, variable, at, reference, level = 0.95, cumulative = FALSE, newdata = NULL, by = NULL,
                        wts = NULL, type = "response", which = NULL, times = NULL,
                        re.form = "auto", # nolint: object_name_linter.
                        comparison = "difference", hypothesis = NULL) {
  arguments <- list(
    variable = variable, at = I(at), reference = reference, alpha = alpha_of(level), cumulative = cumulative,
    comparison = comparison, hypothesis = hypothesis
  )
  as_asked(ask_about(fit, "lag_effects", c(arguments, average_keywords(fit)), newdata), fit, by)
}

#' @rdname lag_effects
#' @export
pacmim_lags <- function(column, max_lag) {
  structure(list(column = column, max_lag = max_lag), class = c("pacmim_lags", "pacmim_setting"))
}

lag_names <- function(column, max_lag) I(call_python("lag_names", column = column, max_lag = max_lag))

# The formula with a term for each lag, the table with their columns, and what Python and new rows need of them.
read_lags <- function(formula, data, blocks, extras) {
  if (inherits(blocks, "pacmim_setting")) blocks <- list(blocks)
  are_lags <- vapply(blocks, inherits, NA, "pacmim_lags")
  found <- list(formula = formula, data = data, blocks = blocks[!are_lags])
  if (length(formula) != 3 || !(any(are_lags) || "lags" %in% all.names(formula[[3]]))) {
    return(found)
  }
  scope <- environment(formula)
  terms <- split_calls(formula[[3]], "lags", lag_names, scope)
  given <- stats::setNames(lapply(blocks[are_lags], `[[`, "max_lag"), vapply(blocks[are_lags], `[[`, "", "column"))
  if (!length(lags <- c(terms$found, given))) {
    return(found)
  }
  sums <- Map(function(name, most) sum_of(lapply(lag_names(name, most), as.name)), names(given), given)
  found$formula[[3]] <- do.call(substitute, list(terms$rest, sums))
  if (length(twice <- intersect(names(lags), all.vars(found$formula)))) {
    refuse(quoted(twice[1]), " has lags, which include its present value; it cannot be the response or another term")
  }
  data <- as_table(data, "data")
  if (!is.data.frame(data)) data <- as.list(data)
  order <- Filter(Negate(is.null), lapply(extras[c("time", "series")], resolve_extra, data, scope))
  past <- list(lags = lags, order = lapply(order, `[[`, "expression"))
  made <- lagged(past, data, scope)
  made$columns[made$unreached, ] <- 0 # so that these rows are dropped for their own reason, whatever na.action is
  data[names(made$columns)] <- made$columns
  data[names(lags)] <- NULL
  found$data <- data
  c(found, list(past = c(past, list(stored = made$past)), unreached = made$unreached))
}

# Python finds the lags. `past$stored` has the fit's steps, if these are new rows.
lagged <- function(past, data, scope) {
  column <- function(expression) as_input_errors(on_own_clock(eval(expression, data, scope)))
  expressions <- c(lapply(names(past$lags), as.name), unname(past$order))
  table <- data.frame(lapply(labelled(expressions[!duplicated(expressions)]), column), check.names = FALSE)
  call_python("lagged",
    table = `row.names<-`(table, NULL), lags = past$lags, order = as_mapping(lapply(past$order, label_of)),
    stored = past$stored
  )
}

# New rows with their lags, unless they bring those too.
with_past <- function(fit, newdata) {
  past <- fit$recipe$past
  if (is.null(past) || all(unlist(traits_of(fit)$blocks[names(past$lags)]) %in% names(newdata))) {
    return(newdata)
  }
  if (length(absent <- setdiff(c(names(past$lags), unlist(lapply(past$order, all.vars))), names(newdata)))) {
    refuse("newdata, which must bring its own past, has no column ", quoted(absent))
  }
  made <- lagged(past, newdata, environment(fit$terms))
  if (fit$recipe$imputes && any(made$unreached)) { # Python must find those rows itself, so as not to fill them
    made$columns[["(unreached)"]] <- made$unreached
  }
  newdata[names(made$columns)] <- made$columns
  newdata
}

plot_lags <- function(fit, variable, at, by, level, style) {
  if (is.null(variable)) variable <- names(fit$recipe$past$lags)[1]
  keywords <- style[names(style) %in% names(formals(lag_effects))]
  table <- do.call(lag_effects, c(list(fit, variable, at, level = level, by = by), keywords))
  comparison <- keywords$comparison %||% "difference"
  label <- axis_label(fit, scale_of(keywords$type %||% "response", keywords$which, NULL, NA)$which)
  label <- paste0(if (isTRUE(keywords$cumulative)) "cumulative ", sub("_", " ", comparison), " in ", label)
  curves(
    table$lag, table[c("estimate", "lower", "upper")], table[seq_len(match("lag", names(table)) - 1)],
    style[!names(style) %in% names(keywords)], paste("lag of", variable), label
  )
  graphics::abline(h = as.numeric(comparison != "difference"), col = "grey70")
  table
}
