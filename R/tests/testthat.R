testthat::test_check("pacmim")
