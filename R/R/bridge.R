# Calls to Python. `transport` maps bytes to bytes: pacmim.r sets it under rpy2, and otherwise it is reticulate's.
bridge <- new.env(parent = emptyenv())

call_python <- function(operation, ...) {
  version <- unname(getNamespaceVersion("pacmim"))
  request <- pack(list(version = version, operation = operation, arguments = list(...)))
  bridge$transport <- bridge$transport %||% reticulate_transport()
  reply <- unpack(bridge$transport(request))
  for (each in reply$warnings) caution(each$message, convergence = each$convergence)
  if (identical(reply$error$kind, "interrupt")) resume_interrupt()
  if (!is.null(reply$error)) refuse(reply$error$message, kind = reply$error$kind, details = reply$error$details)
  reply$value
}

# One attribute or method of the Python results. `then` names a method of its value, with that method's arguments.
ask <- function(fit, member, ..., then = list()) {
  call_python("member", state = fit$state, steps = steps_of(member, list(...), then))
}

steps_of <- function(member, arguments, then) lapply(c(stats::setNames(list(arguments), member), then), as_mapping)

# What Python knows of the family and the data. A fit of the first release did not keep it.
traits_of <- function(fit) fit$traits %||% call_python("describe", state = fit$state)$traits

# As ask(), for the members that only one kind of fit has.
ask_posterior <- function(fit, ...) ask(require_fit(fit, "pacmim"), ...)

require_fit <- function(fit, class) {
  if (!inherits(fit, class)) {
    maker <- c(pacmim = "pacmim()", hermite_index = "hermite_index()")[class]
    refuse("this needs a fit from ", if (is.na(maker)) "pacmim() or hermite_index()" else maker)
  }
  fit
}
