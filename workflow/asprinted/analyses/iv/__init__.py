"""Checks on instruments, and Hausman's tests."""
