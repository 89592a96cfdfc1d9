"""Fixes to D source."""
