"""What can be told of a call and of its function without running them."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from abi_lsp.languages.c_family.hosts import library, opencl_classes
from abi_lsp.languages.c_family.hosts.gpu_calls import GpuCalls
from abi_lsp.languages.c_family.hosts.memory import (
    is_handle,
)
from abi_lsp.languages.c_family.hosts.nodes import CType, Entity, Node
from abi_lsp.languages.c_family.hosts.strings import Call
from abi_lsp.languages.c_family.launch_names import (
    CONFIGURING,
    Action,
    Entry,
    entry_behind,
    entry_named,
)
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import is_device_only
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind, UnaryOperator
from abi_lsp.languages.graphs import reachable


class Callees(GpuCalls):
    def __init__(
        self,
        declared: Mapping[str, Entry],
        find_definition: Callable[[Entity], Entity | None],
        *,
        is_typed_only: bool,
    ) -> None:
        """With `is_typed_only` the file has no handles and no strings that are worth following."""
        super().__init__()
        self.has_summary = not is_typed_only
        self.follows_numbers = any(each.action is Action.LOOK_UP for each in declared.values())
        self._declared, self._find_definition = declared, find_definition
        self._is_typed_only = is_typed_only
        self._shapes: dict[Node, Call] = {}
        self._verdicts: dict[object, dict[Entity, bool]] = {}  # For each test.
        self._effects: dict[Entity, tuple[bool, frozenset[str]]] = {}
        self._defined: dict[Entity, Entity | None] = {}

    def leads_to_api(self, function: Entity) -> bool:
        return self._reaches(function, self._is_api)

    def effects_of(self, function: Entity) -> tuple[bool, frozenset[str]]:
        """Returns whether it may run unknown code, and the fields and globals that it may name."""
        if function not in self._effects:
            found = reachable([function], self._named_by)
            self.spend(len(found) >> 1)
            keys = (each.key for each in found if each.kind == CursorKind.FIELD or each.is_shared)
            self._effects[function] = any(map(_is_opaque, found)), frozenset(keys)
        return self._effects[function]

    def _reaches(self, function: Entity, test: Callable[[Entity], bool]) -> bool:
        """Returns whether the test holds for it, or for what it or one of its callees names."""
        known = self._verdicts.setdefault(test, {})
        found, seen = [function], {function}
        for each in found:
            if known.get(each) or (each not in known and test(each)):
                known[function] = True
                return True
            new = [] if each in known else [e for e in self._named_by(each) if e not in seen]
            seen.update(new)
            found += new
        self.spend(len(found) >> 1)
        known.update(dict.fromkeys(found, False))
        return False

    def matters(self, node: Node) -> bool:
        callee = self._shape(node).callee
        return bool(self._configuration(node) or (callee and self.leads_to_api(callee)))

    def fills(self, node: Node) -> bool:
        call = self._shape(node)
        if self._is_typed_only or not call.callee:
            return False
        entry = self._entry(call)
        is_wrapper = not entry and self.leads_to_api(call.callee)
        return (
            is_wrapper
            or call.name in library.FILLING
            or bool(entry and entry.action is not Action.LAUNCH)
        )

    def _may_keep_handle(self, function: Entity) -> bool:
        """Returns whether it may store a kernel that it is given, or set an argument of it."""
        return self.leads_to_api(function) or self._reaches(function, self._is_holder)

    def _is_holder(self, entity: Entity) -> bool:
        if entity.kind == CursorKind.PARAMETER:
            return is_output(entity.type) and _holds_handle(entity.type.inner)
        is_unknown = _is_opaque(entity) and not self._definition(entity)
        return _holds_handle(entity.type) or (
            is_unknown and any(map(is_handle, parameter_types(entity)))
        )

    def _definition(self, function: Entity) -> Entity | None:
        if function not in self._defined:
            self._defined[function] = None
            if not function.is_library and function.kind in kinds.FUNCTIONS:
                is_own = function.body or self._is_typed_only
                self._defined[function] = (
                    function
                    if function.body
                    else None
                    if is_own
                    else self._find_definition(function)
                )
        return self._defined[function]

    def _named_by(self, entity: Entity) -> list[Entity]:
        if entity.kind not in kinds.FUNCTIONS or entity.name in self._declared:
            return []
        defined = self._definition(entity)
        is_kernel = defined and is_device_only(defined.cursor)
        return list(defined.uses) if defined and not is_kernel else []

    def _is_api(self, entity: Entity) -> bool:
        name = entity.name
        if entity.namespace == "cl" and name in opencl_classes.NAMES:
            return name != "operator()" or bool(entity.owner and "unct" in entity.owner.name)
        is_pointer = entity.type.kind == TypeKind.POINTER
        count = cx.parameter_count((entity.type.inner if is_pointer else entity.type).canonical)
        return (
            name in CONFIGURING
            or name in self._declared
            or bool(count >= 0 and entry_behind(name, count))
            or bool(entry_named(name))
        )

    def _entry(self, call: Call) -> Entry | None:
        callee = call.callee
        if entry := self._declared.get(call.name):
            return entry
        entry = entry_behind(call.name, len(call.arguments))
        if not entry or not callee or callee.is_library or callee.kind not in kinds.FUNCTIONS:
            return entry
        is_own_name = entry_named(call.name) and callee.kind == CursorKind.FUNCTION
        return entry if is_own_name or not self._definition(callee) else None

    def _configuration(self, call: Node) -> Node | None:
        second = call.operands[1] if len(call.operands) > 1 else None
        is_call = second and second.kind == CursorKind.CALL and second.target
        return second if is_call and second.target.name in CONFIGURING else None  # type: ignore[union-attr]

    def _shape(self, node: Node) -> Call:
        if node not in self._shapes:
            callee, operands = node.target, node.operands
            count = max(0, cx.declared_parameter_count(node.cursor))
            if len(operands) < count:  # libclang leaves out defaults.
                operands = [Node(cx.parameter(node.cursor, at), node.source) for at in range(count)]
            first = operands[0].bare if operands else None
            if (
                first
                and first.kind == CursorKind.UNARY
                and first.operator == UnaryOperator.DEREFERENCE
            ):
                first = first.operands[0].bare
            callee = callee or (first.target if first and len(operands) > count else None)
            arguments, holder = operands[len(operands) - count :], None
            is_method = bool(callee and callee.kind in (CursorKind.METHOD, CursorKind.CONVERSION))
            if (
                count
                and len(operands) > count
                and operands[1].bare.target is callee
                and callee
                and callee.name.startswith("operator")
            ):
                arguments = [operands[0], *operands[2:]]
                holder = arguments.pop(0) if is_method else None
            elif is_method and first and first.kind == CursorKind.MEMBER_REF and first.operands:
                holder = first.operands[0]
            self._shapes[node] = Call(
                node, callee, callee.name if callee else "", holder, arguments
            )
        return self._shapes[node]


def parameter_types(function: Entity) -> list[CType]:
    type_, source = function.type.canonical, function.source
    return [source.type(cx.parameter_type(type_, at)) for at in range(cx.parameter_count(type_))]


def _holds_handle(type_: CType) -> bool:
    is_container = type_.is_array or type_.name.startswith("std::")
    parts = (type_.inner,) if type_.is_array else (type_.argument(0), type_.argument(1))
    return is_handle(type_) or (is_container and any(map(_holds_handle, parts)))


def is_output(type_: CType) -> bool:
    return (
        type_.kind in kinds.POINTER_TYPES
        and not type_.inner.is_const
        and type_.inner.kind != TypeKind.VOID
    )


def _is_opaque(entity: Entity) -> bool:
    """Returns whether it is a function of the user's whose definition is not at hand."""
    return (
        entity.kind in kinds.FUNCTIONS
        and not entity.is_library
        and not entity.body
        and not cx.is_defaulted(entity.cursor)
    )
