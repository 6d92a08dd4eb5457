"""The Kalman smoother of one motion: spectra, the identified errors, the model that they make, and its kernel."""
