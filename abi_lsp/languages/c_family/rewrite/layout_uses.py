"""Refuses code that gets at a record's bytes other than through its fields."""

from collections.abc import Container, Iterable
from itertools import chain

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import expressions, kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.rewrite.record_change import RecordTypes
from abi_lsp.languages.c_family.rewrite.tree import CASTS, Node, innermost

# These move whole objects, or keep their addresses, and do not look inside.
_TRANSFERS = (b"memcpy", b"memmove", b"memset", b"free", b"realloc", b"printf", b"operator delete")
_RUNTIMES = (
    b"cuda",
    b"hip",
    b"cuMem",
    b"cuLaunch",
    b"cuParam",
    b"clSet",
    b"clEnqueue",
    b"clCreate",
)
_ALLOCATORS = (b"alloc", b"alloca", b"operator new", b"operator new[]", b"clEnqueueMapBuffer")


def refuse_layout_uses(
    declarations: Iterable[Node], types: RecordTypes, parted: Container[bytes] | None = None
) -> None:
    """If the order changes, `parted` has the fields that lose a neighbour of their type."""
    tree = types.tree
    casts = (cx.descendants(each, {CursorKind.BIT_CAST}) for each in tree.instances())
    in_libraries = (Node(tree, cast) for found in casts for cast in found)
    for node in chain((each for top in declarations for each in top.walk()), in_libraries):
        if node.kind == CursorKind.UNION:
            if len(cx.fields(node.type)) > 1 and types.holds(node.type):
                raise node.refusal("a union gives its bytes another meaning")
        elif node.kind == CursorKind.FIELD_REF and node.parent and parted is not None:
            is_offset = node.parent.kind == CursorKind.IMPLICIT and node.parent.children[
                0
            ].kind in (
                CursorKind.TYPE_REF,
                CursorKind.TEMPLATE_REF,
                CursorKind.NAMESPACE_REF,
            )
            if is_offset and types.holds(cx.type_of(cx.parent(node.target.cursor))):
                raise node.refusal("`offsetof` exposes its layout")
        elif (node.kind in CASTS or node.kind == CursorKind.BIT_CAST) and len(node.operands) == 1:
            if _is_pun(node, types):
                raise node.refusal("its bytes are used as another type")
        elif node.kind == CursorKind.CALL and b"Symbol" in node.name:  # It takes a reference.
            for symbol in (each for each in node.arguments[:2] if types.holds(each.type)):
                if node.name.startswith(_RUNTIMES) and not _is_whole_transfer(symbol, types):
                    raise node.refusal("its bytes are used as another type")
        elif node.kind == CursorKind.UNARY and expressions.addressed(node.cursor):
            member = node.operands[0].inner()
            if member.kind == CursorKind.MEMBER_REF and member.target.kind == CursorKind.FIELD:
                if types.is_ours(cx.type_of(cx.parent(member.target.cursor))):
                    if member.name in (parted or ()) or not _stays_in_field(node):
                        raise node.refusal("the address of a field may lead to its neighbours")


def _is_pun(cast: Node, types: RecordTypes) -> bool:
    source = cast.operands[0]
    is_pointer = cast.type.kind == TypeKind.POINTER
    if cast.kind in (CursorKind.IMPLICIT, CursorKind.PARENTHESES) and not is_pointer:
        return False
    old, new = _object(source.type), _object(cast.type)
    if old.kind == new.kind == TypeKind.POINTER:  # As in `(void **)&pointer`.
        old, new = _object(old), _object(new)
        return TypeKind.VOID not in (old.kind, new.kind) and _differ(old, new, types)
    if not _differ(old, new, types) or cast.type.kind in (TypeKind.VOID, TypeKind.BOOL):
        return False
    if types.holds(old):
        return not (is_pointer and new.kind == TypeKind.VOID and _is_whole_transfer(cast, types))
    origin = source.inner(CASTS)
    is_fresh = origin.kind == CursorKind.CALL and origin.name.endswith(_ALLOCATORS)
    return not (is_fresh or _is_null(origin))


