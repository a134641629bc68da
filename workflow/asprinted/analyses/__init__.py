"""What is computed from fits: coefficients, grids, and one module for each analysis."""
