"""Benchmarks. Each module is a command; docs/performance.md has the figures."""
