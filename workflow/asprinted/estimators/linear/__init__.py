"""Least squares and its relatives: instruments, panels, GLS, NLS, Deming and meta-analysis."""
