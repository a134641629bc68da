"""Standard errors, each written once on the `Fit`."""
