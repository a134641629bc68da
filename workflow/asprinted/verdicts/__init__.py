"""Printed numbers set against ours."""
