"""Finds the bytes and registers that each lowered argument ends up in."""
