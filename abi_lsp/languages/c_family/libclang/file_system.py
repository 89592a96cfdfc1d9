"""Shows libclang the files that a snapshot has and the disk has not, and the other way round."""

import hashlib
import json
import zlib
from pathlib import Path

from abi_lsp.languages.reading import FrontEndError
from abi_lsp.resources import cache
from abi_lsp.source.snapshot import Snapshot


def overlay_arguments(snapshot: Snapshot) -> list[str]:
    """Returns none unless the snapshot is of an earlier state.

    An unsaved file can hide no other, and without a file on disk it is found by one spelling only.
    """
    if snapshot.absent is None:
        return []
    if overlay_arguments not in snapshot.memo:
        disk = Snapshot()
        gone = [path for path in snapshot.buffers if not disk.is_file(path)]
        try:
            # Files are told apart by their inodes, so each needs its own.
            places = {path: _written(f"{at}.placeholder", b"") for at, path in enumerate(gone)}
            places |= dict.fromkeys(sorted(snapshot.absent), str(cache.cache_folder() / "absent"))
            roots = [
                {"type": "file", "name": p, "external-contents": to} for p, to in places.items()
            ]
            overlay = {"version": 0, "use-external-names": False, "roots": roots}
            text = json.dumps(overlay, ensure_ascii=False).encode(errors="surrogateescape")
            name = f"{hashlib.sha256(text).hexdigest()[:32]}.overlay"
            snapshot.memo[overlay_arguments] = _written(name, text) if roots else ""
        except OSError as error:
            raise FrontEndError(f"reading a revision needs a cache folder: {error}") from error
    file = str(snapshot.memo[overlay_arguments])
    return ["-ivfsoverlay", file] if file else []


def _written(name: str, text: bytes) -> str:
    path = Path(cache.cache_folder(), name)
    if cache.checksum(str(path)) != zlib.crc32(text):
        path.parent.mkdir(parents=True, exist_ok=True)
        cache.write_atomically(path, text)
    cache.mark_used(str(path))
    return str(path)
