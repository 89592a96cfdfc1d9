"""What evaluating an expression can do, and what an expression does with an object."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, IntEnum, auto
from itertools import combinations

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import expressions, kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.rewrite.tree import Node, Tree, records_in


class Effect(IntEnum):
    NONE = 0
    READS = 1
    WRITES = 2


class Access(Enum):
    READ = auto()  # The value is loaded or copied.
    WRITE = auto()
    CONST_ALIAS = auto()  # A pointer or a reference to it is made.
    ALIAS = auto()


def effect_of(expression: Node) -> Effect:
    if _writes(expression, set(), is_callee=False):
        return Effect.WRITES
    names = expression.walk({CursorKind.DECL_REF, CursorKind.CALL, CursorKind.MEMBER_REF})
    is_fixed = cx.is_constant(expression.cursor) or not any(names)
    return Effect.NONE if is_fixed else Effect.READS


def writes_outside(function: Node) -> bool:
    """Whether calling it may change anything but its own variables."""
    return _call_writes(function, set())


def effect_of_lifetime(type_: cx.Type, tree: Tree) -> Effect:
    """Returns what constructing, copying, assigning or destroying such an object may do."""
    found = [Effect.NONE]
    for record in records_in(type_):
        values = (value for field in cx.fields(record) for value in Node(tree, field).operands)
        found += map(effect_of, values)
        for member in _special_members(record, tree):
            is_own = member.kind == CursorKind.METHOD and not _call_writes(member, set(), True)
            found.append(Effect.READS if is_own or not writes_outside(member) else Effect.WRITES)
    return max(found)


def copying_runs_code(type_: cx.Type, tree: Tree) -> bool:
    """Whether a copy is more than its bytes: made or destroyed by a function, or sliced."""
    records = records_in(type_)
    members = (member for record in records for member in _special_members(record, tree))
    return (
        has_own_copying(type_, tree)
        or any(member.kind == CursorKind.DESTRUCTOR for member in members)
        or any(cx.is_virtual_method(method) for each in records for method in cx.methods(each))
    )


def has_own_copying(type_: cx.Type, tree: Tree) -> bool:
    members = (member for each in records_in(type_) for member in _special_members(each, tree))
    return any(is_copying(member.cursor) for member in members)


def is_copying(function: cx.Cursor) -> bool:
    return bool(cx.is_copy_constructor(function) or cx.is_move_constructor(function))


def refuse_reordering(effects: Sequence[Effect], ranks: Sequence[int], where: Node) -> None:
    """`ranks` gives the new position of each thing that is evaluated."""
    for (one, first), (other, second) in combinations(zip(effects, ranks, strict=True), 2):
        if first > second and min(one, other) and max(one, other) is Effect.WRITES:
            raise where.refusal("the order in which these are evaluated may matter")


def access_by(use: Node) -> Access:
    """Returns what is done with the object that an expression names, or with a part of it."""
    node = use
    while (parent := node.parent) and _is_same_object(node, parent):
        node = parent
    if not parent or parent.kind == CursorKind.SIZE_OF:
        return Access.READ
    if _assigned(parent) is node:
        return Access.WRITE
    callee = parent.target.cursor if parent.kind == CursorKind.CALL else None
    if callee and cx.is_defaulted(callee) and (is_copying(callee) or _is_assignment(callee)):
        return Access.READ
    if parent.kind == CursorKind.IMPLICIT:  # Of a scalar. Only loading it drops `const`.
        return Access.CONST_ALIAS if cx.is_const(parent.type) else Access.READ
    is_decayed = node.kind == CursorKind.IMPLICIT and node.type.kind == TypeKind.POINTER
    is_const = cx.is_const(cx.pointee(node.type) if is_decayed else node.type)
    return Access.CONST_ALIAS if is_const else Access.ALIAS


def whole_object(part: Node) -> Node:
    """Returns `a` for `a.b[1].c`. It stops at a pointer."""
    node = part.inner()
    while node.operands and node.kind in (CursorKind.MEMBER_REF, CursorKind.SUBSCRIPT):
        base = node.operands[0].inner()
        is_reference = node.kind == CursorKind.MEMBER_REF and _is_reference(node.target)
        if base.type.kind == TypeKind.POINTER or is_reference:
            break
        node = base
    return node


def is_local_object(node: Node) -> bool:
    """Whether it names a variable or parameter that lives on the function's own stack."""
    if node.kind != CursorKind.DECL_REF or _is_reference(variable := node.target):
        return False
    if variable.kind == CursorKind.PARAMETER:
        return variable.type.kind not in kinds.ANY_ARRAY_TYPES
    return variable.kind == CursorKind.VARIABLE and not cx.has_global_storage(variable.cursor)


def is_temporary(node: Node) -> bool:
    if node.kind == CursorKind.CALL:
        return cx.canonical(cx.result_type(node.target.type)).kind not in kinds.REFERENCE_TYPES
    if node.kind == CursorKind.FUNCTIONAL_CAST:
        return is_temporary(node.operands[-1].inner())
    return node.kind == CursorKind.INITIALIZER_LIST or not any(node.walk(kinds.NAMING))


def refuse_writes_through_const(function: Node, type_: cx.Type) -> None:
    """Refuses if an object of the type may change although the function sees it as `const`."""
    if any(cx.is_mutable_field(field) for each in records_in(type_) for field in cx.fields(each)):
        raise function.refusal("the type has a `mutable` member")
    for node in _reachable(function):
        if node.kind == CursorKind.CONST_CAST or _drops_const(node):
            raise node.refusal("a cast may remove the `const`")
        uses = node.walk({CursorKind.DECL_REF}) if node.kind == CursorKind.CALL else ()
        if any(_aliases(each, type_) for each in uses):
            if _is_opaque(callee := node.target):
                problem = f"`{callee.name.decode()}` gets its address, and its body is elsewhere"
                raise node.refusal(problem)
            if callee.kind in kinds.FUNCTIONS and not callee.is_in_library:
                node.tree.sealed.add(node.tree.extent(cx.definition(callee.cursor)))


