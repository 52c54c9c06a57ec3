# Dates, and the terms lags() and cyclic().

# A formula's right side with `columns(name, number)` in place of each call of `what`, and those numbers by name.
split_calls <- function(right, what, columns, scope) {
  found <- list()
  without <- function(term) {
    if (!what %in% all.names(term)) {
      return(term)
    }
    if (special_name(term, scope) == what) {
      if (length(term) != 3 || !is.name(term[[2]])) refuse(quoted(deparse1(term)), " must name a column and a number")
      name <- as.character(term[[2]])
      if (name %in% names(found)) refuse("the formula has ", what, "() of ", quoted(name), " twice")
      found[[name]] <<- eval(term[[3]], scope)
      return(sum_of(lapply(columns(name, found[[name]]), as.name)))
    }
    for (k in added_terms(term)) term[[k]] <- without(term[[k]])
    term
  }
  rest <- without(right)
  if (what %in% functions_in(rest, scope)) refuse(what, "() must be a term by itself, joined to the others by +")
  list(rest = rest, found = found)
}

# The positions of what a call adds to a formula.
added_terms <- function(term) {
  if (is_call_of(term, "+")) seq_along(term)[-1] else if (is_call_of(term, "-") && length(term) == 3) 2
}

is_instant <- function(column) inherits(column, c("Date", "POSIXt"))

# Text in ISO form as dates. Python knows that form.
with_dates <- function(data, names) {
  is_text <- function(name) {
    is.character(data[[name]]) && any(grepl("^\\s*\\d{4}-", utils::head(data[[name]], 1000), useBytes = TRUE))
  }
  if (!is.list(data) || !length(names <- Filter(is_text, intersect(names, names(data))))) {
    return(data)
  }
  dates <- call_python("text_dates", columns = data.frame(as.list(data)[names], check.names = FALSE))
  for (name in names(dates)) {
    is_daily <- all(as.double(dates[[name]]) %% 86400 == 0, na.rm = TRUE)
    data[[name]] <- if (is_daily) as.Date(dates[[name]]) else dates[[name]]
  }
  data
}

# For each of these columns that holds dates, what its numbers mean.
date_clocks <- function(columns) {
  as_mapping(lapply(Filter(is_instant, columns), function(column) {
    if (inherits(column, "Date")) {
      return(list(per_day = 1))
    }
    zones <- c(attr(column, "tzone")[1], Sys.getenv("TZ"))
    list(per_day = 86400, zone = Find(nzchar, zones) %||% stats::na.omit(c(Sys.timezone(), "UTC"))[[1]])
  }))
}

# The wire has instants in UTC, where daily rows would not keep their time of day when the clocks change.
on_own_clock <- function(column) {
  is_daily <- inherits(column, "POSIXt") && length(unique(stats::na.omit(format(column, "%H:%M:%OS3")))) == 1
  if (is_daily) as.POSIXct(format(column, "%Y-%m-%d %H:%M:%OS3"), "UTC") else column
}
