"""Estimators that are more than one regression on the formula's columns."""
