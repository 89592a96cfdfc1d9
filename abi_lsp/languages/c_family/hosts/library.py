"""What the C and C++ libraries do to strings, buffers and containers.

Each function returns None, before it has evaluated anything, for a call that it does not model.
"""

from __future__ import annotations

from abi_lsp.languages.c_family.hosts.memory import is_handle, whole_of
from abi_lsp.languages.c_family.hosts.nodes import CType, Node
from abi_lsp.languages.c_family.hosts.strings import Call, Strings
from abi_lsp.languages.c_family.hosts.values import (
    LENGTH,
    UNKNOWN,
    UNSET,
    Address,
    Allocation,
    Object,
    Packed,
    Reference,
    Step,
    Unknown,
    Value,
    joined,
    options,
)
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.source.texts import Text

# Each has the position of its format.
_FORMATTING = {"sprintf": 1, "snprintf": 2, "_snprintf": 2, "sprintf_s": 2, "asprintf": 1}
_COPYING = ("strcpy", "strncpy", "strlcpy", "strcpy_s")
_APPENDING = ("strcat", "strncat", "strlcat", "strcat_s")
_ENDING = ("exit", "_exit", "_Exit", "quick_exit", "abort", "terminate", "unreachable", "trap")
_STRINGS = ("std::basic_string", "std::basic_string_view", "std::path")
_STREAMS = ("std::basic_ostringstream", "std::basic_stringstream")
_SEQUENCES = ("std::vector", "std::array", "std::initializer_list")
_MAPS = ("std::map", "std::unordered_map")
_POINTERS = ("std::unique_ptr", "std::shared_ptr")
_HARMLESS = ("reserve", "shrink_to_fit", "flush", "close", "is_open", "find", "count", "end")
FILLING = frozenset(
    (*_FORMATTING, *_APPENDING, "memcpy", "push_back", "emplace_back", "operator+=", "append")
)


def library_call(machine: Strings, call: Call) -> Value | None:
    callee = call.callee
    if callee and callee.kind == CursorKind.CONSTRUCTOR:
        return _constructed(machine, call)
    if call.holder:
        return _method(machine, call, call.holder)
    return _function(machine, call)


def _function(machine: Strings, call: Call) -> Value | None:
    name, arguments, node = call.name.removeprefix("__builtin_"), call.arguments, call.node
    count = len(arguments)
    if name in _ENDING or name == "__assert_fail":
        machine.is_live = False
        return UNKNOWN
    if name in ("malloc", "calloc", "alloca") and node.type.kind == TypeKind.POINTER:
        for each in arguments:
            machine.value(each)
        root = Allocation(node, machine.frame.calls, name)
        machine.store((root,), 0 if name == "calloc" else UNSET)
        return Address((root, 0), None, machine.site(node))
    if name in ("free", "strlen"):
        for each in arguments:
            machine.value(each)
        return UNKNOWN
    if name in ("move", "forward") and count == 1:
        return Reference(machine.addresses(arguments[0]))
    if name == "addressof" and count == 1:
        return joined(machine.addresses(arguments[0]))
    if (
        name in ("make_unique", "make_shared")
        and count
        and is_handle(held := node.type.argument(0))
    ):
        root = Allocation(node, machine.frame.calls, "")
        machine.store(
            (root,), machine.emplaced(held, arguments, list(map(machine.value, arguments)))
        )
        return Address((root,), held, machine.site(node))
    if name == "expect" and count == 2:
        return machine.value(arguments[0])
    if name in ("strdup", "to_string") and count == 1:
        return joined(machine.text_of(arguments[0]))
    if name == "make_pair" and count == 2:
        return _pair(machine, node.type, arguments, list(map(machine.value, arguments)))
    if name in ("va_start", "c23_va_start") and arguments:
        rest = dict[Step, Value](enumerate(reversed(machine.frame.rest)))
        known = Object(rest | {LENGTH: len(rest)}, UNSET) if machine.frame.caller else Unknown()
        for address in machine.addresses(arguments[0].bare):
            machine.store(address.place, known)
        return UNKNOWN
    if name == "operator+" and count == 2 and node.type.name in _STRINGS:
        return machine.concatenated(list(map(machine.text_of, arguments)), node)
    if name == "operator<<" and count == 2 and _is_stream(arguments[0]):
        return _append(machine, arguments[0], arguments[1], node)
    if name in ("memcpy", "memmove", "memset") and count == 3:
        return _copy_bytes(machine, call)
    return _write_string(machine, name, call)


