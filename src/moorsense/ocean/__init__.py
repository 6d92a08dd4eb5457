"""Waves, wind and current."""
