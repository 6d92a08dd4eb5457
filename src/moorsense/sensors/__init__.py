"""From measured motion to motion that is fit to drive a model."""
