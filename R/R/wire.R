# Values as bytes. pacmim/_bridge/wire.py is the other half, and describes the format.

# A vector of length 1 travels as a scalar unless it is marked with I(). The header is pasted together here, since
# jsonlite::toJSON() would take longer than a small fit.
pack <- function(value) {
  buffers <- list()
  used <- 0
  add_buffer <- function(bytes) {
    buffers[[length(buffers) + 1]] <<- bytes
    used <<- used + length(bytes)
    sprintf('"start":%.0f,"size":%.0f', used - length(bytes), length(bytes))
  }
  header <- charToRaw(to_node(value, add_buffer))
  do.call(c, c(list(writeBin(length(header), raw(), size = 4, endian = "little"), header), buffers))
}

json_node <- function(type, ...) paste0('{"type":"', type, '",', paste(..., sep = ","), "}")

json_array <- function(key, items) paste0('"', key, '":[', paste(items, collapse = ","), "]")

json_flag <- function(key, value) paste0('"', key, '":', if (value) "true" else "false")

json_text <- function(key, text) {
  if (is.null(text)) {
    return(paste0('"', key, '":null'))
  }
  escaped <- gsub("\\", "\\\\", enc2utf8(as.vector(text)), fixed = TRUE, useBytes = TRUE)
  escaped <- gsub('"', '\\"', escaped, fixed = TRUE, useBytes = TRUE)
  Encoding(escaped) <- "UTF-8"
  json_array(key, replace(paste0('"', escaped, '"', recycle0 = TRUE), is.na(text), "null"))
}

to_node <- function(value, add_buffer) {
  if (is.null(value)) {
    '{"type":"null"}'
  } else if (inherits(value, "pacmim_state")) {
    json_node("state", add_buffer(value$bytes))
  } else if (inherits(value, "pacmim_setting")) {
    fields <- to_node(as_mapping(value), add_buffer)
    json_node("object", sprintf('"name":"%s"', attr(value, "python")), paste0('"fields":', fields))
  } else if (is.data.frame(value)) {
    table_node(value, add_buffer)
  } else if (is.list(value) && !inherits(value, "POSIXlt")) {
    json_node("list", json_array("values", vapply(value, to_node, "", add_buffer)), json_text("names", names(value)))
  } else {
    vector_node(value, add_buffer, scalar = length(value) == 1 && is.null(dim(value)) && !inherits(value, "AsIs"))
  }
}

table_node <- function(table, add_buffer) {
  if (!all(flat <- vapply(table, is_flat, NA))) {
    refuse("column ", quoted(names(table)[!flat]), " must hold one number or label in each row")
  }
  json_node(
    "table", json_array("values", vapply(table, function(column) vector_node(drop_dim(column), add_buffer), "")),
    json_text("names", names(table)), json_text("rows", if (.row_names_info(table) > 0) row.names(table)),
    sprintf('"length":%d', nrow(table))
  )
}

is_flat <- function(column) (is.atomic(column) || inherits(column, "POSIXlt")) && NCOL(column) == 1

drop_dim <- function(column) if (is.null(dim(column))) column else c(column)

vector_node <- function(value, add_buffer, scalar = FALSE) {
  if (is.factor(value)) {
    codes <- paste0('"codes":', vector_node(as.integer(value) - 1L, add_buffer))
    json_node("factor", codes, json_text("levels", paste(levels(value))), json_flag("ordered", is.ordered(value)))
  } else if (inherits(value, c("Date", "POSIXt"))) {
    json_node("time", paste0('"seconds":', vector_node(as.double(as.POSIXct(value)), add_buffer)))
  } else if (is.character(value)) {
    json_node("text", json_text("values", value), json_flag("scalar", scalar))
  } else if (typeof(value) %in% c("double", "integer", "logical")) {
    if (length(value) >= 2^28) refuse("R can pass a matrix of at most 268 million numbers; fit this one from Python")
    shape <- json_array("shape", if (!scalar) dim(value) %||% length(value))
    bytes <- add_buffer(writeBin(as.double(value), raw(), endian = "little"))
    json_node("numbers", sprintf('"mode":"%s"', typeof(value)), shape, bytes)
  } else {
    refuse("a value of class ", quoted(class(value)[1]), " cannot be used here")
  }
}

# A list that travels as named even if it is empty, without its NULL entries.
as_mapping <- function(values) {
  values <- as.list(c(unclass(values)))
  `names<-`(values, as.character(names(values)))[!vapply(values, is.null, NA)]
}

# A description of one of the objects in CONSTRUCTORS of pacmim/_bridge/operations.py.
python_object <- function(python, fields) structure(fields, python = python, class = "pacmim_setting")

unpack <- function(message) {
  connection <- rawConnection(message)
  on.exit(close(connection))
  size <- readBin(connection, "integer", size = 4, endian = "little")
  header <- jsonlite::parse_json(rawToChar(readBin(connection, "raw", size)))
  from_node(header, function(node, what, width) {
    seek(connection, 4 + size + node$start)
    readBin(connection, what, node$size / width, endian = "little")
  })
}

from_node <- function(node, read) {
  value <- switch(node$type,
    null = NULL,
    state = structure(list(bytes = read(node, "raw", 1), kind = node$kind), class = "pacmim_state"),
    numbers = read_numbers(node, read),
    text = read_text(node$values),
    factor = factor(read_text(node$levels)[from_node(node$codes, read) + 1], node$levels, ordered = node$ordered),
    time = .POSIXct(from_node(node$seconds, read), "UTC"),
    list = lapply(node$values, from_node, read),
    table = structure(
      lapply(node$values, from_node, read),
      class = "data.frame",
      row.names = if (length(node$rows)) make.unique(read_text(node$rows)) else .set_row_names(node$length)
    )
  )
  if (is.null(node$names)) value else stats::setNames(value, read_text(node$names))
}

read_text <- function(values) vapply(values, function(text) text %||% NA_character_, "")

read_numbers <- function(node, read) {
  values <- read(node, "double", 8)
  values[is.nan(values)] <- NA
  storage.mode(values) <- node$mode
  if (length(node$shape) > 1) array(values, unlist(node$shape)) else values
}

# The rest is for pacmim.r in Python. rpy2 gives a view of an integer vector's memory, but not of a raw vector's.
as_words <- function(message) readBin(c(message, raw(3)), "integer", ceiling(length(message) / 4))

pack_for_python <- function(value) {
  as_words(pack(if (inherits(value, "pacmim_stored")) value$state else value))
}

unpack_from_python <- function(message) {
  value <- unpack(message)
  if (inherits(value, "pacmim_state")) new_fit(value) else value
}
