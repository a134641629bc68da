"""Printed numbers and pasted tables, read and placed at the addresses of ours."""
