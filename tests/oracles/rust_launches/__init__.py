"""Judges the launches of Rust hosts by what generated programs really send."""
