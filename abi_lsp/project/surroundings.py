"""What the server or the command line adds to a project's own files."""

from pathlib import Path
from typing import NamedTuple

from abi_lsp.project.settings import Settings
from abi_lsp.project.settings_file import Layer, nearest_settings
from abi_lsp.source.snapshot import Snapshot


class Surroundings(NamedTuple):
    roots: tuple[str, ...] = ()  # The folders that the user opened or named.
    command_line: Layer | None = None
    editor: Layer | None = None
    named: tuple[str, ...] = ()  # The files that the user named, or has open.

    def settings_for(self, snapshot: Snapshot, path: str) -> list[Settings]:
        """Returns the settings that apply to the file, the strongest first."""
        return [layer.settings for layer in self.layers_for(snapshot, path)]

    def excludes(self, snapshot: Snapshot, path: str) -> bool:
        return any(layer.excludes(Path(path)) for layer in self.layers_for(snapshot, path))

    def layers_for(self, snapshot: Snapshot, path: str) -> list[Layer]:
        layers = (self.command_line, nearest_settings(snapshot, Path(path)), self.editor)
        return [layer for layer in layers if layer]
