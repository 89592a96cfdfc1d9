"""The C++ properties of a class that decide how it is passed, which libclang does not expose."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import attributes_of
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.templates import without_folders, written_record
from abi_lsp.languages.c_family.libclang.unit import Unit
from gpu_abi.model.types import Copying, SpecialMember


class _State(IntEnum):
    """Of a special member. Where subobjects differ, the greatest holds for the class."""

    TRIVIAL = 0
    EXCUSED = 1  # Not trivial, but `trivial_abi` makes calls treat it so.
    UNDECIDED = 2
    NONTRIVIAL = 3
    DELETED = 4


class _Special(NamedTuple):
    state: _State = _State.TRIVIAL
    cause: str = ""


class _Specials(NamedTuple):
    copy: _Special
    move: _Special | None  # None if the class has none, so that an rvalue is copied.
    destroy: _Special
    other_constructor: str  # Names the class, if a copy might pick something but `copy` or `move`.


class _Declared(NamedTuple):
    copies: list[cx.Cursor]
    moves: list[cx.Cursor]
    destructors: list[cx.Cursor]
    has_copy_assignment: bool
    has_move_assignment: bool
    has_virtual: bool


class Classes:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._specials: dict[int, _Specials] = {}
        self._pods: dict[int, bool] = {}
        self._disputed: dict[int, bool] = {}

    def copying(self, record: cx.Type) -> tuple[Copying, str]:
        copy, move, destroy, _ = self._specials_of(record)
        usable = [special for special in (copy, move) if special and special.state < _State.DELETED]
        if not usable:
            return Copying.NONTRIVIAL, f"`{_name(record)}` can be neither copied nor moved"
        if destroy.state is not _State.DELETED:
            usable.insert(0, destroy)
        worst = max(usable, key=lambda special: special.state)
        if worst.state is _State.EXCUSED:
            return Copying.TRIVIAL, ""
        return Copying[worst.state.name], worst.cause

    def has_deleted_copy(self, record: cx.Type) -> bool:
        return self._specials_of(record).copy.state is _State.DELETED

    def provided(self, record: cx.Type) -> Iterator[SpecialMember]:
        declared = _declared(record)
        for member in (*declared.destructors, *declared.copies):
            if not cx.is_defaulted(member) and not cx.is_deleted(member):
                is_destructor = member.kind == CursorKind.DESTRUCTOR
                span = self._unit.name_span(member)
                is_empty = is_destructor and lexer.has_empty_body(
                    self._unit.text(span.path), span.end
                )
                yield SpecialMember(is_destructor, span, is_empty)

    def is_pod(self, record: cx.Type) -> bool:
        """Returns whether it is POD in C++03's sense, as clang applies it to layout."""
        if record.node not in self._pods:
            self._pods[record.node] = self._check_pod(record)
        return self._pods[record.node]

    def is_plain_to_all(self, type_: cx.Type) -> bool:
        element = cx.unqualified(_element_type(type_))
        return element.kind != TypeKind.RECORD or (
            self.is_pod(element) and not self.has_disputed_pod_status(element)
        )

    def has_disputed_pod_status(self, record: cx.Type) -> bool:
        """Compilers disagree on whether the special members that C++11 added end it."""
        if record.node not in self._disputed:
            written = [method for method in cx.methods(record) if not _is_implicit(method)]
            tests = (cx.is_defaulted, cx.is_deleted, cx.is_move_assignment)
            nested = [_element_type(cx.type_of(field)) for field in cx.fields(record)]
            self._disputed[record.node] = not cx.bases(record) and (
                any(test(method) for method in written for test in tests)
                or any(
                    self.has_disputed_pod_status(cx.unqualified(type_))
                    for type_ in nested
                    if type_.kind == TypeKind.RECORD
                )
            )
        return self._disputed[record.node]

    def _specials_of(self, record: cx.Type) -> _Specials:
        if record.node not in self._specials:
            self._specials[record.node] = self._derive_specials(record)
        return self._specials[record.node]

    def _derive_specials(self, record: cx.Type) -> _Specials:
        declared = _declared(record)
        copy, move, destroy = self._defaults(record, declared)
        written = [m for m in (*declared.copies, *declared.destructors) if not _is_implicit(m)]
        if any(not _is_implicit(m) for m in declared.moves) or declared.has_move_assignment:
            copy_unless_declared = _Special(_State.DELETED)
        else:
            copy_unless_declared = copy
        has_implicit_move = not (
            written or declared.has_copy_assignment or declared.has_move_assignment
        )
        is_trivial_abi = attributes_of(cx.declaration_of(record)).has("trivial_abi")

        def resolve(members: list[cx.Cursor], default: _Special, what: str) -> _Special | None:
            states = [_declared_state(member, default, record, what) for member in members]
            alive = [state for state in states if state.state is not _State.DELETED] or states
            if len(members) > 1 and any(" requires " in cx.printed(m) for m in members):
                return _Special(_State.UNDECIDED, f"the {what} of `{_name(record)}` is constrained")
            found = max(alive, default=None)
            if found and found.state is _State.NONTRIVIAL and self._lost_trivial_abi(record):
                cause = (
                    f"`trivial_abi` cannot apply to `{_name(record)}`, but clang applies it in part"
                )
                return _Special(_State.UNDECIDED, cause)
            is_excused = found and is_trivial_abi and found.state is _State.NONTRIVIAL
            return _Special(_State.EXCUSED) if is_excused else found

        final_move = resolve(declared.moves, move, "move constructor")
        if final_move is None and has_implicit_move:
            final_move = move
        # A defaulted move constructor that turns out deleted is ignored, in favour of the copy.
        is_written_deleted = any(
            cx.is_deleted(m) and not cx.is_defaulted(m) for m in declared.moves
        )
        if final_move and final_move.state is _State.DELETED and not is_written_deleted:
            final_move = None
        is_ambiguous = len(declared.copies) > 1 or (
            final_move is None and self._has_forwarding_constructor(record)
        )
        return _Specials(
            resolve(declared.copies, copy, "copy constructor") or copy_unless_declared,
            final_move,
            resolve(declared.destructors, destroy, "destructor") or destroy,
            _name(record) if is_ambiguous else "",
        )

    def _defaults(self, record: cx.Type, declared: _Declared) -> tuple[_Special, ...]:
        """Returns what `= default` would give for the copy, the move and the destructor."""
        copies, moves, destructions = [_Special()], [_Special()], [_Special()]
        bases = cx.bases(record)
        if declared.has_virtual or any(map(cx.is_virtual_base, bases)):
            copies = [_Special(_State.NONTRIVIAL, f"`{_name(record)}` has a vtable")]
            moves = copies.copy()
        is_union = cx.declaration_of(record).kind == CursorKind.UNION
        for member in (*bases, *cx.fields(record)):
            type_ = _element_type(cx.type_of(member))
            if type_.kind == TypeKind.RVALUE_REFERENCE:
                copies.append(_Special(_State.DELETED))
            if type_.kind != TypeKind.RECORD:
                continue
            copy, move, destroy, other = self._specials_of(cx.unqualified(type_))
            # An array's qualifiers are on the array, not on its element.
            whole = cx.canonical(cx.type_of(member))
            is_const = cx.is_const(type_) or cx.is_const(whole)
            parts = [copy, copy if is_const else move or copy, destroy]
            # A forwarding constructor matches these better than the copy constructor does.
            is_unusual = is_const or cx.is_mutable_field(member)
            if not other and is_unusual and self._has_forwarding_constructor(type_):
                other = _name(type_)
            # clang takes such a member's move as not trivial, though it falls back to a copy.
            if is_union and not move and copy.state is _State.TRIVIAL and _is_anonymous(type_):
                other = other or _name(type_)
            if other:
                cause = f"which constructor of `{other}` a copy uses is not modelled"
                parts[1] = _Special(_State.UNDECIDED, cause)
                parts[0] = copy if copy.state is _State.DELETED else parts[1]
            if is_union:
                parts = [
                    p if p.state in _KEPT_IN_UNIONS else _Special(_State.DELETED) for p in parts
                ]
            for found, part in zip((copies, moves, destructions), parts, strict=True):
                found.append(part)
        return max(copies), max(moves), max(destructions)

    def _check_pod(self, record: cx.Type) -> bool:
        if cx.bases(record) or any(map(_ends_pod, cx.methods(record))):
            return False
        fields = cx.fields(record)
        for field in fields:
            type_ = _element_type(cx.type_of(field))
            if cx.bit_width(field) >= 0 and not cx.spelling(field):
                continue
            if cx.access(field) > kinds.PUBLIC or type_.kind in _NOT_POD:
                return False
            if type_.kind == TypeKind.RECORD and not self.is_pod(cx.unqualified(type_)):
                return False
        return not any(
            _is_constructor_template(member) or _has_initializer(member)
            for member in self._written_members(record)
        )

    def _lost_trivial_abi(self, record: cx.Type) -> bool:
        declaration = cx.declaration_of(record)
        written = written_record(declaration, self._unit)
        path, start, _ = self._unit.extent(written)
        head = self._unit.text(path)[start : self._unit.position(written)[1]]
        return b"trivial_abi" in head.lower() and not attributes_of(declaration).has("trivial_abi")

    def _has_forwarding_constructor(self, record: cx.Type) -> bool:
        for member in filter(_is_constructor_template, self._written_members(record)):
            first = cx.parameter_type(cx.canonical(cx.type_of(member)), 0)
            spelling = cx.type_spelling(first)
            if spelling.startswith("type-parameter") and "&&" in spelling:
                return True
        return False

    def _written_members(self, record: cx.Type) -> list[cx.Cursor]:
        return cx.children(written_record(cx.declaration_of(record), self._unit))


