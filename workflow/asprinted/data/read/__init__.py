"""Readers that turn a file into a table of typed columns."""
