"""Predictions and slopes of any model, averaged over rows in which some variables are set."""