_KEPT_IN_UNIONS = (_State.TRIVIAL, _State.UNDECIDED)
_NOT_POD = kinds.REFERENCE_TYPES | {TypeKind.ATOMIC}


def _declared(record: cx.Type) -> _Declared:
    methods = cx.methods(record)
    constructors = [method for method in methods if method.kind == CursorKind.CONSTRUCTOR]
    written = [m for m in methods if m.kind == CursorKind.METHOD and not _is_implicit(m)]
    return _Declared(
        list(filter(cx.is_copy_constructor, constructors)),
        list(filter(cx.is_move_constructor, constructors)),
        [method for method in methods if method.kind == CursorKind.DESTRUCTOR],
        any(map(cx.is_copy_assignment, written)),
        any(map(cx.is_move_assignment, written)),
        any(map(cx.is_virtual_method, methods)),
    )


def _declared_state(member: cx.Cursor, default: _Special, record: cx.Type, what: str) -> _Special:
    if cx.is_deleted(member):
        return _Special(_State.DELETED)
    if cx.is_defaulted(member) and not cx.is_virtual_method(member):
        return default
    return _Special(_State.NONTRIVIAL, f"`{_name(record)}` has its own {what}")


def _is_implicit(method: cx.Cursor) -> bool:
    """Returns whether clang declared it on demand: such members are defaulted, and have no text."""
    if not cx.is_defaulted(method):
        return False
    whole = cx.extent(method)
    return cx.range_start(whole).encoded == cx.location(cx.parent(method)).encoded


def _ends_pod(method: cx.Cursor) -> bool:
    is_special = method.kind in (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR)
    is_provided = not (cx.is_defaulted(method) or cx.is_deleted(method))
    if cx.is_virtual_method(method):
        return True
    return is_provided and (is_special or bool(cx.is_copy_assignment(method)))


def _is_constructor_template(member: cx.Cursor) -> bool:
    is_template = member.kind == CursorKind.FUNCTION_TEMPLATE
    return is_template and cx.templated_kind(member) == CursorKind.CONSTRUCTOR


def _has_initializer(member: cx.Cursor) -> bool:
    is_field = member.kind == CursorKind.FIELD
    return is_field and cx.printed(member, initializers=True) != cx.printed(member)


def _is_anonymous(record: cx.Type) -> bool:
    return bool(cx.is_anonymous(cx.declaration_of(record)))


def _element_type(type_: cx.Type) -> cx.Type:
    type_ = cx.canonical(type_)
    while type_.kind in kinds.ARRAY_TYPES:
        type_ = cx.element(type_)
    return type_


def _name(record: cx.Type) -> str:
    return without_folders(cx.type_spelling(record))
