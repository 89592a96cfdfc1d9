"""Runs libclang on a file, with the right arguments and a precompiled header."""
