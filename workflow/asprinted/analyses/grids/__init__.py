"""Many models together: grids, and families of tests."""
