"""Writes the files of a fix: all of them or none."""

from abi_lsp.source import disk


def count_of_names(path: str) -> int:
    """Returns how many hard links lead to the file, or 0 if there is none."""
    status = disk.status_of(path)
    return status.st_nlink if status else 0
