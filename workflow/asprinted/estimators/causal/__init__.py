"""Estimators of a treatment effect: matching, weighting and discontinuities."""
