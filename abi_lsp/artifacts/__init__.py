"""Reads what a compiler made: which functions it holds, and how each takes its arguments."""
