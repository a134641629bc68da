"""The findings that come unasked with a research design or its estimator."""
