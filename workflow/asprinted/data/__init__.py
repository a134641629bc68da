"""Files and steps, which give data sets."""
