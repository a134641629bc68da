"""The search for why a printed number differs from ours."""
