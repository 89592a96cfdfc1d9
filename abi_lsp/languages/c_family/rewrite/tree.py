"""A parse as nodes that know their parents, with the same places before and after edits."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.installed import is_installed_header
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.rewrite.search import Search
from abi_lsp.languages.c_family.rewrite.tokenized import Tokenized, tokenized
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.source.edits import Edit, Refusal
from gpu_abi.model.source import Span

Place = tuple[str, int]  # A file, as `Reach` names it, and an offset in its text before the edits.
INSIDE_EDIT = -1
WRAPPERS = frozenset({CursorKind.IMPLICIT, CursorKind.PARENTHESES})
NAMES = frozenset({CursorKind.DECL_REF, CursorKind.MEMBER_REF, CursorKind.OVERLOADED_REF})
MENTIONING = NAMES | kinds.FUNCTIONS
CASTS = WRAPPERS | kinds.EXPLICIT_CASTS


class Shifts:
    """Leads from an offset in the edited text, or in the original, to one that both agree on."""

    def __init__(self, edits: Iterable[Edit] = (), *, are_applied: bool = True) -> None:
        by_path = defaultdict(list)
        for edit in sorted(edits):
            by_path[edit.span.path].append(edit)
        self._ranges: dict[str, list[tuple[int, int, int]]] = {}
        for path, found in by_path.items():
            growths = (are_applied * (len(text) - span.end + span.start) for span, text in found)
            totals = list(accumulate(growths, initial=0))
            self._ranges[path] = [
                (span.start + totals[index], span.end + totals[index + 1], totals[index + 1])
                for index, (span, _) in enumerate(found)
            ]

    def original(self, path: str, offset: int) -> Place:
        ranges = self._ranges.get(path, [])
        if not (count := bisect_right(ranges, offset, key=lambda each: each[0])):
            return path, offset
        _, end, growth = ranges[count - 1]
        return path, INSIDE_EDIT if offset < end else offset - growth


class Tree:
    """One translation unit under one command."""

    def __init__(
        self, request: ParseRequest, parsed: Parsed, search: Search, shifts: Shifts | None = None
    ) -> None:
        self.request = request
        self.parsed = parsed
        self.search = search
        self.reach = search.reach
        # Code that gets at the subject without a name for it, so none may be switched off.
        self.sealed: set[Span] = set()
        self._unit = parsed.unit
        self._shifts = shifts or Shifts()
        self._names: dict[str, str] = {"": ""}
        self._spellings: dict[int, tuple[bytes, set[bytes]]] = {}  # By the cursor's id.

    def name_of(self, path: str) -> str:
        if path not in self._names:
            self._names[path] = self.reach.name_of(path)
        return self._names[path]

    @cached_property
    def paths(self) -> set[str]:
        """The files that were read, but for the libraries of the system and the SDK."""
        read = (self._unit.path, *self.parsed.headers)
        return {self.name_of(path) for path in read if not self.is_library(path)}

    @cached_property
    def skipped(self) -> dict[str, list[tuple[int, int]]]:
        """What the preprocessor switched off in each of `paths`."""
        ranges: dict[str, list[tuple[int, int]]] = {path: [] for path in self.paths}
        for path, start, end in self._unit.skipped_ranges():
            ranges.get(self.name_of(path), []).append((start, end))
        return ranges

    @cached_property
    def unfinished(self) -> tuple[int, int] | None:
        """The part of the requested file that the parser blanked out as half typed."""
        text, read = self.request.text, self._unit.text(self._unit.path_of(self.request.path))
        if text == read:
            return None
        blanked = [i for i, (a, b) in enumerate(zip(text, read, strict=False)) if a != b]
        return (blanked[0], blanked[-1] + 1) if blanked else (len(text), len(text))

    def is_library(self, path: str) -> bool:
        return not path or is_installed_header(path) or path.startswith(self._sdk_folders)

    @cached_property
    def _sdk_folders(self) -> tuple[str, ...]:
        return tuple(map(self.reach.snapshot.real_path, self.request.sdk_folders))

    def place(self, cursor: cx.Cursor) -> Place:
        path, offset = self._unit.position(cursor)
        return self._shifts.original(self.name_of(path), offset)

    def spelt_at(self, cursor: cx.Cursor) -> Place:
        """Unlike `place`, this may be in a macro's definition."""
        path, offset = self._unit.locate(cx.location(cursor), cx.spelling_location)
        return self.name_of(path), offset

    def extent(self, cursor: cx.Cursor) -> Span:
        path, start, end = self._unit.extent(cursor)
        return Span(self.name_of(path), start, end)

    def tokens(self, path: str) -> Tokenized:
        return tokenized(self.search.text(path))

    def declarations(self, is_wanted: Callable[[str], bool]) -> Iterator[cx.Cursor]:
        """Yields what the wanted files declare in a namespace, and the instances of any file."""
        for cursor, path in self._declared:
            if is_wanted(path) or self.is_instance(cursor):
                yield cursor

    def spells(self, declaration: cx.Cursor, name: bytes) -> bool:
        """Takes one of `declarations`. Its tree counts too, as a macro may paste a name."""
        if (known := self._spellings.get(id(declaration))) is None:
            path, start, end = self.extent(declaration)
            named = (declaration, *cx.descendants(declaration, MENTIONING))
            names = {cx.spelling(each).encode(errors="surrogateescape") for each in named}
            text = self._unit.text(self._unit.path_of(path))[start:end]
            known = self._spellings[id(declaration)] = text, names
        return name in known[0] or name in known[1]

    @cached_property
    def _declared(self) -> list[tuple[cx.Cursor, str]]:
        found, pending = [], self._unit.top_level()[::-1]
        while pending:
            cursor = pending.pop()
            if self.is_library(path := self._unit.position(cursor)[0]):
                continue
            if cursor.kind in (CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC):
                pending += cx.children(cursor)[::-1]
            else:
                found.append((cursor, self.name_of(path)))
        return found

    def instances(self) -> Iterator[cx.Cursor]:
        """Yields every function that was instantiated, those of libraries too."""
        return filter(self.is_instance, self._unit.top_level())

    def is_instance(self, cursor: cx.Cursor) -> bool:
        """An explicit specialisation is none, as it has a text of its own."""
        patterns = list(patterns_of(cursor))[1:] if cursor.kind in kinds.FUNCTIONS else []
        written = (each for pattern in patterns for each in (pattern, cx.definition(pattern)))
        return any(self._unit.position(each) == self._unit.position(cursor) for each in written)


