"""Finds the places in a file that make the compiler emit the kernels of other files.

libclang lists every instantiation, but not what asked for it. So the references in the file's host
code are followed through the headers, until they end at a kernel.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from abi_lsp.languages.c_family.build.dialects import is_included_only
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import is_device_only
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.languages.c_family.signatures.declarations import Declarations, identity
from abi_lsp.languages.c_family.signatures.explicit_instantiations import explicit_instantiations
from abi_lsp.languages.c_family.signatures.guessed_instantiations import (
    guessed_callees,
    has_guessed_word,
)
from abi_lsp.languages.graphs import reachable
from abi_lsp.resources.interruption import stop_if_requested
from gpu_abi.model.source import Span

_REFERENCES = frozenset({CursorKind.DECL_REF, CursorKind.MEMBER_REF, CursorKind.CALL})
_INITIALIZED = (CursorKind.VARIABLE, CursorKind.FIELD)


class EmittedKernel(NamedTuple):
    cursor: cx.Cursor
    cause: Span  # One of the names, or else the `#include` that brings it in.
    names: Sequence[Span]  # Each in the file that leads to it.


def emitted_kernels(
    kernels: Mapping[int, cx.Cursor],
    declarations: Declarations,
    guessed: Container[int],
    parsed: Parsed,
    damage: Damage,
    path: str,
) -> Iterator[EmittedKernel]:
    """Yields those of the kernels, given by `identity`, that the file at `path` has emitted.

    A header answers only for those that its own code uses.
    """
    uses = _Uses(kernels, declarations, guessed, parsed.unit, damage, path)
    instances = [key for key, kernel in kernels.items() if _is_instance(kernel)]
    if not all(map(uses.names_for, instances)):
        uses.add_implicit_calls()
        for span, function, words in explicit_instantiations(declarations, parsed, path):
            spelt = (word.decode(errors="replace") for word in words)
            if not has_guessed_word(spelt, declarations, damage):
                uses.add_explicit_instantiation(span, function)
        uses.add_implicit_calls()
    is_source = parsed.unit.path == path and not is_included_only(path)
    for key, kernel in kernels.items():
        if names := uses.names_for(key):
            yield EmittedKernel(kernel, names[0], names)
        elif is_source and not (damage.may_guess_types and _is_instance(kernel)):
            yield EmittedKernel(kernel, parsed.inclusion_of(parsed.unit.position(kernel)[0]), ())


class _Site(NamedTuple):
    """A name in the file. Those outside templates sort first: they cause the instantiations."""

    is_in_template: bool
    span: Span


class _Uses:
    """The functions and variables that the file's code leads to, and what uses each."""

    def __init__(
        self,
        kernels: Container[int],
        declarations: Declarations,
        guessed: Container[int],
        unit: Unit,
        damage: Damage,
        path: str,
    ) -> None:
        self._kernels = kernels
        self._unit = unit
        self._damage = damage
        self._path = path
        self._users: defaultdict[int, list[int]] = defaultdict(list)
        self._implicit_users: defaultdict[int, list[int]] = defaultdict(list)
        self._sites: defaultdict[int, list[_Site]] = defaultdict(list)
        self._reached: dict[int, cx.Cursor] = {}
        variables = (each for each in declarations.others if each.kind in _INITIALIZED)
        own = [*declarations.functions, *variables]
        self._ends = {identity(each) for each in own if _is_end(each)}
        for each in own:
            if identity(each) not in guessed and each.kind != CursorKind.FUNCTION_TEMPLATE:
                self._add_names_in(each)

    def names_for(self, kernel: int) -> list[Span]:
        """Returns the names that lead to it by written calls, or else by implicit ones too."""
        for graphs in ([self._users], [self._users, self._implicit_users]):
            users = reachable([kernel], partial(_users_in, graphs))
            if sites := sorted({site for user in users for site in self._sites.get(user, ())}):
                break
        return list(dict.fromkeys(site.span for site in sites))

    def add_explicit_instantiation(self, name: Span, function: cx.Cursor) -> None:
        if identity(function) not in self._reached:
            self._add_site(_Site(False, name), function)

    def add_implicit_calls(self) -> None:
        """Lets each constructor stand for what comes with an object, though no code names it."""
        constructors = (c for c in self._reached.values() if c.kind == CursorKind.CONSTRUCTOR)
        for constructor in list(constructors):
            pending = [(identity(constructor), cx.type_of(cx.parent(constructor)))]
            while pending:
                user, written = pending.pop()
                if (type_ := cx.canonical(written)).kind != TypeKind.RECORD:
                    continue
                users = self._implicit_users[key := cx.declaration_of(type_).node]
                users.append(user)
                if len(users) == 1:
                    pending += [(key, cx.type_of(p)) for p in (*cx.bases(type_), *cx.fields(type_))]
                    for method in filter(_is_called_implicitly, cx.methods(type_)):
                        self._implicit_users[identity(method)].append(key)
                        self._follow(method)

    def _add_names_in(self, user: cx.Cursor) -> None:
        is_on_device = is_device_only(user)
        is_instance = _is_instance(user)
        for reference, target in self._uses_in(user, is_checked=self._damage.may_guess_types):
            # Device code is most of a library, and rarely launches anything.
            if is_on_device and identity(target) not in self._kernels:
                continue
            # Any other call holds the callee's own name.
            if reference.kind != CursorKind.CALL or _has_no_name(target):
                span = self._unit.name_span(reference)
                if span.path == self._path and span.end > span.start:
                    self._add_site(_Site(is_instance, span), target)

    def _add_site(self, site: _Site, target: cx.Cursor) -> None:
        self._sites[identity(target)].append(site)
        self._follow(target)

    def _follow(self, start: cx.Cursor) -> None:
        pending = [start]
        while pending:
            cursor = pending.pop()
            key = identity(cursor)
            if key in self._reached or key in self._ends or key in self._kernels:
                continue
            self._reached[key] = cursor
            if (definition := cx.definition(cursor)).node:
                uses = self._uses_in(definition, is_checked=bool(self._damage.guessed_names))
                for target in {target.node: target for _, target in uses}.values():
                    self._users[identity(target)].append(key)
                    pending.append(target)

    def _uses_in(
        self, user: cx.Cursor, *, is_checked: bool
    ) -> Iterator[tuple[cx.Cursor, cx.Cursor]]:
        """Yields each reference to a function or to a variable that may hold one, with that."""
        stop_if_requested()
        guessed = guessed_callees(user, self._damage, self._unit) if is_checked else ()
        for reference in cx.descendants(user, _REFERENCES):
            target = cx.referenced(reference)
            if target.kind in kinds.FUNCTIONS:
                if not guessed or identity(target) not in guessed or not _is_instance(target):
                    yield reference, target
            elif target.kind == CursorKind.VARIABLE and cx.has_global_storage(target):
                if cx.canonical(cx.type_of(target)).kind not in kinds.ARITHMETIC_TYPES:
                    yield reference, target


def _users_in(graphs: Sequence[Mapping[int, Sequence[int]]], used: int) -> list[int]:
    return [user for graph in graphs for user in graph.get(used, ())]


def _is_instance(declaration: cx.Cursor) -> bool:
    return bool(cx.template_of(declaration).node)


def _has_no_name(callee: cx.Cursor) -> bool:
    return callee.kind == CursorKind.CONSTRUCTOR or cx.spelling(callee).startswith("operator")


def _is_end(own: cx.Cursor) -> bool:
    """Returns whether its callers are no cause of what one of the file's own declarations uses."""
    return is_device_only(own) or (bool(cx.is_definition(own)) and not _is_instance(own))


def _is_called_implicitly(method: cx.Cursor) -> bool:
    if method.kind == CursorKind.CONSTRUCTOR:
        return not cx.declared_parameter_count(method)
    return method.kind == CursorKind.DESTRUCTOR or bool(cx.is_virtual_method(method))
