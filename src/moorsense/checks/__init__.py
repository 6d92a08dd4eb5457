"""Checks of the measured motion against the floater's physics, which name the cause of what fails."""
