# Classed errors and warnings, and checks of arguments.

`%||%` <- function(value, otherwise) if (is.null(value)) otherwise else value

refuse <- function(..., kind = "input", details = NULL) {
  stop(errorCondition(paste0(...), details = details, class = c(paste0("pacmim_", kind, "_error"), "pacmim_error")))
}

caution <- function(..., convergence = FALSE) {
  warning(warningCondition(paste0(...), class = c(if (convergence) "pacmim_convergence_warning", "pacmim_warning")))
}

# For code that asks Python several things, each of which may give the same warning.
warning_once <- function(code) {
  said <- character()
  withCallingHandlers(code, pacmim_warning = function(warning) {
    if (conditionMessage(warning) %in% said) invokeRestart("muffleWarning")
    said <<- c(said, conditionMessage(warning))
  })
}

# R's own errors about formulas and frames, with pacmim's classes.
as_input_errors <- function(code) {
  withCallingHandlers(code, error = function(error) {
    if (!inherits(error, "pacmim_error")) refuse(conditionMessage(error))
  })
}

# What R does itself after Ctrl-C, which Python has taken.
resume_interrupt <- function() {
  signalCondition(structure(list(), class = c("interrupt", "condition")))
  invokeRestart("abort")
}

quoted <- function(names, most = 5) {
  shown <- paste(sQuote(utils::head(names, most), q = FALSE), collapse = ", ")
  if (length(names) > most) paste(shown, "and", length(names) - most, "more") else shown
}

# A misspelt argument must not be ignored.
refuse_dots <- function(...) {
  if (...length()) {
    labels <- setdiff(...names(), c("", NA))
    refuse(if (length(labels)) paste("unknown argument", quoted(labels)) else "the further arguments must be named")
  }
}

# For generics to which other packages pass arguments of their own, which are `expected`.
warn_of_dots <- function(..., expected = NULL) {
  labels <- setdiff(...names(), c("", NA, expected))
  if (length(labels)) caution("the argument ", quoted(labels), " is unknown, and was ignored")
}

alpha_of <- function(level) {
  if (!is.numeric(level) || length(level) != 1 || !isTRUE(level > 0 && level < 1)) {
    refuse("level must be a number above 0 and below 1, not ", deparse1(level))
  }
  signif(1 - level, 12)
}

# As match.arg(), with an error that names the argument.
choice <- function(value) {
  name <- as.character(substitute(value))
  choices <- eval(formals(sys.function(sys.parent()))[[name]])
  if (identical(value, choices)) {
    return(choices[1])
  }
  if (!is.character(value) || length(value) != 1 || is.na(position <- match(TRUE, startsWith(choices, value)))) {
    refuse(name, " must be one of ", quoted(choices, Inf), ", not ", deparse1(value))
  }
  choices[position]
}

# Drawn from R's generator, so that set.seed() reproduces a result.
seed_of <- function(seed) seed %||% sample.int(.Machine$integer.max, 1)

# An embedded R always calls itself interactive, so there Python decides.
progress_of <- function(progress) if (identical(progress, "auto") && !inside_python()) interactive() else progress

path_of <- function(path, name = "path") {
  if (!is.character(path) || length(path) != 1) refuse(name, " must be the name of one file")
  path.expand(path)
}
