"""Reads the `repr` and the derives of a struct, union or enum."""

from abi_lsp.languages.rust.attributes import Attribute, undecided
from abi_lsp.languages.rust.items import Item
from gpu_abi.layout.rust.values import INTEGERS, Repr
from gpu_abi.model.types import Unresolved

_INERT_ATTRIBUTES_TEXT = """
    allow warn deny forbid expect deprecated doc must_use non_exhaustive repr derive lang inline
    cold no_mangle export_name link_section track_caller target_feature
"""
INERT_ATTRIBUTES = frozenset(_INERT_ATTRIBUTES_TEXT.split())


def is_inert(attribute_name: str) -> bool:
    """Returns whether the attribute is known to be no macro."""
    return attribute_name in INERT_ATTRIBUTES or attribute_name.startswith(_TOOLS)


def derived_traits(item: Item) -> list[str]:
    """Returns the last segment of each derive that is certain to apply."""
    derives = (each for each in item.attributes.active if each.name == "derive" and not each.doubt)
    return [trait.name.rpartition("::")[2] for each in derives for trait in each.arguments]


def repr_of(item: Item) -> Repr | Unresolved:
    result: Repr | None = Repr()
    has_helpers = False  # After a `derive`, an attribute may be one of its own.
    for attribute in item.attributes.active:
        name = attribute.name
        has_helpers |= name == "derive"
        if not is_inert(name) and not has_helpers:
            return Unresolved(f"the macro `#[{name}]` may rewrite `{item.name}`")
        if name == "repr" and attribute.doubt:
            return Unresolved(f"the `repr` of `{item.name}`: {undecided(attribute.doubt)}")
        for hint in attribute.arguments if name == "repr" else ():
            result = result and _with_hint(result, hint)
    if result is None or not _is_valid(result, item.kind):
        return Unresolved(f"rustc rejects the `repr` of `{item.name}`")
    return result


_TOOLS = ("rustfmt::", "clippy::", "diagnostic::", "rust_analyzer::")
_MAX_ALIGN = 1 << 29


def _with_hint(known: Repr, hint: Attribute) -> Repr | None:
    digits = hint.arguments[0].name.replace("_", "")[:16] if hint.arguments else "1"
    try:
        number = int(digits, 0)
    except ValueError:
        return None
    if number.bit_count() != 1 or number > _MAX_ALIGN:
        return None
    match hint.name:
        case "Rust":
            return known
        case "C":
            return known._replace(is_c=True)
        case "transparent":
            return known._replace(is_transparent=True)
        case "simd":
            return known._replace(is_simd=True)
        case "align" if hint.arguments:
            return known._replace(align=max(known.align, number))
        case "packed":
            return known._replace(pack=min(known.pack or number, number))
    return known._replace(integer=hint.name) if hint.name in INTEGERS else None


def _is_valid(repr_: Repr, kind: str) -> bool:
    if repr_.is_transparent:
        return repr_ == Repr(is_transparent=True)
    if repr_.pack and repr_.align > 1:
        return False
    if kind == "enum_item":
        return not repr_.pack and not repr_.is_simd
    return not repr_.integer and (kind == "struct_item" or not repr_.is_simd)
