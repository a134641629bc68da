"""The files that hold a paper's tables, each cut into rows of plain cells."""
