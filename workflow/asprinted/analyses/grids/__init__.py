"""Many models together: grids, families of tests, and combinations of effects."""
