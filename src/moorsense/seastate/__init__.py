"""The sea state from a hull's motion."""
