"""Mediation, bounds, and the findings of matching, weighting and discontinuities."""
