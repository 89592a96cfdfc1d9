"""Writes a mirror in Rust, with the traits by which the host's crates take it for an argument."""

from collections.abc import Iterator, Sequence

from abi_lsp.languages.support import HostLibrary
from abi_lsp.mirrors.model import Member, Mirror
from gpu_abi.model.types import align_up

TRAITS = {"cudarc": "driver::DeviceRepr", "cust": "memory::DeviceCopy", "ocl": "OclPrm"}


def rust_type(model: Mirror, libraries: Sequence[HostLibrary]) -> Iterator[str]:
    name, members = model.name, _declared(model)
    aligned = f", align({model.align})" * (model.align > model.natural_align)
    yield f"#[repr(C{', packed' if model.is_packed else aligned})]"
    yield f"#[derive(Clone, Copy{', Debug, PartialEq' * (not model.is_union)})]"
    yield "#[allow(non_camel_case_types, non_snake_case)]"
    yield f"pub {'union' if model.is_union else 'struct'} {name} {{"
    yield from (f"    pub {m.name}: {_type_of(m, model)}, // {m.remark}" for m in members)
    yield "}"
    if model.is_union:
        yield from _union_traits(name)
    elif any(member.is_padding for member in members):
        yield from _constructor(model)
    yield f"impl Default for {name} {{\n    fn default() -> Self {{"
    yield "        unsafe { core::mem::zeroed() } // It holds nothing but numbers.\n    }\n}"
    for library in libraries:
        if library.features:
            features = ", ".join(f'feature = "{each}"' for each in library.features)
            yield f"#[cfg({features if len(library.features) == 1 else f'any({features})'})]"
        yield f"unsafe impl {library.crate}::{TRAITS[library.package]} for {name} {{}}"
    yield f"const _: () = assert!(core::mem::size_of::<{name}>() == {model.size});"
    for member in model.named_members:
        offset = f"core::mem::offset_of!({name}, {member.name})"
        yield f"const _: () = assert!({offset} == {member.offset});"


def _declared(model: Mirror) -> list[Member]:
    """Returns the members without the padding that `repr(C)` puts in by itself."""
    if model.is_packed or model.is_union:
        return list(model.members)
    following = [*(member.align for member in model.members[1:]), model.align]
    return [
        member
        for member, align in zip(model.members, following, strict=True)
        if not member.is_padding or align_up(member.offset, align) != member.offset + member.size
    ]


def _type_of(member: Member, holder: Mirror) -> str:
    element = member.element
    if not isinstance(element, Mirror):
        is_native = element.is_plain_float or element.kind == "i"
        type_ = f"{element.kind if is_native else 'u'}{element.size * 8}"
    elif holder.is_packed and any(m.align > m.natural_align for m in element.with_dependencies()):
        type_ = f"[u8; {element.size}]"  # Rust cannot pack a type that has `repr(align)`.
    else:
        type_ = element.name
    for count in reversed(member.shape):
        type_ = f"[{type_}; {count}]"
    return type_


def _constructor(model: Mirror) -> Iterator[str]:
    named = model.named_members
    parameters = ", ".join(f"{member.name}: {_type_of(member, model)}" for member in named)
    yield f"impl {model.name} {{\n    #[allow(non_snake_case, clippy::too_many_arguments)]"
    yield f"    pub fn new({parameters}) -> Self {{"
    yield f"        Self {{ {''.join(f'{m.name}, ' for m in named)}..Self::default() }}\n    }}\n}}"


def _union_traits(name: str) -> Iterator[str]:
    """Which member is in use is not known, so only the very same value counts as equal."""
    yield f"impl core::fmt::Debug for {name} {{"
    yield "    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {"
    yield f'        f.write_str("{name}")\n    }}\n}}'
    yield f"impl PartialEq for {name} {{\n    fn eq(&self, other: &Self) -> bool {{"
    yield "        core::ptr::eq(self, other)\n    }\n}"
