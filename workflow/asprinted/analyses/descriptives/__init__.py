"""Descriptive statistics of data sets."""
