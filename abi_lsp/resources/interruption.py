"""Lets a worker give up an analysis whose answer nobody wants any more."""

import threading

requested = threading.Event()


class Interrupted(Exception):
    pass


def stop_if_requested() -> None:
    """Raises `Interrupted` if asked to. Call it only where no cache is half written."""
    if requested.is_set():
        raise Interrupted
