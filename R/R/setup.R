#' Set up the Python side
#'
#' pacmim computes in its Python package, which R reaches through reticulate. Call this once; later R sessions
#' remember it. With no arguments it takes a Python that already has pacmim, or else installs pacmim from the source
#' that this R package came from.
#'
#' A session finds its Python in reticulate's order of discovery, so `RETICULATE_PYTHON`,
#' [reticulate::use_virtualenv()] and the like come first. The Python that `pacmim_setup()` chose, or else `python3` on
#' the `PATH` if it has pacmim, is the fallback. After those, reticulate 1.41 and later make an environment of their
#' own, to which pacmim adds itself with `py_require()`.
#'
#' An R that rpy2 embeds needs no setup: there, `pacmim.r.attach()` connects R to the Python that is running.
#'
#' @param source Where pip finds pacmim: the folder of its source, a wheel, or a `git+` URL. It is installed in a
#'   new virtual environment under `tools::R_user_dir("pacmim")`, which replaces the last one only once it works.
#' @param python Python 3.11 or later: a path, or a name on the `PATH`. By default, the one that the session would use.
#' @return The path of the Python that was chosen, invisibly.
#' @examples
#' \dontrun{
#' pacmim_setup()
#' pacmim_setup("~/src/pacmim")
#' pacmim_setup(python = "~/project/.venv/bin/python")
#' }
#' @export
pacmim_setup <- function(source = NULL, python = NULL) {
  python <- find_python(if (is.null(python)) discover_python()$python %||% "python3" else path_of(python, "python"))
  require_usable(python)
  if (!is.null(source) || !has_pacmim(python)) {
    source <- source %||% own_source() %||% refuse_setup(python, " does not have pacmim")
    python <- install_in_environment(python, path_of(source, "source"))
  }
  dir.create(dirname(setup_file()), recursive = TRUE, showWarnings = FALSE)
  writeLines(python, setup_file())
  in_use <- discover_python()$python
  message("pacmim will use ", python, if (!identical(find_python(in_use), python)) {
    c(" in a new session, unless that too tells reticulate to use ", in_use)
  })
  invisible(python)
}

setup_file <- function() file.path(tools::R_user_dir("pacmim", "config"), "python")

# R evaluates this as it installs the package, in the package's own folder.
installed_from <- dirname(normalizePath(".", winslash = "/"))

# Where this package's Python side is, if it came from a checkout, or from a repository through remotes.
own_source <- function() {
  remote <- utils::packageDescription("pacmim")
  if (isTRUE(grepl("git", remote$RemoteType)) && !is.null(remote$RemoteUrl)) {
    return(paste0("git+", remote$RemoteUrl, "@", remote$RemoteSha))
  }
  roots <- c(installed_from, dirname(as.character(remote$RemoteUrl)))
  Find(function(root) dir.exists(file.path(root, "pacmim", "_bridge")), roots)
}

inside_python <- function() commandArgs()[1] == "rpy2"

python_started <- function() isNamespaceLoaded("reticulate") && reticulate::py_available()

refuse_setup <- function(...) {
  remedy <- if (is.null(own_source())) "(source) with the folder, wheel or git URL of pacmim's source" else "()"
  remedy <- paste0(". Run pacmim_setup", remedy, ", or pacmim_setup(python = ) with a Python that has pacmim.")
  refuse(..., remedy, kind = "setup")
}

# Links are not followed, since a virtual environment's Python is one.
find_python <- function(python) {
  found <- unname(Sys.which(python))
  if (!nzchar(found)) refuse_setup("There is no Python at ", quoted(python))
  file.path(normalizePath(dirname(found), winslash = "/"), basename(found))
}

# Python is asked in a process of its own, since reticulate can start only one.
python_says <- function(python, code) {
  code <- paste("import sys; sys.path.pop(0);", code)
  tryCatch(suppressWarnings(system2(python, c("-c", shQuote(code)), TRUE, FALSE)), error = function(error) NULL)
}

has_pacmim <- function(python) {
  identical(python_says(python, "import importlib.util as u; print(bool(u.find_spec('pacmim')))"), "True")
}

require_reticulate <- function() {
  if (!nzchar(system.file(package = "reticulate"))) {
    refuse("pacmim reaches Python through reticulate. Run install.packages(\"reticulate\").", kind = "setup")
  }
  utils::packageVersion("reticulate")
}

require_usable <- function(python) {
  version <- python_says(python, "print('%d.%d' % sys.version_info[:2])")
  if (!isTRUE(grepl("^3\\.\\d+$", version))) refuse_setup(python, " does not run as Python 3")
  check_versions(numeric_version(version), require_reticulate())
}

