"""A declarative replication-report pipeline."""

__version__ = "0.1.0"
