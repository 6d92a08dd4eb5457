"""Fit lines to measured tension: a described mooring as it was installed, or equivalent lines."""
