"""`python -m asprinted` is the `asprinted` command."""

import sys

from asprinted.cli import main

sys.exit(main())
