"""Fixes to Rust source."""
