"""Finds the uses in a kernel's body that make each thread copy a struct argument."""
