"""What a user calls directly: the subcommands of `asprinted`, and `asprinted.run`."""
