"""clang's errors as typed data. libclang gives them no identity, so only here are words read."""

import re
from enum import Enum, auto
from typing import NamedTuple


class ErrorKind(Enum):
    OTHER = auto()
    UNREADABLE = auto()  # A bad flag, or an encoding that stops the lexer.
    CLASH = auto()  # A name is declared twice, in different ways.
    FORBIDDEN_PARAMETER = auto()  # Of an OpenCL kernel.
    FORBIDDEN_POINTERS = auto()  # The same, for a struct that holds one.
    HOST_CAPTURE = auto()
    HOST_CALL = auto()  # From a function that is for the device too.
    KERNEL_WITH_RESULT = auto()
    NO_TYPE = auto()
    TWO_PARAMETER_LISTS = auto()


class Error(NamedTuple):
    path: str
    offset: int
    message: str
    is_syntax: bool
    guessed_name: str = ""  # Of the typedef or enumerator that it is in, which then holds a guess.

    @property
    def kind(self) -> ErrorKind:
        if not self.path and self.message.startswith(_ABOUT_FLAGS):
            return ErrorKind.UNREADABLE
        found = (kind for words, kind in _KINDS.items() if words in self.message)
        kind = next(found, ErrorKind.OTHER)
        is_for_pointers = kind is ErrorKind.FORBIDDEN_PARAMETER and "pointers" in self.message
        return ErrorKind.FORBIDDEN_POINTERS if is_for_pointers else kind

    @property
    def is_harmless(self) -> bool:
        """Whether clang read the code in full, and only forbids it."""
        forbidden = (ErrorKind.FORBIDDEN_PARAMETER, ErrorKind.FORBIDDEN_POINTERS)
        return self.kind in (*forbidden, ErrorKind.HOST_CAPTURE)

    @property
    def names(self) -> list[str]:
        """What the message quotes."""
        return _QUOTED.findall(self.message)

    @property
    def cause(self) -> str:
        """The message with its code in backticks, as in our own."""
        return _QUOTED.sub(r"`\1`", self.message)


_QUOTED = re.compile(r"'([^'`]+)'")
_ABOUT_FLAGS = ("invalid ", "unknown argument", "unsupported ", "unknown target")
_KINDS = {
    "byte order mark": ErrorKind.UNREADABLE,
    "redefinition": ErrorKind.CLASH,
    "conflicts with type": ErrorKind.CLASH,
    "conflicts with target": ErrorKind.CLASH,
    "does not match previous": ErrorKind.CLASH,
    "as the type of a kernel parameter": ErrorKind.FORBIDDEN_PARAMETER,
    "kernel parameter cannot": ErrorKind.FORBIDDEN_PARAMETER,
    "kernel parameters cannot": ErrorKind.FORBIDDEN_PARAMETER,
    "kernel parameters may not": ErrorKind.FORBIDDEN_PARAMETER,
    "to kernel functions must": ErrorKind.FORBIDDEN_PARAMETER,
    "reference to __host__ function": ErrorKind.HOST_CALL,
    "capture host variable": ErrorKind.HOST_CAPTURE,
    "kernel function type": ErrorKind.KERNEL_WITH_RESULT,
    "cannot return function type": ErrorKind.TWO_PARAMETER_LISTS,
    "type specifier": ErrorKind.NO_TYPE,
}
