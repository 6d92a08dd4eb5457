"""Whole jobs that run from start to finish on their own."""
