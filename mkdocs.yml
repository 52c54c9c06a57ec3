# The manual as a site: `pip install -e ".[docs]"`, then `mkdocs serve` or `mkdocs build`.
site_name: pacmim
site_description: Bayesian sparse multi-index regression
use_directory_urls: false
hooks: [docs/layout.py]
watch: [README.md, pacmim, vignettes]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions: [pymdownx.highlight, pymdownx.superfences, tables, toc: { permalink: true }]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Start: README.md
  - Coming from glm, mgcv, brms or BART: docs/coming-from.md
  - Gallery:
      - All vignettes: vignettes/README.md
      - Quick start: vignettes/quickstart.md
      - From a table to a paper: vignettes/paper.md
      - Exposures with confounders: vignettes/exposures.md
      - A mixture of pollutants: vignettes/mixture.md
      - Fat from a spectrum: vignettes/spectra.md
      - Survival: vignettes/survival.md
      - Survival as it is practised: vignettes/cohort.md
      - Costs and visits: vignettes/costs.md
      - Temperature and deaths: vignettes/lags.md
      - Classes: vignettes/classes.md
      - Repeated measures: vignettes/repeated.md
      - More columns than rows: vignettes/wide.md
      - Validating a prognosis: vignettes/validation.md
      - Hermite estimators: vignettes/hermite.md
      - Bounds and certificates: vignettes/bounds.md
      - The R workflow: vignettes/r-workflow.md
  - Using pacmim:
      - Inputs and limits: docs/inputs.md
      - Reading a summary: docs/summary.md
      - Questions to ask of a fit: docs/questions.md
      - Judging a fit: docs/validation.md
      - Mixtures and spectra: docs/blocks.md
      - Times to events: docs/survival.md
      - Zeros, proportions and links: docs/zeros.md
      - Clusters and surveys: docs/surveys.md
      - Time series: docs/time.md
      - When chains disagree: docs/convergence.md
      - Long fits and clusters: docs/parallel.md
      - R: docs/r.md
      - Reference: docs/reference.md
  - How it works:
      - The model: docs/model.md
      - The papers: docs/papers.md
      - Benchmarks: docs/benchmarks.md
      - Stored format: docs/stored-format.md
      - Architecture: docs/architecture.md
