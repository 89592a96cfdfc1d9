"""Reads what the rules need from function bodies and from the host pass."""
