# mkdocs serve -f .mkdocs.yml
site_name: ECA
site_description: Automated machine learning for small or wide tables, such as spectra and omics.
docs_dir: docs
site_dir: build/site
exclude_docs: /scripts/
use_directory_urls: false

# A broken link or anchor, or a page that the navigation lacks, fails the build.
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# The hooks make index.md from the README, and the pages under reference/ from the docstrings.
hooks: [docs/scripts/mkdocs_hooks.py]
watch: [README.md, eca_core, eca_plugins]
not_in_nav: /plugin_template*

nav:
  - Overview: index.md
  - Guides:
      - guide-spectra.md
      - guide-biomarkers.md
      - guide-images.md
  - Fitting a model:
      - data.md
      - rows.md
      - files.md
      - formats.md
      - command-line.md
      - representations.md
      - regression.md
      - panels.md
      - search.md
      - portfolios.md
      - long-runs.md
      - clusters.md
  - Judging a model:
      - honest-estimates.md
      - metrics.md
      - explanations.md
      - comparing.md
      - study.md
      - reports.md
  - Using a model:
      - predicting.md
      - adapting.md
      - model-files.md
      - export.md
  - Extending ECA:
      - writing-plugins.md
      - research-code.md
      - architecture.md
  - Measurements:
      - benchmarks.md
      - which-transforms.md
      - paper.md
  - Reference:
      - Public names: api.md
      - Python API:
          - reference/eca_core.md
          - reference/eca_core.analysis.md
          - reference/eca_core.analysis.plots.md
          - reference/eca_core.storage.md
          - reference/eca_core.interfaces.md
          - reference/eca_core.registry.md
          - reference/eca_core.testing.md
          - reference/eca_core.evolution.md
          - reference/eca_core.numerics.md
      - plugins.md
      - Each plugin in full:
          - reference/preprocessors.md
          - reference/transforms.md
          - reference/classifiers.md
          - reference/regressors.md
          - reference/readers.md
      - gallery.md
  - changelog.md

theme: {name: readthedocs, highlightjs: false, navigation_depth: 3}
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as on a git host.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            filters: ["!^_"]
            inherited_members: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
