"""Columns of data: their groups, weighted statistics and panel time."""
