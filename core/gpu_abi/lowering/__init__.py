"""Chooses a passing mode for each argument: one module per compiler and target family."""