def _write_string(machine: Strings, name: str, call: Call) -> Value | None:
    arguments = call.arguments
    if name in _FORMATTING and len(arguments) > 1:
        at = 1 if arguments[1].type.kind == TypeKind.POINTER else _FORMATTING[name]
        if at >= len(arguments):
            return None
        destination = machine.value(arguments[0])
        text = machine.formatted(arguments[at], arguments[at + 1 :])
        if at == 2 and isinstance(size := machine.value(arguments[1]), int):
            text = joined(_cut(machine.texts(text, arguments[at]), size - 1))
        if name == "asprintf":
            machine.store_at(machine.pointees(destination, call.node), text)
        else:
            machine.write_string(destination, text)
        return UNKNOWN
    if name in (*_COPYING, *_APPENDING) and len(arguments) > 1:
        destination = machine.value(arguments[0])
        parts = [machine.text_of(arguments[-1 if name.endswith("_s") else 1])]
        is_counted = name.startswith("strn") and len(arguments) == 3
        if is_counted and isinstance(size := machine.value(arguments[2]), int):
            parts = [_cut(parts[0], size)]
        parts[:0] = [machine.texts(destination, arguments[0])] * (name in _APPENDING)
        machine.write_string(destination, machine.concatenated(parts, call.node))
        return destination
    return None


def _cut(texts: tuple[Text, ...], length: int) -> tuple[Text, ...]:
    """Returns no more than that many bytes of each, unless its length is not known."""
    return tuple(t if t.has_holes or len(t.data) <= length else t.sliced(0, length) for t in texts)


def _copy_bytes(machine: Strings, call: Call) -> Value:
    destination, source, size = map(machine.value, call.arguments)
    for each in options(destination):
        if not isinstance(each, Address):
            continue
        whole = whole_of(each)
        is_bytes = (not each.type or each.type.size == 1) and whole != each.place
        is_text = isinstance(machine.string(source), Text)
        if call.name.endswith("memset") and source == 0 and each.place[-1] in (0, whole[-1]):
            machine.store(whole, 0)
        elif call.name.endswith("memset") and is_bytes:
            continue  # Padding.
        elif is_bytes and not is_text and isinstance(size, int) and each is destination:
            is_whole = isinstance(source, Address) and source.type and source.type.size == size
            site = source.site if isinstance(source, Address) else machine.site(call.arguments[1])
            type_ = source.type if isinstance(source, Address) and is_whole else None
            machine.store(each.place, Packed(type_, site, size))
        else:
            held = source.type if isinstance(source, Address) else None
            if not (held and each.type and held.bare == each.type.bare):
                machine.punned.add(whole)
            file = machine.files_in([source], is_exact=False)
            machine.forget(whole, None if file is UNSET else file, depth=0)
    return destination


def _constructed(machine: Strings, call: Call) -> Value | None:
    type_, node = call.node.type, call.node
    given = [each for each in call.arguments if each.kind != CursorKind.IMPLICIT or each.children]
    if type_.name == "dim3" and len(call.arguments) == 3:
        values = [machine.value(each) if each in given else 1 for each in call.arguments]
        return Object({f"dim3.{axis}": v for axis, v in zip("xyz", values, strict=True)}, UNSET)
    if type_.name in (*_STRINGS, *_STREAMS):
        if not given:
            return Text()
        is_text = given[0].type.kind == TypeKind.POINTER or given[0].type.name in _STRINGS
        if len(given) == 1 and (is_text or given[0].type.is_array):
            return machine.concatenated([machine.text_of(given[0])], node)
    if type_.name == "std::pair" and len(given) == 2:
        return _pair(machine, type_, given, list(map(machine.value, given)))
    if type_.name == "std::pair" and len(given) == 1:
        return machine.value(given[0])
    if type_.name in (*_SEQUENCES, *_MAPS):
        if not given:
            return Object({LENGTH: 0}, UNSET)
        if given[0].type.is_integer:
            count, *filling = map(machine.value, given)
            members = dict[Step, Value]({0: filling[0]} if count == 1 and filling else {})
            return Object(members | {LENGTH: count}, filling[0] if filling and count != 1 else 0)
        if len(given) == 1 and type_.name in _SEQUENCES:
            items = given[0].bare
            if items.kind == CursorKind.INITIALIZER_LIST:
                values = list(map(machine.value, items.operands))
                return Object({**dict(enumerate(values)), LENGTH: len(values)}, UNSET)
    return None


