"""Finds the launches that pass their arguments as an array of `void *`."""

from collections import Counter
from collections.abc import Iterator

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.expressions import addressed, operands, unwrapped
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.unit import Unit, spelled_at
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.languages.c_family.signatures.type_reader import TypeReader
from gpu_abi.model.evidence import LaunchArgument, UntypedLaunch
from gpu_abi.model.types import Unresolved

CHECKED_LAUNCHERS = {
    f"{runtime}Launch{kind}Kernel" for runtime in ("cuda", "hip") for kind in ("", "Cooperative")
}
_KERNEL, _ARGUMENTS = 0, 3


def untyped_launches(
    function: cx.Cursor, unit: Unit, types: TypeReader, damage: Damage
) -> Iterator[tuple[cx.Cursor, UntypedLaunch]]:
    """Yields each such launch in the function, with the kernel that it launches."""
    uses = cx.descendants(function, {CursorKind.CALL, CursorKind.DECL_REF})
    pairs = [
        (named_by(cx.parameter(call, _KERNEL)), named_by(cx.parameter(call, _ARGUMENTS)), call)
        for call in uses
        if call.kind == CursorKind.CALL
        and cx.declared_parameter_count(call) > _ARGUMENTS
        and cx.spelling(call) in CHECKED_LAUNCHERS
    ]
    if not pairs:
        return
    mentions = Counter(cx.referenced(use).node for use in uses if use.kind == CursorKind.DECL_REF)
    mentions.subtract(array.node for _, array, _ in pairs if array)
    for kernel, array, call in pairs:
        # Any other mention of the array may change an element.
        if not kernel or not array or mentions[array.node] or cx.has_global_storage(array):
            continue
        is_array = (
            array.kind == CursorKind.VARIABLE
            and cx.canonical(cx.type_of(array)).kind == TypeKind.ARRAY
        )
        lists = [child for child in operands(array) if child.kind == CursorKind.INITIALIZER_LIST]
        if (
            is_array
            and lists
            and kernel.kind == CursorKind.FUNCTION
            and not damage.errors_in(*unit.extent(array))
        ):
            elements = operands(lists[0])
            # A designator has no type, and with one the positions say nothing.
            if all(cx.type_of(element).kind != TypeKind.VOID for element in elements):
                arguments = tuple(_argument(element, unit, types, damage) for element in elements)
                yield kernel, UntypedLaunch(unit.name_span(array), arguments, unit.extent(call))


def named_by(argument: cx.Cursor) -> cx.Cursor | None:
    bare = unwrapped(argument, casts=True)
    bare = unwrapped(addressed(bare) or bare)
    if bare.kind == CursorKind.SUBSCRIPT:  # `&arguments[0]`
        array, index = operands(bare)
        bare = unwrapped(array) if spelled_at(index, 2) == [b"0", b"]"] else bare
    return cx.referenced(bare) if bare.kind == CursorKind.DECL_REF else None


def _argument(element: cx.Cursor, unit: Unit, types: TypeReader, damage: Damage) -> LaunchArgument:
    value = addressed(unwrapped(element, casts=True))
    if not value or (damage.exists and damage.inherited_cause(element)):
        return LaunchArgument(unit.extent(element), None, "")
    type_ = types.read(cx.type_of(value))
    known = None if isinstance(type_, Unresolved) else type_
    kind = unwrapped(value).kind
    # A member of one byte is a flag. Only an element of one is a place in a buffer.
    is_flag = kind == CursorKind.MEMBER_REF and known is not None and known.size == 1
    is_part = kind != CursorKind.DECL_REF and not is_flag
    return LaunchArgument(unit.extent(element), known, types.spell(cx.type_of(value)), is_part)
