"""How far a file has been read. A rule names the stage whose facts it needs."""

from enum import IntEnum


class Stage(IntEnum):
    SIGNATURES = 0
    BODIES = 1  # What kernels do with their arguments, and how they are launched.
    HOST_PASS = 2  # The same file as the host's compiler sees it.