def _aliases(use: Node, type_: cx.Type) -> bool:
    named = cx.pointee(use.type) if use.type.kind == TypeKind.POINTER else use.type
    is_of_type = cx.unqualified(named).node == cx.unqualified(type_).node
    return is_of_type and (named is not use.type or access_by(use) is not Access.READ)


def _is_opaque(callee: Node) -> bool:
    is_function = callee.kind in kinds.FUNCTIONS
    if not is_function or callee.is_in_library or cx.is_defaulted(callee.cursor):
        return callee.kind in (CursorKind.VARIABLE, CursorKind.PARAMETER, CursorKind.FIELD)
    # One that the project does not define is trusted, like any library's.
    tree = callee.tree
    return not cx.definition(callee.cursor).node and not tree.paths.issuperset(
        tree.search.spelling([callee.name])
    )


def _reachable(function: Node) -> Iterator[Node]:
    """Yields the nodes of the function, and of the project's functions that it may call."""
    pending, seen = [function], set()
    while pending:
        for node in pending.pop().walk():
            yield node
            if node.kind == CursorKind.CALL and node.target.kind in kinds.FUNCTIONS:
                body = Node(node.tree, cx.definition(node.target.cursor))
                if body.cursor.node and body.cursor.node not in seen and not body.is_in_library:
                    seen.add(body.cursor.node)
                    pending.append(body)


def _drops_const(node: Node) -> bool:
    if node.kind not in kinds.EXPLICIT_CASTS or not node.operands:
        return False
    source = node.operands[-1].type
    if source.kind == TypeKind.POINTER:
        is_kept = node.type.kind == TypeKind.POINTER and cx.is_const(cx.pointee(node.type))
        return bool(cx.is_const(cx.pointee(source))) and not is_kept
    return (
        bool(cx.is_const(source)) and not cx.is_const(node.type) and node.type.kind != TypeKind.VOID
    )


def _is_same_object(node: Node, parent: Node) -> bool:
    if parent.kind == CursorKind.IMPLICIT:
        return node.type.kind == TypeKind.RECORD or node.type.kind in kinds.ANY_ARRAY_TYPES
    if parent.kind == CursorKind.SUBSCRIPT:
        return node.type.kind in (TypeKind.POINTER, *kinds.ANY_ARRAY_TYPES)
    is_field = parent.kind == CursorKind.MEMBER_REF and parent.target.kind == CursorKind.FIELD
    return is_field or parent.kind == CursorKind.PARENTHESES


def _is_reference(declaration: Node) -> bool:
    return declaration.type.kind in kinds.REFERENCE_TYPES


def _is_assignment(function: cx.Cursor) -> bool:
    return bool(cx.is_copy_assignment(function) or cx.is_move_assignment(function))


def _assigned(node: Node) -> Node | None:
    if node.kind == CursorKind.CALL:
        is_write = _is_assignment(node.target.cursor) and cx.is_defaulted(node.target.cursor)
    else:
        is_write = node.kind in expressions.OPERATORS and bool(expressions.assigned(node.cursor))
    return node.operands[0] if is_write else None


def _special_members(record: cx.Type, tree: Tree) -> Iterable[Node]:
    """Libraries write constructors for plain values such as halves, so only destructors count."""
    for method in cx.methods(record):
        member = Node(tree, method)
        if not (cx.is_defaulted(method) or cx.is_deleted(method)):
            is_other = method.kind == CursorKind.CONSTRUCTOR or _is_assignment(method)
            if method.kind == CursorKind.DESTRUCTOR or (is_other and not member.is_in_library):
                yield member


def _writes(code: Node, seen: set[int], *, is_callee: bool, owns_this: bool = False) -> bool:
    for node in code.walk():
        if node.kind in kinds.OPAQUE_EFFECTS:
            return True
        if target := _assigned(node):
            whole = whole_object(target)
            is_member = whole.kind == CursorKind.MEMBER_REF and not whole.operands
            is_own = is_local_object(whole) or (
                owns_this and is_member and not _is_reference(whole.target)
            )
            if not (is_callee and is_own):
                return True
        if node.kind == CursorKind.CALL and _call_writes(node.target, seen):
            return True
    return False


def _call_writes(callee: Node, seen: set[int], owns_this: bool = False) -> bool:
    if callee.kind not in kinds.FUNCTIONS or cx.is_virtual_method(callee.cursor):
        return True
    if callee.cursor.node in seen:
        return False
    seen.add(callee.cursor.node)
    if cx.is_defaulted(callee.cursor):
        record = cx.type_of(cx.parent(callee.cursor))
        return effect_of_lifetime(record, callee.tree) is Effect.WRITES
    body = Node(callee.tree, cx.definition(callee.cursor))
    if not body.cursor.node:
        # The stand-ins only declare what makes a vector or computes with numbers.
        parameters = (
            each.type.kind for each in callee.children if each.kind == CursorKind.PARAMETER
        )
        is_pure = callee.is_in_library and callee.name.startswith(b"make_")
        return not is_pure or any(kind in kinds.POINTER_TYPES for kind in parameters)
    owns_this = owns_this or callee.kind in (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR)
    return _writes(body, seen, is_callee=True, owns_this=owns_this)