def _method(machine: Strings, call: Call, holder: Node) -> Value | None:
    name, arguments = call.name, call.arguments
    type_ = holder.bare.type if holder.bare.type.record else holder.type
    type_ = type_.inner if type_.kind == TypeKind.POINTER else type_
    if name == "operator<<" and len(arguments) == 1 and _is_stream(holder):
        return _append(machine, holder, arguments[0], call.node)
    if type_.name in (*_STRINGS, *_STREAMS):
        if not arguments and (name in ("c_str", "str") or name.endswith(("string", "string_view"))):
            return joined(machine.load(each.place, type_) for each in machine.objects(holder))
        if name in ("operator+=", "append") and len(arguments) == 1:
            return _append(machine, holder, arguments[0], call.node)
        if name in ("operator=", "assign", "str") and len(arguments) == 1:
            text = machine.concatenated([machine.text_of(arguments[0])], call.node)
            machine.store_at(places := machine.objects(holder), text)
            return Reference(places)
    if type_.name in _POINTERS and name in ("operator->", "operator*", "get"):
        pointer = joined(machine.load(each.place, type_) for each in machine.objects(holder))
        return Reference(machine.pointees(pointer, call.node)) if name == "operator*" else pointer
    if name in _HARMLESS:
        for each in (holder, *arguments):
            machine.value(each)
        return Unknown()
    is_sequence = type_.name in (*_SEQUENCES, *_STRINGS[:2])
    if is_sequence or type_.name in _MAPS:
        return _container_method(machine, call, holder, is_sequence=is_sequence)
    return None


def _container_method(
    machine: Strings, call: Call, holder: Node, *, is_sequence: bool
) -> Value | None:
    name, arguments, node = call.name, call.arguments, call.node
    type_ = holder.type.inner if holder.type.kind == TypeKind.POINTER else holder.type
    if type_.name == "std::vector" and type_.argument(1).name != "std::allocator":
        return None  # Its memory may be pinned or managed.
    element = type_.argument(0 if is_sequence else 1)
    is_text = type_.name in _STRINGS
    if name in ("data", "front", "operator[]", "at") and len(arguments) <= 1:
        places = machine.objects(holder)
        key = machine.string(machine.value(arguments[0])) if arguments else 0
        is_name = isinstance(key, Text) and not key.has_holes
        step = key if isinstance(key, int) else key.data if is_name else None  # type: ignore[union-attr]
        found = tuple(Address((*each.place, step), element, machine.site(node)) for each in places)
        return joined(found) if name == "data" else Reference(found)
    if is_text:
        return None
    if name in ("push_back", "emplace_back") and arguments:
        values = list(map(machine.value, arguments))
        value = values[0]
        if element.name in _STRINGS:
            value = joined(machine.texts(value, arguments[0]))
        elif element.name == "std::pair":
            value = _pair(machine, element, arguments, values) if len(values) == 2 else value
        elif len(values) > 1 or (element.record and element.bare != arguments[0].type.bare):
            value = machine.emplaced(element, arguments, values)
        for each in (places := machine.objects(holder)):
            length = machine.peek((*each.place, LENGTH)) if len(places) == 1 else UNKNOWN
            is_known = isinstance(length, int)
            machine.store((*each.place, length if isinstance(length, int) else None), value)
            machine.store((*each.place, LENGTH), length + 1 if is_known else UNKNOWN)  # type: ignore[operator]
        return UNKNOWN
    if name == "size" and not arguments:
        length = joined(machine.peek((*each.place, LENGTH)) for each in machine.objects(holder))
        return length if isinstance(length, int) and is_sequence else UNKNOWN
    if name == "clear":
        machine.store_at(machine.objects(holder), Object({LENGTH: 0}, UNSET))
        return UNKNOWN
    return None


def _pair(machine: Strings, type_: CType, nodes: list[Node], values: list[Value]) -> Value:
    if type_.argument(0).inner.kind in kinds.CHARACTER_TYPES and type_.argument(1).is_integer:
        return joined(machine.texts(values[0], nodes[0]))  # A source with its length.
    return Object({"pair.first": values[0], "pair.second": values[1]}, UNSET)


def _is_stream(node: Node) -> bool:
    """Returns whether it is a string stream, or a chain of `<<` that starts with one."""
    bare = node.bare
    while bare.kind == CursorKind.CALL and bare.target and bare.target.name == "operator<<":
        bare = bare.operands[0].bare
    return bare.type.name in _STREAMS


def _append(machine: Strings, target: Node, added: Node, node: Node) -> Value:
    places = machine.objects(target)
    is_manipulator = added.type.inner.kind in kinds.FUNCTION_TYPES
    if is_manipulator and added.bare.target and added.bare.target.name == "endl":
        tail: tuple[Text, ...] = (Text.of(b"\n"),)
    else:
        tail = machine.text_of(added)
    for each in places:
        head = machine.texts(machine.load(each.place, None), target)
        machine.store(
            each.place, machine.concatenated([head, tail], node), is_sure=len(places) == 1
        )
    return Reference(places)


def is_plain_copy(call: Call) -> bool:
    """Returns whether it copies or moves an object, and no user's code decides how."""
    callee = call.callee
    if not callee or len(call.arguments) != 1 or callee.kind not in kinds.METHODS:
        return False
    tests = (
        cx.is_copy_constructor,
        cx.is_move_constructor,
        cx.is_copy_assignment,
        cx.is_move_assignment,
    )
    return any(test(callee.cursor) for test in tests) and (
        callee.is_library or bool(cx.is_defaulted(callee.cursor))
    )
