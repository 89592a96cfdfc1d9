"""Holds our answers against what a real build made."""
