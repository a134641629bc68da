"""Checks on instruments and panels."""
