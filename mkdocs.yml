site_name: stanbf
site_description: Bayes factors that can be trusted, from Stan programs that can be edited
strict: true
use_directory_urls: false # so that site/index.html also opens from disk
exclude_docs: |
  /theme/hooks.py
  __pycache__/
hooks: [docs/theme/hooks.py]
extra_css: [theme/extra.css]

theme:
  name: material
  font: false # the site fetches nothing from elsewhere
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: google

markdown_extensions:
  - tables
  - toc:
      permalink: true
  - pymdownx.arithmatex:
      generic: true
  - pymdownx.highlight
  - pymdownx.superfences

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Getting started:
      - Overview: index.md
      - A first Bayes factor: getting-started.md
      - Coming from JASP: from-jasp.md
      - Coming from BayesFactor: from-bayesfactor.md
      - Coming from bridgesampling: from-bridgesampling.md
  - Guides:
      - Built-in tests:
          - Correlation: moped.md
          - Partial and rank correlation: partial.md
          - t-test: ttest.md
          - ANOVA: anova.md
          - Regression: regression.md
          - Binomial and dice tests: die.md
          - Contingency tables: contingency.md
          - Meta-analysis: meta.md
      - Formulas:
          - From a formula to a paper: formula.md
          - Notation, families and priors: formula-reference.md
      - Your own Stan programs:
          - Comparing two models: your-models.md
          - Hypotheses on one model: hypotheses.md
          - Prior sensitivity: sensitivity.md
          - Many models: many-models.md
          - A mixed model: mixed.md
          - The prior check: priors.md
          - Editing and rerunning: editing.md
          - Fitting once, and time limits: fits.md
      - Data and results:
          - Reading your files: files.md
          - A table as Stan data: tables.md
          - Reporting a result: reports.md
          - Working with R: r.md
          - Automatic checks: ci.md
          - Calibration: calibration.md
  - Method:
      - Marginal likelihoods: method.md
      - The checks: checks.md
      - Normalising the prior: method-priors.md
      - Hypotheses and built-in tests: method-tests.md
      - Benchmarks: benchmarks.md
      - Benchmark problems: benchmark-problems.md
      - Bibliography: bibliography.md
  - Reference:
      - Commands and options: reference.md
      - Python functions: python.md
      - Glossary: glossary.md
      - Toolchain and limits: limits.md
      - Example data: example-data.md
      - Changelog: changelog.md
      - Developing: developing.md
