# y = sin(2 x1 + x2) + 0.1 N(0, 1), with four more uniform columns and a factor that do not matter.
base_table <- function(n = 200) {
  set.seed(1)
  table <- as.data.frame(matrix(runif(6 * n, -1, 1), n, dimnames = list(NULL, paste0("x", 1:6))))
  y <- sin(2 * table$x1 + table$x2) + 0.1 * rnorm(n)
  data.frame(y, table, g = factor(sample(c("lo", "mid", "hi"), n, TRUE), c("lo", "mid", "hi")))
}

base <- base_table()

# These forward the call, so that `subset` and `weights` are still evaluated in the data.
with_defaults <- function(call, defaults, caller) {
  call[[1]] <- quote(pacmim::pacmim)
  call <- match.call(pacmim::pacmim, call)
  call[setdiff(names(defaults), names(call))] <- defaults[setdiff(names(defaults), names(call))]
  suppressWarnings(eval(call, caller), classes = "pacmim_convergence_warning")
}

searched <- function(...) with_defaults(sys.call(), list(method = "map", seed = 1, family = "gaussian"), parent.frame())

sampled <- function(...) with_defaults(sys.call(), list(chains = 2, draws = 40, warmup = 20, seed = 1), parent.frame())

expect_refusal <- function(code, pattern) testthat::expect_error({{ code }}, pattern, class = "pacmim_input_error")

# Short chains may leave the indices unresolved, of which weights warn. One test asserts that warning.
unresolved <- function(code) suppressWarnings(code, classes = "pacmim_convergence_warning")

# The Python that does the work. Under rpy2, the runner names it.
python <- function() {
  pacmim::good_degree(R2 = 2, mu = 1)
  if (inside_python()) Sys.getenv("RETICULATE_PYTHON") else reticulate::py_exe()
}

in_python <- function(...) {
  script <- tempfile(fileext = ".py")
  writeLines(c("import warnings, numpy as np, pandas as pd, pacmim", "warnings.simplefilter('ignore')", ...), script)
  testthat::expect_identical(system2(python(), script), 0L)
}

# Runs code in a new R process, which reaches Python through reticulate, and gives its output.
in_new_r <- function(code, env = paste0("RETICULATE_PYTHON=", python()), ...) {
  script <- tempfile(fileext = ".R")
  writeLines(c("library(pacmim)", deparse(code, control = "digits17")), script)
  env <- c(env, paste0("R_LIBS=", shQuote(paste(.libPaths(), collapse = ":"))), "R_TESTS=")
  env <- c(env, "RETICULATE_USE_MANAGED_VENV=no") # which would download a Python
  system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE, stderr = TRUE, env = env, timeout = 120, ...)
}

# A wheel in place of pacmim's source, which takes minutes to compile.
stand_in <- function(code = "") {
  dir.create(folder <- tempfile())
  wheel <- file.path(folder, "pacmim-1-py3-none-any.whl")
  in_python(
    sprintf("import zipfile; z = zipfile.ZipFile(%s, 'w'); about = 'pacmim-1.dist-info/'", shQuote(wheel)),
    sprintf("z.writestr('pacmim/__init__.py', ''); z.writestr('pacmim/_bridge.py', %s)", shQuote(code)),
    "z.writestr(about + 'METADATA', 'Metadata-Version: 2.1\\nName: pacmim\\nVersion: 1\\n')",
    "z.writestr(about + 'WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')",
    "z.writestr(about + 'RECORD', ''); z.close()"
  )
  wheel
}
