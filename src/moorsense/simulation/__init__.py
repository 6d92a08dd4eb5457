"""The coupled simulator: a hull and its lines in waves, wind and current."""
