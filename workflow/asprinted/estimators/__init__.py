"""From a data set and a specification to a `Fit`."""
