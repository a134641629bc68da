"""What the Snakemake rules stand on: a pure plan, stored results, and a function for each rule."""
