"""What arrives for an argument."""

from dataclasses import replace

from abi_lsp.languages.rust.hosts.cases import Cases, Facts, bindings_of
from abi_lsp.languages.rust.hosts.host_types import (
    MEMORY,
    SMALL_FLOATS,
    HostTypes,
    argument_of,
    bare,
    declaration_of,
    has_parameters,
    is_number,
    library_name,
    unify,
)
from abi_lsp.languages.rust.hosts.parts import type_of, unwrapped
from abi_lsp.languages.rust.hosts.state import Machine
from abi_lsp.languages.rust.hosts.values import (
    Address,
    Entry,
    Number,
    Same,
    Struct,
    Test,
    Unknown,
    Value,
)
from abi_lsp.languages.rust.terms import Kind, Term
from abi_lsp.languages.syntax.trees import words_in
from gpu_abi.hosts.apis import CUDARC
from gpu_abi.layout.nesting import nested_records
from gpu_abi.layout.rust.values import Layout, RustRecord
from gpu_abi.model.launches import UNKNOWN, Api, Carrier, Sent
from gpu_abi.model.types import Float, Pointer, Type

WRITTEN_NUMBER = "a primitive number in every instance"  # So `as` can convert it.
# In a file with one of these, the device may well reach what a vector holds.
_SHARING_MEMORY = (b"HostRegister", b"host_register", b"pageable", b"Vec::from_raw_parts")
_SPELLINGS = {
    Carrier.LOCAL: "local memory",
    Carrier.HANDLE: "an image or a sampler",
    Carrier.MEMORY: "shared virtual memory",
}


def sent_values(cases: Cases, api: Api, entry: Entry, facts: Facts) -> list[tuple[Sent, Facts]]:
    """Returns each value that the argument may have, with the facts that lead to it."""
    if entry.carrier:
        return [(Sent(entry.carrier, _SPELLINGS[entry.carrier]), facts)]
    types, found = cases.machine.types, list[tuple[Sent, Facts]]()
    for leaf, own in cases.of(entry.value, facts):
        if isinstance(leaf, Struct) and leaf.name == "Some" and api.is_opencl:
            found += sent_values(cases, api, replace(entry, value=unwrapped(leaf)), own)
            continue
        is_literal = isinstance(leaf, Number) and not isinstance(leaf.number, bool)
        type_ = type_of(cases.machine, entry.value if is_literal and not leaf.type else leaf)
        if isinstance(leaf, (Test, Same)) or (isinstance(leaf, Number) and not is_literal):
            type_ = types.primitive("bool")
        if isinstance(leaf, Number) and not type_:
            found += ((each, own) for each in _any_width(types, leaf))
        elif not type_ and isinstance(leaf, Unknown) and leaf.source and not leaf.is_input:
            found += sent_values(cases, api, replace(entry, value=leaf.source), own)
        else:
            written = type_
            for bindings in [*bindings_of(own)] * 2 if type_ and has_parameters(type_) else ():
                type_ = type_ and bare(types.substituted(type_, bindings))
            passed = _as_passed(cases.machine, type_) if api is CUDARC else type_
            sent = _sent(types, api, leaf, passed)
            if sent.host_memory and any(e in cases.machine.request.text for e in _SHARING_MEMORY):
                sent = sent._replace(host_memory="")
            is_castable = is_number(written) and written and written.kind is Kind.PRIMITIVE
            found.append((sent._replace(details=WRITTEN_NUMBER) if is_castable else sent, own))
    return found


def _as_passed(machine: Machine, type_: Term | None) -> Term | None:
    """Returns what a type of the project hands to cudarc, if it has its own way of doing so."""
    if not declaration_of(type_):
        return type_
    members = machine.members
    for method in members.overriding("DeviceRepr", "as_kernel_param"):
        body = method.node.child_by_field_name("body")
        words = words_in((body and body.text) or b"")
        if not words <= _ONLY_CASTS and unify(members.open_scope(method).bound["Self"], type_, {}):
            deref = type_ and members.find(type_, "Target", None)
            if not deref or b"device_ptr" not in words:
                return None
            node = deref.declared.item.node.child_by_field_name("type")
            target = machine.types.of(node, members.scope_of(deref.declared))
            return target if library_name(target) in MEMORY else None
    return type_


_ONLY_CASTS = frozenset(b"self Self as const mut _ std core ffi c_void".split())


def _any_width(types: HostTypes, literal: Number) -> list[Sent]:
    """Returns what a literal may be whose type some other use decides."""
    spelling = "a floating-point number" if literal.is_float else "an integer"
    names = ("f32", "f64") if literal.is_float else ("i32", "i8", "i16", "i64")
    layouts = (_layout(types, types.primitive(each)) for each in names)
    number = literal.number
    return [
        Sent(Carrier.BYTES, spelling, each, number=number, is_certain=False) for each in layouts
    ]


def _sent(types: HostTypes, api: Api, leaf: Value, type_: Term | None) -> Sent:
    name = library_name(type_)
    if api.is_opencl and name == "Option":
        return _sent(types, api, leaf, argument_of(type_))
    if api.is_opencl and isinstance(leaf, Struct) and leaf.name == "None" and not type_:
        return Sent(Carrier.NULL, "a `None`")
    if not type_:
        return UNKNOWN
    spelling = _with_article(type_.name)
    if name in ("Image", "Sampler") and api.is_opencl:
        return Sent(Carrier.HANDLE, spelling)
    if name in (*MEMORY, "DevicePointer", "UnifiedPointer"):
        if (name in ("Buffer", "SubBuffer")) != api.is_opencl:
            return UNKNOWN
        element = _layout(types, argument_of(type_))
        return Sent(Carrier.MEMORY, spelling, element, lacks_c_layout=_lacks_c_layout(element))
    if type_.kind is Kind.POINTER:
        size = 4 if types.has_32_bit_pointers else 8
        is_hosts = isinstance(leaf, Address) and leaf.is_hosts
        memory = "a value of the host" if is_hosts and not api.is_opencl else ""
        number = leaf.number if isinstance(leaf, Number) else None
        return Sent(
            Carrier.BYTES, "a pointer", Pointer(size, size), number=number, host_memory=memory
        )
    if type_.kind is Kind.SLICE or not (layout := _layout(types, type_)):
        return UNKNOWN
    number = leaf.number if isinstance(leaf, Number) else None
    return Sent(
        Carrier.BYTES, spelling, layout, number=number, lacks_c_layout=_lacks_c_layout(layout)
    )


def _layout(types: HostTypes, type_: Term | None) -> Type | None:
    if format_ := SMALL_FLOATS.get(library_name(type_)):
        return Float(2, 2, format_)
    layout = types.layouts.of(type_) if type_ else None
    return layout.type if isinstance(layout, Layout) else None


def _lacks_c_layout(type_: Type | None) -> bool:
    records = (each.record for each in nested_records(type_)) if type_ else ()
    return any(
        isinstance(each, RustRecord)
        and each.keyword == "struct"
        and each.repr is not None
        and not (each.repr.is_c or each.repr.is_transparent)
        and sum(bool(field.type.size) for field in each.fields) > 1
        for each in records
    )


def _with_article(name: str) -> str:
    is_vowel = name.startswith(("f1", "f3", "f6")) or name[:1] in "aeioAEIO"
    return f"a{'n' * is_vowel} `{name}`"
