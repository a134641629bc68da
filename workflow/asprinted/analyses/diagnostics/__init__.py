"""The diagnostics of the audit."""
