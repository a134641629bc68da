"""The lasso, ridge and the elastic net, and least squares after selection."""
