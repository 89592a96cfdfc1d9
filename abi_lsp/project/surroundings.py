"""What the server or the command line adds to a project's own files."""

from typing import NamedTuple

from abi_lsp.project.settings_file import Layer


class Surroundings(NamedTuple):
    roots: tuple[str, ...] = ()  # The folders that the user opened or named.
    command_line: Layer | None = None
    editor: Layer | None = None
    named: tuple[str, ...] = ()  # The files that the user named, or has open.
