"""Writes the files of a fix: all of them or none."""

import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO

from abi_lsp.source import disk

_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")


class WriteError(Exception):
    """The message names the file, and says why and in what state the files are."""


def write_all(originals: Mapping[str, bytes], texts: Mapping[str, bytes]) -> None:
    """Changes each file from its original to its text, or leaves all as they are.

    Files are written in place, which keeps their owners, modes, attributes and hard links.
    """
    files: dict[str, FileIO] = {}
    path = ""
    with _signals_deferred(), ExitStack() as stack:
        try:
            for path in texts:
                file = stack.enter_context(FileIO(path, "r+"))
                if file.readall() != originals[path]:
                    raise OSError(0, "it has changed meanwhile")
                files[path] = file
            # Space is claimed first and given back last, so that undoing needs none.
            for path, file in files.items():
                _write(file, texts[path], len(originals[path]))
            for path, file in files.items():
                _write(file, texts[path], 0)
            for path, file in files.items():
                file.truncate(len(texts[path]))
        except OSError as error:
            lost = [name for name, file in files.items() if not _restore(file, originals[name])]
            state = f"could not restore {', '.join(lost)}" if lost else "no file was changed"
            raise WriteError(f"{path}: not fixed: {error.strerror}; {state}") from error


def count_of_names(path: str) -> int:
    """Returns how many hard links lead to the file, or 0 if there is none."""
    status = disk.status_of(path)
    return status.st_nlink if status else 0


def _write(file: FileIO, text: bytes, start: int) -> None:
    file.seek(start)
    rest = memoryview(text)[start:]
    while rest:
        rest = rest[file.write(rest) :]
    os.fsync(file)  # A network file system reports a full disk only now.


def _restore(file: FileIO, original: bytes) -> bool:
    """Returns whether the file holds the original again."""

    def is_original() -> bool:
        file.seek(0)
        return file.readall() == original

    with suppress(OSError):
        if not is_original():
            with suppress(OSError):  # It fails where the first write did, with all before undone.
                file.truncate(len(original))
                _write(file, original, 0)
        return is_original()
    return False


@contextmanager
def _signals_deferred() -> Iterator[None]:
    received: list[int] = []
    numbers = [getattr(signal, name) for name in _SIGNAL_NAMES if hasattr(signal, name)]
    handlers = [signal.signal(each, lambda number, _: received.append(number)) for each in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)
