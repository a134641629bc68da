"""Expressions and formulas: parsed without data, evaluated without `eval`."""
