# Each session here starts with nothing chosen, and with a Python on its PATH that lacks pacmim.
bare <- tempfile()
system2(python(), c("-m", "venv", "--without-pip", bare))
fresh <- function() {
  home <- tempfile()
  c(
    paste0(c("R_USER_CONFIG_DIR=", "R_USER_DATA_DIR=", "WORKON_HOME="), home, 1:3), "RETICULATE_PYTHON=",
    paste0("PATH=", bare, "/bin:/usr/bin:/bin"), "VIRTUAL_ENV=", "PIP_NO_INDEX=1"
  )
}
attempt <- quote(tryCatch(print(good_degree(2, 1)$value), pacmim_setup_error = function(e) cat(conditionMessage(e))))
answer <- paste("[1]", good_degree(2, 1)$value)

test_that("without the Python side the error says what to run, and running it mends that and later sessions", {
  env <- fresh()
  said <- in_new_r(bquote({
    paths <- Sys.getenv("PYTHONPATH")
    Sys.unsetenv("PYTHONPATH")
    .(attempt)
    Sys.setenv(PYTHONPATH = paths)
    pacmim_setup(python = .(python()))
    .(attempt)
  }), env)
  expect_match(said, "does not have pacmim. Run pacmim_setup\\(", all = FALSE)
  expect_match(said, answer, fixed = TRUE, all = FALSE)
  expect_match(in_new_r(attempt, env), answer, fixed = TRUE, all = FALSE)
})

test_that("the Python that reticulate was told to use comes before the remembered one", {
  said <- in_new_r(bquote({
    pacmim_setup(python = .(python()))
    Sys.unsetenv("PYTHONPATH")
    reticulate::use_virtualenv(.(bare))
    .(attempt)
  }), fresh())
  expect_match(said, paste0("reticulate chose .*", basename(bare)), all = FALSE)
})

test_that("with no argument its own source is installed, and a failed reinstall leaves that in place", {
  said <- in_new_r(bquote({
    assignInNamespace("own_source", function() .(stand_in()), "pacmim")
    first <- pacmim_setup()
    failure <- tryCatch(pacmim_setup(.(stand_in("raise SystemExit(1)"))), pacmim_setup_error = function(e) "refused")
    cat(failure, identical(pacmim_setup(), first), length(dir(tools::R_user_dir("pacmim"))), "\n")
  }), c(fresh(), "PYTHONPATH="))
  expect_match(said, "refused TRUE 1", all = FALSE)
})

test_that("a Python that reticulate cannot start is refused", {
  check <- function(python, reticulate) check_versions(numeric_version(python), numeric_version(reticulate))
  expect_error(check("3.12", "1.28"), "cannot start Python 3.12", class = "pacmim_setup_error")
  expect_error(check("3.9", "1.40"), "3.11 or later", class = "pacmim_setup_error")
  expect_error(pacmim_setup(python = tempfile()), "no Python at", class = "pacmim_setup_error")
  expect_refusal(pacmim_setup(tempfile(), python()), "source must be a folder")
})
