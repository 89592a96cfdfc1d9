"""Reads functions, types and names from a parsed file."""
