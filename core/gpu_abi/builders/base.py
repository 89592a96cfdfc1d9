"""What the builders of all languages share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from gpu_abi.classify import FunctionAbi, classify
from gpu_abi.layout.members import type_layout
from gpu_abi.model import errors, targets
from gpu_abi.model.layouts import TypeLayout
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.support import check_toolchain, compilers_of
from gpu_abi.model.targets import Compiler, Toolchain
from gpu_abi.model.types import Type

MAX_DEPTH = 100  # The classifier recurses into a type, and Python's stack is short.

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False, repr=False)
class BuiltType:
    """A type that is laid out for one language and toolchain."""

    type: Type
    spelling: str
    language: Language
    toolchain: Toolchain
    depth: int = 0
    details: object = None  # What its language's lowering needs besides.

    def __repr__(self) -> str:
        return f"<{self.spelling}: {self.size} bytes, aligned to {self.align}>"

    @property
    def size(self) -> int:
        return self.type.size

    @property
    def align(self) -> int:
        return self.type.align

    @property
    def layout(self) -> TypeLayout:
        return type_layout(self.type)

    @property
    def offsets(self) -> dict[str, int]:
        """The first byte of each named field, in memory order."""
        return {each.name: each.bit_offset // 8 for each in self.layout.members if each.name}


class FieldType(NamedTuple):
    """A type with what only a field of a record can add to it."""

    type: BuiltType
    align: int | None = None
    bit_width: int | None = None


Named = Mapping[str, Value] | Iterable[tuple[str, Value]]


class Builder:
    def __init__(self, language: Language, target: str, compiler: str | None, host: str) -> None:
        found = targets.find_target(target)
        if not found:
            known = ", ".join(["a GPU such as gfx942 or sm_90", *targets.TARGETS])
            raise errors.UnknownNameError(f"unknown target `{target}`; use {known}")
        compilers = {each.value: each for each in Compiler}
        chosen = compilers_of(language, found.family)[0].value if compiler is None else compiler
        host = look_up("host", host, {each: each for each in targets.HOSTS})
        self.language = language
        self.toolchain = Toolchain(found, look_up("compiler", chosen, compilers), host)
        check_toolchain(language, self.toolchain)
        if found.is_legacy_ptx and language in (Language.RUST, Language.D):
            raise errors.UnsupportedToolchainError(f"{chosen} does not compile for {found.name}")

    def _built(
        self, type_: Type, spelling: str, parts: Iterable[BuiltType] = (), details: object = None
    ) -> BuiltType:
        depth = 1 + max((part.depth for part in parts), default=0)
        if depth > MAX_DEPTH:
            raise errors.NotModelledError(f"types are nested more than {MAX_DEPTH} deep")
        if type_.size >> 31:  # Each compiler has its own limit, and none is lower.
            raise errors.NotModelledError(f"`{spelling}` takes 2 GiB or more")
        return BuiltType(type_, spelling, self.language, self.toolchain, depth, details)

    def _own(self, built: object) -> BuiltType:
        """Returns the type if it was made for this builder's language and toolchain."""
        if not isinstance(built, BuiltType):
            raise errors.InvalidTypeError(f"{built!r} is not a type that a builder made")
        if (built.language, built.toolchain) != (self.language, self.toolchain):
            raise errors.ForeignTypeError(
                f"`{built.spelling}` was built for {_describe(built.language, built.toolchain)}, "
                f"not for {_describe(self.language, self.toolchain)}"
            )
        return built

    def _fields(self, fields: Named[BuiltType | FieldType]) -> Iterator[tuple[str, FieldType]]:
        for name, given in named_pairs(fields):
            field = given if isinstance(given, FieldType) else FieldType(given)
            self._own(field.type)
            yield name, field

    def _classify(
        self,
        name: str,
        parameters: Named[BuiltType],
        result: BuiltType | None,
        *,
        is_kernel: bool,
        details: object = None,
    ) -> FunctionAbi:
        given = tuple(self._parameter(*pair) for pair in named_pairs(parameters))
        returned = None if result is None else self._parameter("", result)
        signature = Signature(name, self.language, is_kernel, given, returned, name)
        return classify(signature._replace(details=details), self.toolchain)

    def _parameter(self, name: str, built: BuiltType) -> Parameter:
        return Parameter(name, self._own(built).type, built.spelling, details=built.details)


def look_up(kind: str, name: str, known: Mapping[str, Value]) -> Value:
    if name not in known:
        raise errors.UnknownNameError(f"unknown {kind} `{name}`; use one of {', '.join(known)}")
    return known[name]


def named_pairs(named: Named[Value]) -> list[tuple[str, Value]]:
    """Returns the names and values in order. Only the empty name may repeat."""
    pairs = list(named.items() if isinstance(named, Mapping) else named)
    for name, count in Counter(name for name, _ in pairs).items():
        require(count == 1 or not name, f"`{name}` is declared {count} times")
    return pairs


def require(condition: object, problem: str) -> None:
    if not condition:
        raise errors.InvalidTypeError(problem)


def require_count(count: int, least: int, what: str) -> None:
    require(isinstance(count, int) and count >= least, f"{what} must be {least} or more: {count!r}")


def require_alignments(*alignments: int | None, most: int) -> None:
    for align in alignments:
        is_power = isinstance(align, int) and 0 < align <= most and align.bit_count() == 1
        require(align is None or is_power, f"{align!r} is not a power of two up to {most}")


def _describe(language: Language, toolchain: Toolchain) -> str:
    target, compiler, host, *_ = toolchain
    return f"{language.value} on {target.name} ({compiler.value}, {host})"
