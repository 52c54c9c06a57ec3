# Writes r-workflow.md and its figures from the R package's vignette. From the root: Rscript vignettes/r-workflow.R
setwd("vignettes")
source <- readLines("../R/vignettes/r-workflow.Rmd")
title <- sub('title: "(.*)"', "# \\1", source[2])
knitr::opts_chunk$set(fig.path = "figures/r-workflow-", error = FALSE)
page <- knitr::knit(text = c(title, source[-seq_len(which(source == "---")[2])]), quiet = TRUE, envir = new.env())
writeLines(gsub("\n{3,}", "\n\n", page), "r-workflow.md")
