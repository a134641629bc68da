"""Differences in differences: event studies and staggered adoption."""
