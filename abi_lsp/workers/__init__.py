"""Runs analyses in other processes, so that a crash or a hang costs one answer."""
