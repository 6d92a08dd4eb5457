"""What `assess` writes: the report, its summary and its tables."""
