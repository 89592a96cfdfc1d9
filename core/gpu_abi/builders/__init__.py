"""Builds types and classifies functions without a parser: one builder for each language."""
