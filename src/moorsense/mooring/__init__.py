"""Mooring lines: their description, statics and dynamics, and MoorDyn input."""
