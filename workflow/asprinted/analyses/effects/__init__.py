"""Slopes, predictions, combinations and tests, and the reading of a treatment's effect."""
