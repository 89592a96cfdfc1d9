"""Reads the command lines of C-family compilers. Nothing that they name is ever run."""
