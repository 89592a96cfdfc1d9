"""Writes a mirror. Each has explicit padding, and checks its own size and offsets."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from abi_lsp.mirrors.model import Member, Mirror, Number, claim_name

SUFFIXES = {"c": ".h", "rust": ".rs", "numpy": "_numpy.py", "ctypes": "_ctypes.py"}
# Besides the words that the model avoids for every language.
_RESERVED = {
    "c": """alignas alignof asm bitand bitor catch compl concept constexpr decltype delete errno
    explicit export friend linux mutable namespace noexcept NULL nullptr operator protected public
    requires throw typeid typename typeof unix using xor""",
    "rust": "abstract become final typeof unsized",
}


def mirror_source(model: Mirror, language: str) -> str:
    header, write = _WRITERS[language]
    gap = "\n\n\n" if language in ("numpy", "ctypes") else "\n\n"
    models = (_with_usable_names(each, language) for each in model.with_dependencies())
    return gap.join([header, *("\n".join(write(each)) for each in models)]) + "\n"


def _with_usable_names(model: Mirror, language: str) -> Mirror:
    reserved = set(_RESERVED.get(language, "").split())
    if language == "c":  # In C++ a member would hide the type.
        reserved |= {m.element.name for m in model.members if isinstance(m.element, Mirror)}
    taken = reserved | {member.name for member in model.members}
    members = (
        member._replace(name=claim_name(member.name, taken)) if member.name in reserved else member
        for member in model.members
    )
    return replace(model, members=tuple(members))


def _named(model: Mirror) -> list[Member]:
    return [member for member in model.members if not member.is_padding]


def _c(model: Mirror) -> Iterator[str]:
    name = model.name
    yield from ["#pragma pack(push, 1)"] * model.is_packed
    yield f"typedef {'union' if model.is_union else 'struct'} {name} {{"
    for index, member in enumerate(model.members):
        element = member.element
        type_ = element.name if isinstance(element, Mirror) else _c_number(element, "_t")
        aligned = f"alignas({model.align}) " * (index == 0 and model.align > model.natural_align)
        shape = "".join(f"[{count}]" for count in member.shape)
        yield f"  {aligned}{type_} {member.name}{shape};  // offset {member.offset}"
    yield f"}} {name};"
    yield from ["#pragma pack(pop)"] * model.is_packed
    yield f'static_assert(sizeof({name}) == {model.size}, "size of {name}");'
    for member in _named(model):
        claim = f"offsetof({name}, {member.name}) == {member.offset}"
        yield f'static_assert({claim}, "offset of {member.name}");'


def _c_number(number: Number, integer_suffix: str = "") -> str:
    if number.kind == "f":
        return "float" if number.size == 4 else "double"
    return f"{'u' * (number.kind == 'u')}int{number.size * 8}{integer_suffix}"


def _rust(model: Mirror) -> Iterator[str]:
    name = model.name
    aligned = f", align({model.align})" * (model.align > model.natural_align)
    yield f"#[repr(C{', packed' if model.is_packed else aligned})]"
    yield "#[derive(Clone, Copy)]\n#[allow(non_camel_case_types, non_snake_case)]"
    yield f"pub {'union' if model.is_union else 'struct'} {name} {{"
    for member in model.members:
        element = member.element
        type_ = element.name if isinstance(element, Mirror) else f"{element.kind}{element.size * 8}"
        if model.is_packed and isinstance(element, Mirror) and _is_over_aligned(element):
            type_ = f"[u8; {element.size}]"  # Rust cannot pack a type that has `repr(align)`.
        for count in reversed(member.shape):
            type_ = f"[{type_}; {count}]"
        yield f"    pub {member.name}: {type_}, // offset {member.offset}"
    yield f"}}\nconst _: () = assert!(core::mem::size_of::<{name}>() == {model.size});"
    for member in _named(model):
        offset = f"core::mem::offset_of!({name}, {member.name})"
        yield f"const _: () = assert!({offset} == {member.offset});"


def _is_over_aligned(model: Mirror) -> bool:
    return any(each.align > each.natural_align for each in model.with_dependencies())


def _numpy(model: Mirror) -> Iterator[str]:
    members = _named(model)

    def format_of(member: Member) -> str:
        element = member.element
        bare = element.name if isinstance(element, Mirror) else f'"<{element.kind}{element.size}"'
        return f"({bare}, {member.shape})" if member.shape else bare

    yield f"{model.name} = np.dtype({{"
    yield '    "names": [' + ", ".join(f'"{member.name}"' for member in members) + "],"
    yield f'    "formats": [{", ".join(map(format_of, members))}],'
    yield f'    "offsets": {[member.offset for member in members]},'
    yield f'    "itemsize": {model.size},\n}})'
    yield f"assert {model.name}.itemsize == {model.size}"


def _ctypes(model: Mirror) -> Iterator[str]:
    name = model.name
    yield f"class {name}(ctypes.{'Union' if model.is_union else 'Structure'}):"
    yield '    _layout_ = "ms"\n    _pack_ = 1\n    _fields_ = ['
    for member in model.members:
        element = member.element
        type_ = element.name if isinstance(element, Mirror) else f"ctypes.c_{_c_number(element)}"
        shape = "".join(f" * {count}" for count in reversed(member.shape))
        yield f'        ("{member.name}", {type_}{shape}),  # offset {member.offset}'
    yield f"    ]\n\n\nassert ctypes.sizeof({name}) == {model.size}"
    for member in _named(model):
        yield f"assert {name}.{member.name}.offset == {member.offset}"


_NOTE = "Written by abi-lsp. Pointers are device addresses, held as integers."
_C_HEADERS = "".join(
    f"\n#include <{name}.h>" for name in ("assert", "stdalign", "stddef", "stdint")
)
_WRITERS: dict[str, tuple[str, Callable[[Mirror], Iterator[str]]]] = {
    "c": (f"// {_NOTE}{_C_HEADERS}", _c),
    "rust": (f"// {_NOTE}", _rust),
    "numpy": (f"# {_NOTE}\nimport numpy as np", _numpy),
    "ctypes": (f"# {_NOTE}\nimport ctypes", _ctypes),
}
