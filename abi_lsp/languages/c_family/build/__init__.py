"""Finds a file's dialect, compile command, include path and SDK."""