class Node:
    def __init__(self, tree: Tree, cursor: cx.Cursor, parent: Node | None = None) -> None:
        self.tree = tree
        self.cursor = cursor
        self.kind = cursor.kind
        self.parent = parent

    @cached_property
    def children(self) -> list[Node]:
        return [Node(self.tree, child, self) for child in cx.children(self.cursor)]

    @cached_property
    def place(self) -> Place:
        return self.tree.place(self.cursor)

    @cached_property
    def type(self) -> cx.Type:
        return cx.canonical(cx.type_of(self.cursor))

    @cached_property
    def target(self) -> Node:
        """The declaration that a name or a call refers to."""
        return Node(self.tree, cx.referenced(self.cursor))

    @property
    def name(self) -> bytes:
        return cx.spelling(self.cursor).encode(errors="surrogateescape")

    @property
    def span(self) -> Span:
        return self.tree.extent(self.cursor)

    @property
    def text(self) -> bytes:
        path, start, end = self.span
        return self.tree.search.text(path)[start:end]

    @property
    def tokens(self) -> Tokenized:
        """Those of the whole file."""
        return self.tree.tokens(self.place[0])

    @property
    def is_written_out(self) -> bool:
        """Whether its name, or its first token, is at its place and not in a macro."""
        return self.tree.spelt_at(self.cursor) == self.place

    @property
    def is_conversion(self) -> bool:
        """Whether it is an implicit node around one operand, with no text of its own.

        libclang gives those the same kind as every other node that it has no name for.
        """
        if self.kind != CursorKind.IMPLICIT or len(self.operands) != 1:
            return False
        starts = (cx.range_start(cx.extent(each.cursor)) for each in (self, *self.operands))
        return len({each.encoded for each in starts}) == 1

    @property
    def is_in_library(self) -> bool:
        return self.tree.is_library(self.place[0])

    @property
    def operands(self) -> list[Node]:
        return [child for child in self.children if child.kind in kinds.EXPRESSIONS]

    @property
    def arguments(self) -> list[Node]:
        """Those of a call, without the callee."""
        count = cx.declared_parameter_count(self.cursor)
        return [Node(self.tree, cx.parameter(self.cursor, i), self) for i in range(count)]

    def walk(self, wanted: Container[int] | None = None) -> Iterator[Node]:
        """Yields the node and all below it, in the order of the text."""
        pending = [self]
        while pending:
            node = pending.pop()
            pending += node.children[::-1]
            if wanted is None or node.kind in wanted:
                yield node

    def enclosing(self, wanted: Container[int]) -> Node | None:
        """Returns the outermost such node above this one."""
        found, node = None, self.parent
        while node:
            found, node = node if node.kind in wanted else found, node.parent
        return found

    def inner(self, through: Container[int] = WRAPPERS) -> Node:
        node = self
        while node.kind in through and node.operands:
            node = node.operands[-1]
        return node

    def outer(self, through: Container[int] = WRAPPERS) -> Node:
        node = self
        while node.parent and node.parent.kind in through:
            node = node.parent
        return node

    def refusal(self, problem: str) -> Refusal:
        return self.tree.reach.refusal_at(*self.place, problem)


def patterns_of(cursor: cx.Cursor) -> Iterator[cx.Cursor]:
    """Yields the declaration, the template that it comes from, and so on."""
    while cursor.node:
        yield cursor
        if (pattern := cx.template_of(cursor)).node == cursor.node:
            return
        cursor = pattern


def bare(type_: cx.Type) -> cx.Type:
    """Returns the type without aliases, references and qualifiers."""
    type_ = cx.canonical(type_)
    return cx.unqualified(cx.pointee(type_) if type_.kind in kinds.REFERENCE_TYPES else type_)


def innermost(type_: cx.Type) -> cx.Type:
    """Returns the element of an array of any rank, or else the type, without qualifiers."""
    type_ = cx.canonical(type_)
    while type_.kind in kinds.ANY_ARRAY_TYPES:
        type_ = cx.element(type_)
    return cx.unqualified(type_)


def parts_of(record: cx.Type) -> list[cx.Type]:
    """Returns the types of the bases and fields, without qualifiers."""
    members = (*cx.bases(record), *cx.fields(record)) if record.kind == TypeKind.RECORD else ()
    return [cx.unqualified(cx.canonical(cx.type_of(member))) for member in members]


def records_in(type_: cx.Type) -> list[cx.Type]:
    """Returns the records that an object of the type is or holds, each once."""
    found: dict[int, cx.Type] = {}
    pending = [type_]
    while pending:
        each = innermost(pending.pop())
        if each.kind == TypeKind.RECORD and each.node not in found:
            found[each.node] = each
            pending += parts_of(each)
    return list(found.values())
