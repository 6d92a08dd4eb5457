"""The assessment of a mooring: life used, extremes and line failure."""
