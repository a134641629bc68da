"""Estimators that maximise a likelihood, on one Newton solver."""
