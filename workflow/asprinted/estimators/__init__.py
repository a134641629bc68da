"""The estimators, each of which turns a `Problem` into a `Fit`."""
