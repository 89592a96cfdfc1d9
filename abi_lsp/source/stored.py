"""Keeps results in the cache folder, for as long as the files that they rest on stay the same."""

import hashlib
import pickle
import zlib
from contextlib import suppress
from typing import Generic, TypeVar

from abi_lsp.resources import cache
from abi_lsp.source.snapshot import Record, Snapshot

Value = TypeVar("Value")


class Stored(Generic[Value]):
    """The place of one result. A plain snapshot neither loads nor saves it."""

    def __init__(self, kind: str, *inputs: object) -> None:
        """`inputs` hold all that the snapshot does not record, and have a stable `repr`."""
        key = hashlib.sha256(repr((cache.installation_stamp(), inputs)).encode()).hexdigest()
        self.file = cache.cache_folder() / f"{key[:32]}.{kind}"

    def load(self, snapshot: Snapshot) -> Value | None:
        """Returns the result if it is still valid, and then adds its record to the snapshot's."""
        found = None if snapshot.is_plain else self.last_saved()
        if not (found and snapshot.confirms(found[0])):
            return None
        snapshot.adopt(found[0])
        cache.mark_used(str(self.file))
        return found[1]

    def last_saved(self) -> tuple[Record, Value] | None:
        """Returns what the file holds, valid or not."""
        try:
            contents = zlib.decompress(self.file.read_bytes())
        except (OSError, zlib.error):  # Its checksum tells a damaged file.
            return None
        saved: tuple[Record, Value] = pickle.loads(contents)
        return saved

    def save(self, snapshot: Snapshot, value: Value) -> None:
        """Saves a result that was computed with this snapshot, and nothing else was."""
        if snapshot.is_plain:
            return
        contents = pickle.dumps((snapshot.record.flattened(), value), pickle.HIGHEST_PROTOCOL)
        contents = zlib.compress(contents, zlib.Z_BEST_SPEED)
        with suppress(OSError):
            self.file.parent.mkdir(parents=True, exist_ok=True)
            cache.write_atomically(self.file, contents)
            cache.prune_now_and_then(len(contents))
