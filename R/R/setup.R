#' Set up the Python side
#'
#' pacmim computes in its Python package, which R reaches through reticulate. Call this once; later R sessions
#' remember it.
#'
#' A session uses the first of these: the Python that reticulate has already started, the one that the environment
#' variable `RETICULATE_PYTHON` names, the one that `pacmim_setup()` chose, and `python3` on the `PATH`. An R that
#' rpy2 embeds needs no setup: there, `pacmim.r.attach()` connects R to the Python that is running.
#'
#' @param source Where pip finds pacmim: the folder of its source, a wheel, or a `git+` URL. It is installed in a
#'   new virtual environment under `tools::R_user_dir("pacmim")`. Without `source`, `python` must have pacmim already.
#' @param python Python 3.11 or later: a path, or a name on the `PATH`.
#' @return The path of the Python that pacmim will use, invisibly.
#' @examples
#' \dontrun{
#' pacmim_setup("~/src/pacmim")
#' pacmim_setup(python = "~/project/.venv/bin/python")
#' }
#' @export
pacmim_setup <- function(source = NULL, python = "python3") {
  python <- find_python(path_of(python, "python"))
  has_pacmim <- inspect_python(python)
  if (!is.null(source)) {
    python <- install_in_environment(python, path_of(source, "source"))
  } else if (!has_pacmim) {
    refuse_setup(python, " does not have pacmim")
  }
  dir.create(dirname(setup_file()), recursive = TRUE, showWarnings = FALSE)
  writeLines(python, setup_file())
  message("pacmim will use ", python, if (python_started()) " once R has been restarted")
  invisible(python)
}

setup_file <- function() file.path(tools::R_user_dir("pacmim", "config"), "python")

inside_python <- function() commandArgs()[1] == "rpy2"

python_started <- function() isNamespaceLoaded("reticulate") && reticulate::py_available()

refuse_setup <- function(...) {
  refuse(
    ..., ". Run pacmim_setup(source) with the folder, wheel or git URL of pacmim's source, ",
    "or pacmim_setup(python = ) with a Python that has pacmim.",
    kind = "setup"
  )
}

# Links are not followed, since a virtual environment's Python is one.
find_python <- function(python) {
  found <- unname(Sys.which(python))
  if (!nzchar(found)) refuse_setup("There is no Python at ", quoted(python))
  file.path(normalizePath(dirname(found)), basename(found))
}

# Whether it has pacmim. Python is asked in a process of its own, since reticulate can start only one.
inspect_python <- function(python) {
  if (!nzchar(system.file(package = "reticulate"))) {
    refuse("pacmim reaches Python through reticulate. Run install.packages(\"reticulate\").", kind = "setup")
  }
  code <- "import sys, importlib.util as u; sys.path.pop(0); print(*sys.version_info[:2], bool(u.find_spec('pacmim')))"
  answer <- suppressWarnings(system2(python, c("-c", shQuote(code)), stdout = TRUE, stderr = FALSE))
  if (!isTRUE(grepl("^3 \\d+ (True|False)$", answer))) refuse_setup(python, " does not run as Python 3")
  words <- strsplit(answer, " ")[[1]]
  check_versions(numeric_version(paste(words[1:2], collapse = ".")), utils::packageVersion("reticulate"))
  words[3] == "True"
}

check_versions <- function(python, reticulate) {
  if (python < "3.11") refuse_setup("pacmim needs Python 3.11 or later, not ", python)
  if (python >= "3.12" && reticulate < "1.33") {
    refuse(
      "reticulate ", reticulate, " cannot start Python ", python, ". Run install.packages(\"reticulate\"), ",
      "or pacmim_setup(source, python = \"python3.11\").",
      kind = "setup"
    )
  }
}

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
  folder <- file.path(tools::R_user_dir("pacmim"), "python")
  run(python, "-m", "venv", "--clear", folder)
  python <- file.path(folder, if (.Platform$OS.type == "windows") "Scripts/python.exe" else "bin/python")
  run(python, "-m", "pip", "install", source)
  python
}

reticulate_transport <- function() {
  if (inside_python()) { # a second Python would abort the process
    refuse("This R runs inside Python. In Python, run: import pacmim.r; pacmim.r.attach()", kind = "setup")
  }
  if (!python_started()) {
    remembered <- if (file.exists(setup_file())) readLines(setup_file())
    python <- find_python(setdiff(c(Sys.getenv("RETICULATE_PYTHON"), remembered, "python3"), "")[1])
    if (!inspect_python(python)) refuse_setup(python, " does not have pacmim")
    Sys.setenv(RETICULATE_PYTHON = python) # so that reticulate neither looks for another nor offers to install one
  }
  module <- tryCatch(reticulate::import("pacmim._bridge"), error = function(error) {
    refuse_setup("R's Python could not load pacmim (", trimws(conditionMessage(error)), ")")
  })
  module$handle
}
