"""Builds the strings that a host builds. A file that it names stands as a hole until it is used."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from abi_lsp.languages.c_family.hosts.literals import language_of_kernel
from abi_lsp.languages.c_family.hosts.memory import leaves, whole_of
from abi_lsp.languages.c_family.hosts.nodes import CType, Entity, Node
from abi_lsp.languages.c_family.hosts.statements import Statements
from abi_lsp.languages.c_family.hosts.values import (
    UNSET,
    Address,
    Object,
    Place,
    Program,
    Value,
    generalized,
    joined,
    options,
    present,
)
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.resources import limits
from abi_lsp.source.texts import HOLE, Text

SOURCE_SUFFIXES = (b".cl", b".ocl", b".opencl", b".clcpp", b".cu", b".hip", b".cuh", b".clh")
BUILT_SUFFIXES = (b".ptx", b".cubin", b".fatbin", b".co", b".hsaco", b".aocx", b".xclbin")
_CONVERSION = re.compile(rb"%([-+ #0]*[\d*]*(?:\.[\d*]*)?)[hlLzjt]*([a-zA-Z%])")
REWRITTEN = Text.hole("a changed source")
_EDITING = ("replace", "regex_replace", "erase")
_MAX_PATH = 1000


class Call(NamedTuple):
    node: Node
    callee: Entity | None  # The function, or the variable that points to it.
    name: str
    holder: Node | None  # The object of a method, unless that is `this`.
    arguments: list[Node]


class NamedFile(NamedTuple):
    name: Text
    is_exact: bool  # Only the standard library has handled it, so nothing has been added.


class Strings(Statements):
    def __init__(self) -> None:
        super().__init__()
        self.files: dict[bytes, NamedFile] = {}  # By the hole that stands for its path or its text.
        self.mixed: set[Text] = set()  # Made of choices that need not all go together.
        self.stored_texts: dict[Node, Value] = {}  # What each expression that builds one last gave.

    def string(self, value: Value) -> Value:
        """Returns the contents for a pointer to characters."""
        found = []
        for each in options(value):
            is_start = isinstance(each, Address) and each.place[-1] == 0
            is_whole = isinstance(each, Address) and each.type and each.type.is_array
            if isinstance(each, Address) and (is_start or is_whole):
                held = self.load(whole_of(each) if is_start else each.place, None)
                is_empty = held == 0 or (isinstance(held, Object) and _is_cleared(held))
                found.append(Text() if is_empty else each if held is UNSET else held)
            else:
                found.append(each)
        return joined(found)

    def texts(self, value: Value, node: Node) -> tuple[Text, ...]:
        """Returns what it may be as a string, with a hole for what is not known."""
        is_character = node.type.kind in kinds.CHARACTER_TYPES
        is_number = node.type.is_integer and node.type.kind != TypeKind.BOOL
        found = []
        for each in (value,) if isinstance(value, int) else present(self.string(value)) or (UNSET,):
            if isinstance(each, int) and is_character and 0 < each < 128:
                found.append(Text.of(bytes([each])))
            elif isinstance(each, int) and is_number:
                found.append(Text.of(b"%d" % each))
            else:
                found.append(each if isinstance(each, Text) else hole_for(node))
        return tuple(dict.fromkeys(found))

    def text_of(self, node: Node) -> tuple[Text, ...]:
        return self.texts(self.value(node), node)

    def concatenated(self, parts: Sequence[Sequence[Text]], node: Node) -> Value:
        if prod(map(len, parts)) > limits.HOST_CANDIDATES:
            parts = [each if len(each) == 1 else [generalized(each)] for each in parts]
        results = [Text.joined(each) for each in product(*parts)]
        self.spend(sum(len(each.starts) for each in results) >> 4)
        choices = [each for each in parts if len(each) > 1]
        is_mixed = len(choices) > 1 or any(not self.mixed.isdisjoint(each) for each in choices)
        if is_mixed or (choices and self.frame.open_branches):
            self.mixed.update(results)
        self.stored_texts[node] = result = joined(results)
        return result

    def formatted(self, pattern: Node, arguments: Sequence[Node]) -> Value:
        """Returns what `printf` would write."""
        patterns, values = self.text_of(pattern), list(map(self.text_of, arguments))
        results = []
        for text in patterns:
            parts, end, given = list[Sequence[Text]](), 0, iter(zip(arguments, values, strict=True))
            for found in _CONVERSION.finditer(text.data):
                parts.append([text.sliced(end, found.start())])
                end = found.end()
                if found[2] == b"%":
                    parts.append([text.sliced(end - 1, end)])
                    continue
                for _ in range(found[1].count(b"*")):
                    next(given, None)
                node, texts = next(given, (pattern, ()))
                if (
                    found[2] in b"diu"
                    and b"*" not in found[1]
                    and all(t.data.isdigit() for t in texts)
                ):
                    texts = tuple(Text.of(b"%%%bd" % found[1] % int(t.data)) for t in texts)
                elif found[1] or found[2] != b"s":
                    texts = ()
                parts.append(texts or [hole_for(node)])
            results.append(self.concatenated([*parts, [text.sliced(end)]], pattern))
        return joined(results)

    def write_string(self, destination: Value, value: Value) -> None:
        targets = [each for each in options(destination) if isinstance(each, Address)]
        for each in targets:
            if each.place[-1] == 0 or (each.type and each.type.is_array):
                self.store(string_place(each), value, is_sure=len(targets) == 1)
            else:
                # An offset that is not known is the length so far, as in `buffer + used`.
                node, offset = each.site.node, each.place[-1]
                head = self.texts(self.string(each._replace(place=(*whole_of(each), 0))), node)
                if isinstance(offset, int):
                    head = tuple(
                        generalized([t]) if t.has_holes else t.sliced(0, offset) for t in head
                    )
                self.store(whole_of(each), self.concatenated([head, self.texts(value, node)], node))

    def files_in(self, values: Sequence[Value], *, is_exact: bool) -> Value:
        """Returns what a function that is not followed may make of its arguments, if of a file."""
        found: list[Value] = []
        for each in (leaf for value in values for leaf in options(self.string(value))):
            held = self.peek(each.place) if isinstance(each, Address) else each
            for text in (leaf for leaf in leaves(held) if isinstance(leaf, Text)):
                named = [self.files[m[0]] for m in HOLE.finditer(text.data) if m[0] in self.files]
                if not named and is_file_name(text):
                    named = [NamedFile(text, True)]
                if len(named) == 1:
                    file = NamedFile(named[0].name, is_exact and named[0].is_exact)
                    hole = Text.hole("a file", None, (file.name.data, file.is_exact))
                    self.files[hole.data] = file
                    found.append(hole)
        return joined(found)

    def is_source(self, value: Value, function: str) -> bool:
        """Returns whether it is or points to a source, which the function may change."""
        held = self.peek(whole_of(value)) if isinstance(value, Address) else value
        texts = [each.data for each in options(held) if isinstance(each, Text)]
        if function in _EDITING and any(each in self.files for each in texts):
            return True
        return any(
            REWRITTEN.data in each or (b"{" in each and language_of_kernel(each)) for each in texts
        )

    def emplaced(self, type_: CType, arguments: Sequence[Node], values: Sequence[Value]) -> Value:
        """Returns the object that a container or a smart pointer constructs of those."""
        raise NotImplementedError

    def holds_file(self, value: Value) -> bool:
        return any(
            isinstance(each, Program) or (isinstance(each, Text) and each.data in self.files)
            for each in options(value)
        )


def is_file_name(text: Text) -> bool:
    is_short = len(text.data) < _MAX_PATH and b"\n" not in text.data
    return is_short and text.data.endswith(SOURCE_SUFFIXES + BUILT_SUFFIXES)


def string_place(pointer: Address) -> Place:
    return pointer.place if pointer.type and pointer.type.is_array else whole_of(pointer)


def hole_for(node: Node) -> Text:
    bare = node.bare
    while bare.kind == CursorKind.CALL and bare.target and bare.target.is_library and bare.operands:
        inner = bare.operands[-1].bare  # Such as the string of `c_str()`.
        bare = inner.operands[0].bare if inner.target is bare.target and inner.operands else inner
    variable = bare.target if bare.kind in (CursorKind.DECL_REF, CursorKind.MEMBER_REF) else None
    label = variable.name if variable else "..."
    # Each use has its own, since the variable may change in between.
    return Text.hole(label, node.span, node.span.start)


def _is_cleared(buffer: Object) -> bool:
    return buffer.rest == 0 and all(each == 0 for each in buffer.members.values())
