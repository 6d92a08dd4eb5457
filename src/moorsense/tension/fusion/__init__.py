"""Correct the estimated tension by load cells and inclinometers, each at the frequencies where it knows better."""
