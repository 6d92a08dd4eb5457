"""The validated description of a platform, and the built-in ones."""