check_versions <- function(python, reticulate) {
  if (python < "3.11") refuse_setup("pacmim needs Python 3.11 or later, not ", python)
  if (python >= "3.12" && reticulate < "1.33") {
    refuse(
      "reticulate ", reticulate, " cannot start Python ", python, ". Run install.packages(\"reticulate\"), ",
      "or pacmim_setup(python = \"python3.11\").",
      kind = "setup"
    )
  }
}

# A virtual environment cannot be moved, so each gets a folder of its own, and the earlier ones go once it works.
install_in_environment <- function(python, source) {
  run <- function(python, ...) {
    if (system2(python, shQuote(c(...))) != 0) {
      refuse("pacmim could not be installed from ", quoted(source), "; Python's output says why", kind = "setup")
    }
  }
  if (file.exists(source)) {
    source <- normalizePath(source) # or pip would take a folder's name for a package to download
  } else if (!grepl("://", source, fixed = TRUE)) {
    refuse("source must be a folder, a wheel or a URL, but there is no ", quoted(source))
  }
  earlier <- dir(tools::R_user_dir("pacmim"), "^python", full.names = TRUE)
  unwanted <- folder <- tempfile("python-", tools::R_user_dir("pacmim"))
  on.exit(unlink(unwanted, recursive = TRUE))
  run(python, "-m", "venv", folder)
  python <- file.path(folder, if (.Platform$OS.type == "windows") "Scripts/python.exe" else "bin/python")
  run(python, "-m", "pip", "install", source)
  run(python, "-I", "-c", "import pacmim._bridge")
  unwanted <- if (!python_started()) Filter(dir.exists, earlier)
  find_python(python)
}

# Runs `code` with these environment variables, except where the user has set them.
with_variables <- function(values, code) {
  values <- values[!nzchar(Sys.getenv(names(values)))]
  if (length(values)) do.call(Sys.setenv, as.list(values))
  on.exit(Sys.unsetenv(as.character(names(values))))
  code
}

# The configuration of the Python that reticulate has started, or would start, short of making an environment.
discover_python <- function(managed = FALSE) {
  require_reticulate()
  if (python_started()) {
    return(reticulate::py_config())
  }
  if (!nzchar(Sys.getenv("RETICULATE_PYTHON"))) Sys.unsetenv("RETICULATE_PYTHON")
  remembered <- if (file.exists(setup_file())) readLines(setup_file())
  settings <- c(
    RETICULATE_PYTHON_FALLBACK = Find(has_pacmim, c(remembered, unname(Sys.which("python3")))),
    RETICULATE_USE_MANAGED_VENV = if (!managed) "no", RETICULATE_MINICONDA_ENABLED = "FALSE"
  )
  tryCatch(with_variables(settings, reticulate::py_discover_config("pacmim")), error = function(error) {
    refuse_setup("reticulate found no Python for pacmim (", trimws(conditionMessage(error)), ")")
  })
}

# Where no Python was chosen, reticulate makes an environment of its own. It is let do so if pacmim can be put in it.
session_python <- function() {
  found <- discover_python()
  is_open <- isTRUE(found$ephemeral) || (!python_started() && identical(found$forced %||% "PATH", "PATH"))
  if (is_open && require_reticulate() >= "1.41" && !has_pacmim(found$python)) {
    py_require <- getExportedValue("reticulate", "py_require")
    is_required <- function() any(startsWith(as.character(py_require()$packages), "pacmim"))
    if (!is_required() && !is.null(own_source())) py_require(paste("pacmim @", own_source()), python_version = ">=3.11")
    if (is_required()) found <- discover_python(managed = TRUE)
  }
  found$python %||% refuse_setup("There is no Python on this machine")
}

reticulate_transport <- function() {
  if (inside_python()) { # a second Python would abort the process
    refuse("This R runs inside Python. In Python, run: import pacmim.r; pacmim.r.attach()", kind = "setup")
  }
  python <- session_python()
  if (!python_started()) { # once started, a Python without pacmim could not be exchanged for another
    require_usable(python)
    if (!has_pacmim(python)) refuse_setup("reticulate chose ", python, ", which does not have pacmim")
  }
  fallback <- c(RETICULATE_PYTHON_FALLBACK = python)
  module <- tryCatch(with_variables(fallback, reticulate::import("pacmim._bridge")), error = function(error) {
    refuse_setup("R's Python could not load pacmim (", trimws(conditionMessage(error)), ")")
  })
  module$handle
}
