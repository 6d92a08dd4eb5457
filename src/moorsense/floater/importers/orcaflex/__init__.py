"""Read a floater from an OrcaFlex text data file. `model.read_orcaflex` puts the parts together."""
