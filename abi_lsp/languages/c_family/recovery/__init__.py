"""Decides what can still be trusted in a file with errors or missing headers."""
