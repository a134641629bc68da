"""A second opinion: each model fitted again by statsmodels or linearmodels, and compared."""
