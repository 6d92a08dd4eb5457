site_name: moorsense
site_description: Virtual sensors for moored floating platforms
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            docstring_section_style: list
            heading_level: 3
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            separate_signature: true
nav:
  - index.md
  - Tutorials:
      - tutorials/first-assessment.md
      - tutorials/own-floater.md
      - tutorials/dead-load-cell.md
      - tutorials/going-live.md
  - Guides:
      - assessment.md
      - monitor.md
      - outlook.md
      - tension.md
      - calibration.md
      - tracking.md
      - line-failure.md
      - sea-state.md
      - sensors.md
      - checks.md
      - other-programs.md
      - simulation.md
      - campaigns.md
  - Reference:
      - command-line.md
      - python.md
      - floater-file.md
      - hydrodynamics.md
      - records.md
      - telegrams.md
      - findings.md
      - conventions.md
      - glossary.md
  - Evidence:
      - theory.md
      - validation.md
      - skewness-study.md
      - sea-state-study.md
      - performance.md
      - architecture.md