def _differ(old: cx.Type, new: cx.Type, types: RecordTypes) -> bool:
    is_known = all(each.kind not in (TypeKind.UNEXPOSED, TypeKind.DEPENDENT) for each in (old, new))
    is_related = _is_base(old, new) or _is_base(new, old)
    return is_known and not is_related and (types.holds(old) or types.holds(new))


def _is_base(base: cx.Type, derived: cx.Type) -> bool:
    bases = cx.bases(derived) if derived.kind == TypeKind.RECORD else ()
    return base.node == derived.node or any(_is_base(base, innermost(cx.type_of(b))) for b in bases)


def _object(type_: cx.Type) -> cx.Type:
    return innermost(cx.pointee(type_) if type_.kind == TypeKind.POINTER else type_)


def _is_null(node: Node) -> bool:
    is_keyword = node.kind in (CursorKind.GNU_NULL, CursorKind.NULL_POINTER)
    return is_keyword or cx.constant_value(node.cursor) == 0


def _is_whole_transfer(pointer: Node, types: RecordTypes) -> bool:
    """Whether a `void *` to it only goes where objects of the same type are moved whole."""
    user = pointer.outer(CASTS).parent
    if not user or user.kind != CursorKind.CALL:
        return _is_launch_argument(user)
    name = user.name.removeprefix(b"__builtin_")
    if not (name in _TRANSFERS or name.startswith(_RUNTIMES)):
        return False
    own = _object(pointer.inner(CASTS).type)
    for position, argument in enumerate(user.arguments):
        value = argument.inner(CASTS)
        is_data = _object(argument.type).kind == TypeKind.VOID
        is_data |= b"Symbol" in name and b"Memcpy" in name and position < 2
        if is_data and not _is_null(value) and _object(value.type).node != own.node:
            return False
    return all(_counts_objects(size, types) for size in _sizes(user))


def _is_launch_argument(user: Node | None) -> bool:
    """A launch takes an array of `void *`."""
    if user and user.kind == CursorKind.BINARY and expressions.assigned(user.cursor):
        return user.operands[0].inner().kind == CursorKind.SUBSCRIPT
    return bool(
        user and user.kind == CursorKind.INITIALIZER_LIST and user.type.kind == TypeKind.ARRAY
    )


def _sizes(call: Node) -> list[Node]:
    """Sizes are the arguments as wide as a pointer, but for OpenCL's flags."""
    function = cx.type_of(call.target.cursor)
    return [
        argument
        for position, argument in enumerate(call.arguments)
        if argument.type.kind in kinds.SIZE_TYPES
        and not cx.type_spelling(cx.parameter_type(function, position)).startswith("cl_")
    ]


def _counts_objects(size: Node, types: RecordTypes) -> bool:
    """Whether a size follows the record's, or is a variable of which nothing is known."""
    measured = [
        any(types.holds(each.type) for each in node.children)
        for node in size.walk({CursorKind.SIZE_OF})
    ]
    if measured:
        return all(measured)
    is_variable = not cx.is_constant(size.cursor) and not any(size.walk({CursorKind.INTEGER}))
    return is_variable or _is_null(size)


def _stays_in_field(address: Node) -> bool:
    """Whether the address goes straight to a function, which is not told to go past the field."""
    argument, field = address.outer(CASTS), _object(address.type)
    user, seen_as = argument.parent, _object(argument.type)
    if not user or user.kind != CursorKind.CALL:
        return seen_as.kind == TypeKind.VOID and _is_launch_argument(user)
    if seen_as.node == field.node or seen_as.kind == field.kind == TypeKind.POINTER:
        return True
    sizes = [cx.constant_value(size.cursor) for size in _sizes(user)]
    fits = (size is not None and size <= cx.size_of(cx.pointee(address.type)) for size in sizes)
    return seen_as.kind == TypeKind.VOID and bool(sizes) and all(fits)
