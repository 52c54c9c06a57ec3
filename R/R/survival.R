#' Hazard ratios, and effects that change with time
#'
#' For a fit of `Surv(time, event)`, of `Surv(start, stop, event)`, or of `Surv(time, cause)` with competing risks.
#'
#' Under `"cox"` an effect changes with time where the data say so, unless the fit had `proportional = TRUE`. Survival,
#' each cause's cumulative incidence and the restricted mean come from [average_prediction()], [effect_contrast()] and
#' [predict.pacmim()].
#'
#' @inheritParams effects.pacmim
#' @param fit A fit from [pacmim()].
#' @param times When the ratio is taken. By default its logarithm is averaged over the events' times.
#' @return
#' * `hazard_ratio()`: a data frame of the hazard at `a` over that at `b`, as the exponential of the rows' mean
#'   difference in log hazard. It compares with [survival::coxph()]'s: the variables that it names are not shrunk, it
#'   is for a given frailty, and with competing risks it is specific to each cause.
#' * `time_varying_probs()`: for each variable, the probability that its effect changes with time.
#' @examples
#' fit <- pacmim(Surv(time, status) ~ trt + karno + strata(celltype), survival::veteran, method = "map", seed = 1)
#' time_varying_probs(fit)
#' hazard_ratio(fit, list(karno = 80), list(karno = 40), times = c(20, 200))
#' @export
hazard_ratio <- function(fit, a, b, level = 0.95, times = NULL, newdata = NULL, by = NULL, wts = NULL) {
  a <- read_setting(fit, a, "a", newdata)
  b <- read_setting(fit, b, "b", newdata)
  warn_of_tangles(fit, as.character(c(names(a), names(b))))
  keywords <- average_keywords(fit, list(newdata = newdata, by = by, wts = wts, type = "link", re.form = "auto"))
  arguments <- c(list(a = a, b = b, alpha = alpha_of(level), times = times), keywords[c("by", "wts")])
  found <- ask_about(fit, "hazard_ratio", arguments, newdata, values_of(a, b))
  if (is.data.frame(found)) as_asked(found, fit, by) else as.data.frame(as.list(found))
}

#' @rdname hazard_ratio
#' @export
time_varying_probs <- function(fit) ask_posterior(fit, "time_varying_probs")

# Surv() works without library(survival), and takes causes as text, as it does in Python.
with_surv <- function(formula) {
  known <- if ("Surv" %in% all.names(formula[[2]])) get0("Surv", environment(formula), ifnotfound = survival::Surv)
  if (!is.null(known) && identical(known, survival::Surv)) {
    environment(formula) <- list2env(list(Surv = surv_of_text), parent = environment(formula))
  }
  formula
}

surv_of_text <- function(..., type) {
  given <- list(...)
  last <- if ("event" %in% names(given)) "event" else length(given)
  if (length(given) > 1 && is.character(cause <- given[[last]])) {
    labels <- sort(unique(cause), method = "radix")
    is_censored <- tolower(labels) == "censored"
    if (!any(is_censored)) {
      refuse(
        "the events have the labels ", quoted(labels), ", so it is not known which is censoring: ",
        "call that one 'censored', or make it a factor whose first level it is"
      )
    }
    given[[last]] <- factor(cause, labels[order(!is_censored)])
  }
  do.call(survival::Surv, c(given, if (!missing(type)) list(type = type)))
}

# The response in every row. Surv() makes what it cannot read missing, and those rows would be dropped.
read_surv <- function(response, data, scope) {
  said <- NULL
  y <- withCallingHandlers(eval(response, data, scope), warning = function(warning) {
    said <<- conditionMessage(warning)
    invokeRestart("muffleWarning")
  })
  if (!inherits(y, "Surv")) {
    return(y)
  }
  name <- quoted(deparse1(response))
  if (!attr(y, "type") %in% c("right", "mright", "counting", "mcounting")) {
    refuse("the response ", name, " has ", attr(y, "type"), " censoring; only right censoring is available")
  }
  if (!is.null(said)) {
    if (grepl("Stop time", said)) refuse("each stop in ", name, " must be after its start")
    refuse("the status in ", name, " must be 0 and 1, 1 and 2, logical, or a factor of causes (", said, ")")
  }
  y
}

# Any start, the time and the event, under the names of Python's arguments.
surv_columns <- function(y) {
  values <- unname(unclass(y))
  event <- values[, ncol(values)]
  if (length(states <- attr(y, "states"))) {
    labels <- c(attr(y, "inputAttributes")$event$levels[1] %||% "censored", states)
    event <- factor(labels[event + 1], labels)
  }
  c(if (ncol(values) == 3) list(entry = values[, 1]), list(y = values[, ncol(values) - 1], event = event))
}

# With (1 | id) in place of each term frailty(id).
with_frailties_as_groups <- function(term, scope) {
  functions <- c("frailty", "frailty.gaussian")
  if (!any(functions %in% all.names(term))) {
    return(term)
  }
  if (special_name(term, scope) %in% functions) {
    is_normal <- length(term) == 2 || (length(term) == 3 && is.character(term[[3]]) && startsWith(term[[3]], "gauss"))
    return(if (is_normal) call("(", call("|", 1, term[[2]])) else term)
  }
  for (k in added_terms(term)) term[[k]] <- with_frailties_as_groups(term[[k]], scope)
  term
}

# Of the last axis of a prediction, as Python's tables have them.
axis_labels <- function(fit, count, times) {
  outcomes <- unlist(traits_of(fit)[c("outcomes", "parts")], use.names = FALSE)
  if (is.null(times)) {
    return(utils::tail(outcomes, count))
  }
  if (count == length(times)) times else paste(rep(outcomes, each = length(times)), times, sep = ":")
}
