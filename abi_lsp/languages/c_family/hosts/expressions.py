"""Evaluates expressions, as far as they lead to kernels, strings, addresses and constants."""

from __future__ import annotations

from collections.abc import Callable

from abi_lsp.languages.c_family.hosts.arithmetic import (
    combined,
    fitted,
    integer_of,
    kernel_tested,
    moved,
    truth_of,
)
from abi_lsp.languages.c_family.hosts.memory import Memory, OutOfSteps, is_worth_following, whole_of
from abi_lsp.languages.c_family.hosts.nodes import CASTS, WRAPPERS, CType, Entity, Node
from abi_lsp.languages.c_family.hosts.values import (
    LENGTH,
    OUTSIDE,
    UNKNOWN,
    UNSET,
    Address,
    Allocation,
    Kernel,
    Object,
    Packed,
    Place,
    Program,
    Reference,
    Site,
    Status,
    Step,
    Unknown,
    Value,
    join,
    joined,
    options,
    present,
)
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import BinaryOperator as Binary
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind, UnaryOperator
from abi_lsp.resources import limits
from abi_lsp.source.texts import Text

_COMPOUND = dict(zip(range(23, 33), (3, 4, 5, 6, 7, 8, 9, 17, 18, 19), strict=True))
_COMPARISONS = range(11, 17)
_CONSTANTS = (CursorKind.INTEGER, CursorKind.CHARACTER, CursorKind.BOOLEAN, CursorKind.SIZE_OF)
_NAMES = (CursorKind.DECL_REF, CursorKind.MEMBER_REF, CursorKind.SUBSCRIPT)
_VALUES = kinds.FUNCTIONS | {CursorKind.ENUM_CONSTANT}
_NULLS = (CursorKind.GNU_NULL, CursorKind.NULL_POINTER)
_FORWARDING = ("std::move", "std::forward", "std::addressof")


class Expressions(Memory):
    def __init__(self) -> None:
        super().__init__()
        self.globals: dict[str, Entity] = {}  # And fields, by their keys.
        self.tested: list[Kernel] = []  # Look-ups on whose success a condition rests.
        self.probed: set[Kernel] = set()  # The code goes on without them.
        self.compared: list[int] = []  # The numbers that a condition holds against a limit.
        self.questioned: set[Kernel] = set()  # Whether they succeed may be all that is wanted.
        self._constants: dict[str, Value] = {}

    def call(self, node: Node) -> Value:
        raise NotImplementedError

    def unparsed_call(self, node: Node) -> Value:
        """Evaluates what clang has kept of an expression with an error."""
        raise NotImplementedError

    def execute(self, node: Node) -> None:
        raise NotImplementedError

    def matters(self, node: Node) -> bool:
        """Returns whether it is a call that may lead to a launch API."""
        raise NotImplementedError

    def value(self, node: Node) -> Value:
        self.steps += 1
        if node.depth > limits.HOST_NESTING:
            raise OutOfSteps  # Python's own limit would be met inside a callback of libclang.
        kind = node.kind
        if kind in CASTS:
            return self._cast(node)
        if kind in _NAMES:
            target = node.target if kind != CursorKind.SUBSCRIPT else None
            if target and target.kind in kinds.FUNCTIONS:
                return target
            if target and target.kind == CursorKind.ENUM_CONSTANT:
                return integer_of(node)
            return self.value_at(self.addresses(node), node)
        if kind == CursorKind.CALL:
            result = self.call(node)
            return (
                self.value_at(result.addresses, node) if isinstance(result, Reference) else result
            )
        if kind in _CONSTANTS or kind == CursorKind.PACK_SIZE:
            return integer_of(node)
        if kind == CursorKind.STRING:
            return node.text if node.type.inner.size == 1 else Unknown()
        if kind == CursorKind.UNARY:
            return self._unary(node)
        if kind in (CursorKind.BINARY, CursorKind.COMPOUND_ASSIGNMENT) and len(node.operands) == 2:
            return self._binary(node)
        if kind == CursorKind.CONDITIONAL and len(node.operands) == 3:
            return self._either(node, self.value)
        return self._other(node)

    def value_at(self, addresses: tuple[Address, ...], node: Node) -> Value:
        type_ = node.type
        if type_.is_array:
            site = self.site(node)
            return joined(
                Address((*each.place, 0), type_.inner, site)
                if each.type is not None and each.type.is_array
                else each
                for each in addresses
            )
        values = [self.load(each.place, type_) for each in addresses]
        value = values[0] if len(values) == 1 else joined(values)
        return UNKNOWN if any(isinstance(each, Packed) for each in options(value)) else value

    def addresses(self, node: Node) -> tuple[Address, ...]:
        """Returns where the expression's object may be. A value is put in a temporary."""
        self.steps += 1
        kind, operands = node.kind, node.operands
        if kind == CursorKind.DECL_REF and (target := node.target):
            if target.kind in (CursorKind.VARIABLE, CursorKind.PARAMETER):
                return self.named((self.root_of(target),), target, node)
        elif kind == CursorKind.MEMBER_REF and (target := node.target):
            if target.kind in (CursorKind.FIELD, CursorKind.VARIABLE):
                return self._member(node, target)
        elif kind == CursorKind.SUBSCRIPT and len(operands) == 2:
            base, index = self.value(operands[0]), self.value(operands[1])
            if all(isinstance(each, Kernel) for each in options(index)):
                return self.temporary(node, index)  # A table of what a declared wrapper returns.
            return tuple(moved(each, index, node.type) for each in self.pointees(base, node))
        elif kind == CursorKind.UNARY and node.operator == UnaryOperator.DEREFERENCE:
            pointer = self.value(operands[0])
            is_function = node.type.kind in kinds.FUNCTION_TYPES
            return self.temporary(node, pointer) if is_function else self.pointees(pointer, node)
        elif kind in CASTS and len(operands) == 1 and _keeps_object(node, operands[0]):
            return self.addresses(operands[0])
        elif kind == CursorKind.CONDITIONAL and len(operands) == 3:
            found = self._either(node, lambda arm: joined(self.addresses(arm)))
            return self.pointees(found, node)
        elif kind == CursorKind.CALL:
            result = self.call(node)
            return (
                result.addresses if isinstance(result, Reference) else self.temporary(node, result)
            )
        if kind == CursorKind.SUBSCRIPT or (
            kind in _NAMES and not (node.target and node.target.kind in _VALUES)
        ):
            is_constant = node.type.is_integer and kind == CursorKind.DECL_REF  # A template's.
            return self.temporary(node, integer_of(node) if is_constant else self._other(node))
        return self.temporary(node, self.value(node))

    def temporary(self, node: Node, value: Value) -> tuple[Address, ...]:
        if node.type.is_array and isinstance(value, Address):  # A compound literal.
            return (value._replace(place=(node.bare,), type=node.type),)
        self.state[node] = value
        self.locals.append(node)
        return (Address((node,), node.type, self.site(node)),)

    def pointees(self, pointer: Value, node: Node) -> tuple[Address, ...]:
        found = []
        for each in present(pointer) or (UNKNOWN,):
            if isinstance(each, Address):
                found.append(each if each.type else each._replace(type=node.type))
            elif isinstance(each, Text):
                self.state[node] = each
                found.append(Address((node, 0), node.type, Site(node, self.frame)))
            else:
                root = each if isinstance(each, Unknown) else UNKNOWN
                place: Place = (root,) if node.type.record else (root, 0)
                found.append(Address(place, node.type, Site(node, self.frame)))
        return tuple(found)

    def root_of(self, variable: Entity) -> object:
        if not variable.is_shared:
            return variable
        self.globals.setdefault(variable.key, variable)
        return variable.key

    def adopt(self, definition: Entity) -> None:
        """Takes a global's initial value from the file that defines it."""
        if definition.initializer:
            self.globals[definition.key] = definition
            self._constants.pop(definition.key, None)
            self.resume({})
            self.summary.add_initial((definition.key,), self.initial(definition.key))

    def initial(self, root: object) -> Value:
        variable = self.globals.get(root) if isinstance(root, str) else None
        if not variable:
            return super().initial(root)
        if variable.key not in self._constants:
            self._constants[variable.key] = OUTSIDE
            if (
                variable.kind == CursorKind.VARIABLE
                and variable.initializer
                and _is_worth_evaluating(variable.initializer, variable.type)
            ):
                saved = self.state, self.is_live
                self.resume({})
                value = self.initial_value(variable.initializer, variable.type)
                self.state, self.is_live = saved
                if variable.type.is_const and not variable.source.damage.cause(variable.cursor):
                    self._constants[variable.key] = value
                else:
                    self.summary.add_initial((variable.key,), value)
        return self._constants[variable.key]

    def initial_value(self, node: Node, type_: CType) -> Value:
        if type_.is_reference:
            return Reference(self.addresses(node))
        if type_.is_array and node.bare.kind == CursorKind.STRING:
            return self.value(node.bare)
        if node.bare.kind == CursorKind.INITIALIZER_LIST and (type_.is_array or type_.record):
            return self._list(node.bare, type_)
        return self.value(node)

    def site(self, node: Node) -> Site:
        """Returns where the expression is written: at the call, if it is a forwarded parameter."""
        frame, inner = self.frame, node
        while frame.sites:
            inner = inner.bare
            is_address = inner.kind == CursorKind.UNARY and inner.operator == UnaryOperator.ADDRESS
            target = inner.target if inner.kind in (CursorKind.CALL, CursorKind.DECL_REF) else None
            if target and target in frame.sites:
                return frame.sites[target]
            if not is_address and not (
                target and target.full_name in _FORWARDING and inner.operands
            ):
                break
            inner = inner.operands[-1]
        return Site(node, frame)

    def truth(self, node: Node) -> bool | None:
        value = self.value(node)
        self.tested += (each for each in map(kernel_tested, options(value)) if each)
        return truth_of(value)

    def assign(
        self, addresses: tuple[Address, ...], value: Value, type_: CType, node: Node
    ) -> None:
        """`node` is the expression that gives the value."""
        if isinstance(value, Status) and type_.kind == TypeKind.BOOL:
            self.questioned.add(value.kernel)
        for address in addresses:
            new, place = value, address.place
            if address.type and address.type.size == 1 and not isinstance(place[-1], (str, Entity)):
                is_end = value == 0 and type_.kind in kinds.CHARACTER_TYPES
                if is_end and self.holds_file(self.peek(place[:-1])):
                    continue
                new = Packed(type_, self.site(node), type_.size)
            elif address.type and address.type.bare != type_.bare:
                self.punned.add(whole_of(address))
            self.store(place, new, is_sure=len(addresses) == 1)

    def doubt_operand(self, node: Node) -> None:
        """Forgets the numbers in a variable that unknown code may have taken by reference."""
        if _is_plain_name(bare := node.bare) and not bare.type.is_const:
            for address in self.addresses(bare):
                if isinstance(held := self.peek(address.place), int):
                    self.store(address.place, UNKNOWN)
                elif isinstance(held, Object):
                    self.store(address.place, OUTSIDE)

    def holds_file(self, value: Value) -> bool:
        """Returns whether it is a file's contents, or a compiler's output."""
        return isinstance(value, Program)

    def named(self, place: Place, declared: Entity, node: Node) -> tuple[Address, ...]:
        if not declared.type.is_reference:
            return (Address(place, declared.type, self.site(node)),)
        bound = self.load(place, declared.type)
        if isinstance(bound, Reference):
            return bound.addresses
        root = bound if isinstance(bound, Unknown) else UNKNOWN
        return (Address((root,), declared.type.inner, self.site(node)),)

    def objects(self, holder: Node | None) -> tuple[Address, ...]:
        """Returns what a member is taken of. Without a node that is `this`."""
        if holder and holder.type.kind != TypeKind.POINTER:
            return self.addresses(holder)
        pointer = self.value(holder) if holder else self.frame.this
        site = Site(holder, self.frame) if holder else None
        return tuple(
            each
            if isinstance(each, Address)
            else Address((each if isinstance(each, Unknown) else UNKNOWN,), None, site)  # type: ignore[arg-type]
            for each in present(pointer) or (UNKNOWN,)
        )

    def _member(self, node: Node, field: Entity) -> tuple[Address, ...]:
        holders = self.objects(node.operands[0] if node.operands else None)
        if field.kind == CursorKind.VARIABLE:
            return self.named((self.root_of(field),), field, node)
        self.globals.setdefault(field.key, field)
        steps = (field.key,) if field.name.isidentifier() else ()
        return tuple(a for each in holders for a in self.named((*each.place, *steps), field, node))

    def _cast(self, node: Node) -> Value:
        operands = node.operands
        if node.kind == CursorKind.IMPLICIT and node.type.kind == TypeKind.DEPENDENT and operands:
            return self.unparsed_call(node)
        if not operands:
            return integer_of(node) if node.type.kind != TypeKind.RECORD else Unknown()
        if len(operands) > 1 and node.kind == CursorKind.IMPLICIT:
            return self.unparsed_call(node)
        inner = operands[-1]
        value, type_ = self.value(inner), node.type
        if isinstance(value, int):
            return fitted(value, type_)
        if isinstance(value, Address):
            if node.kind == CursorKind.IMPLICIT and inner.type.inner.name == "__va_list_tag":
                return value if type_.inner.name == "__va_list_tag" else self._next_argument(value)
            if not value.type and type_.kind == TypeKind.POINTER and type_.inner.size > 0:
                value = value._replace(type=type_.inner)
            if value.site.node is inner:
                return value._replace(site=Site(node, self.frame))
        return value

    def _next_argument(self, arguments: Address) -> Value:
        """Evaluates `va_arg`."""
        place = (arguments.place[0],)
        left = self.peek(place)
        count = left.members.get(LENGTH) if isinstance(left, Object) else None
        if not isinstance(left, Object) or not isinstance(count, int) or not count:
            return Unknown()
        self.store((*place, LENGTH), count - 1)
        return left.members[count - 1]

    def _unary(self, node: Node) -> Value:
        kind, operand = node.operator, node.operands[0]
        if kind == UnaryOperator.DEREFERENCE:
            return self.value_at(self.addresses(node), node)
        if kind == UnaryOperator.ADDRESS:
            if operand.type.kind in kinds.FUNCTION_TYPES:
                return self.value(operand)
            site = self.site(node)
            return joined(each._replace(site=site) for each in self.addresses(operand))
        if kind < UnaryOperator.ADDRESS:  # `++` and `--`, after and then before.
            places = self.addresses(operand)
            old = self.value_at(places, operand)
            new = combined(Binary.ADD, old, 1 if kind % 2 else -1, operand.type)
            self.store_at(places, new)
            return old if kind <= 2 else new
        value = self.value(operand)
        if kind == UnaryOperator.NOT:
            if kernel := kernel_tested(value):
                return Status(kernel)
            return UNKNOWN if (truth := truth_of(value)) is None else int(not truth)
        if not isinstance(value, int):
            return value if kind == UnaryOperator.EXTENSION else UNKNOWN
        results = {UnaryOperator.MINUS: -value, UnaryOperator.COMPLEMENT: ~value}
        return fitted(results.get(kind, value), node.type)

    def _binary(self, node: Node) -> Value:
        kind, (left, right) = node.operator, node.operands
        if kind == Binary.ASSIGN:
            value = self.value(right)
            # Only a cast to a reference can be assigned to.
            target = left.bare if left.kind in kinds.EXPLICIT_CASTS else left
            self.assign(self.addresses(target), value, left.type, right)
            return value
        if kind in _COMPOUND:
            value, places = self.value(right), self.addresses(left)
            value = combined(_COMPOUND[kind], self.value_at(places, left), value, left.type)
            self.store_at(places, value)
            return value
        if kind in (Binary.AND, Binary.OR):
            deciding, count = kind == Binary.OR, len(self.tested)
            if (first := self.truth(left)) is deciding:
                return int(deciding)
            if self.tested[count:] and any(
                self.matters(e) for e in right.descendants() if e.kind == CursorKind.CALL
            ):
                self.probed.update(self.tested[count:])
            skipping = self.fork() if first is None else None
            second = self.truth(right)
            self.merge(skipping)
            is_known = second is deciding or (second is not None and first is not None)
            return int(bool(second)) if is_known else UNKNOWN
        one, other = self.value(left), self.value(right)
        if kind == Binary.COMMA:
            return other
        if kind in _COMPARISONS and isinstance(one, int) != isinstance(other, int):
            self._doubt_guarded(left if isinstance(one, int) else right)
            self.compared += (each for each in (one, other) if isinstance(each, int))
        if kind == Binary.SHIFT_RIGHT and node.type.kind == TypeKind.DEPENDENT:
            self.doubt_operand(right)  # It may be read from a stream.
        return combined(kind, one, other, node.type)

    def _doubt_guarded(self, node: Node) -> None:
        """A constant that is compared with a limit may never get to the launch."""
        bare = node.bare
        if bare.kind == CursorKind.BINARY and bare.operator == Binary.MULTIPLY:
            for each in bare.operands:
                self._doubt_guarded(each)
        elif _is_plain_name(bare):
            for address in self.addresses(bare):
                if isinstance(old := self.peek(address.place), int) and old >= _GUARDED:
                    self.store(address.place, UNKNOWN)

    def _either(self, node: Node, evaluate: Callable[[Node], Value]) -> Value:
        condition, first, second = node.operands
        count = len(self.tested)
        truth = self.truth(condition)
        self.questioned.update(self.tested[count:])
        if truth is not None:
            return evaluate(first if truth else second)
        start = self.fork()
        self.frame.open_branches += 1
        one, after = evaluate(first), self.fork()
        self.resume(start)
        other = evaluate(second)
        self.frame.open_branches -= 1
        self.merge(after)
        return join(one, other)

    def _list(self, node: Node, type_: CType) -> Value:
        items = node.operands
        if node.source.damage.exists and node.source.damage.conditional_cause(
            node.span, inside=True
        ):
            return Unknown()
        is_library = bool(type_.record and type_.record.is_library)
        if type_.name == "std::array" and len(items) == 1 and items[0].kind == node.kind:
            return self._list(items[0], items[0].type)
        fields = [] if type_.name.startswith("std::") else type_.fields
        if not (fields or type_.is_array or is_library):
            return self.value(items[0]) if items else 0
        members: dict[Step, Value] = {}
        at, is_exact = 0, not (type_.record and cx.bases(type_.canonical))
        for item in items:
            if item.kind == CursorKind.IMPLICIT and item.type.kind == TypeKind.VOID:
                if len(item.children) < 2:  # In a template, the field is not yet looked up.
                    self._other(item)
                    is_exact = False
                    continue
                designator, *deeper, item = item.children
                index = designator.constant if designator.kind in kinds.EXPRESSIONS else None
                index = fields.index(designator.target) if designator.target in fields else index
                is_exact = is_exact and isinstance(index, int) and not deeper
                at = index if isinstance(index, int) else at
            field = fields[at] if at < len(fields) else None
            wanted = field.type if field else type_.inner if type_.is_array else item.type
            is_nested = wanted.is_array or (wanted.record and not wanted.record.is_library)
            is_flat = is_nested and item.type.bare != wanted.bare and item.bare.kind not in _WHOLES
            is_exact = is_exact and not is_flat and item.type.kind != TypeKind.DEPENDENT
            if field:
                self.globals.setdefault(field.key, field)
            members[field.key if field else at] = self.initial_value(item, wanted)
            at += 1
        if not fields and not type_.is_array:
            members[LENGTH] = at
        has_defaults = any(each.initializer for each in fields if each.key not in members)
        return Object(members, OUTSIDE if has_defaults else 0) if is_exact else Unknown()

    def _other(self, node: Node) -> Value:
        kind, type_ = node.kind, node.type
        if kind in _NULLS:
            return 0
        if kind == CursorKind.THIS:
            return self.frame.this
        if kind == CursorKind.LAMBDA:
            return node
        if kind == CursorKind.INITIALIZER_LIST:
            return self._list(node, type_)
        if kind == CursorKind.COMPOUND_LITERAL and node.operands:
            value = self.initial_value(node.operands[-1], type_)
            self.state[node] = value
            return Address((node, 0), type_.inner, self.site(node)) if type_.is_array else value
        values = []
        for child in node.children:
            if child.kind in kinds.EXPRESSIONS:
                values.append(self.value(child))
            elif child.kind in kinds.STATEMENTS:
                self.execute(child)
        if kind == CursorKind.THROW:
            self.is_live = False
        if kind == CursorKind.NEW:
            is_plain = not type_.inner.record and b"(" not in node.spellings[:2]
            root = Allocation(node, self.frame.calls, "new" * is_plain)
            is_array = b"[" in node.spellings
            place: Place = (root, 0) if is_array or not type_.inner.record else (root,)
            self.store((root,), values[-1] if values and len(place) == 1 else UNSET)
            return Address(place, type_.inner, self.site(node))
        return UNKNOWN if type_.is_integer else Unknown()


_CHANGING = (CursorKind.CALL, CursorKind.UNARY, CursorKind.BINARY, CursorKind.COMPOUND_ASSIGNMENT)
_WHOLES = (CursorKind.INITIALIZER_LIST, CursorKind.STRING)
_SMALL_TABLE = 400  # Bytes of text.
_GUARDED = 64  # Counters of arguments are smaller, and blocks that are too large are not.


def _is_plain_name(node: Node) -> bool:
    """Returns whether it names an object, and may be evaluated twice."""
    return node.kind in _NAMES and not any(each.kind in _CHANGING for each in node.descendants())


def _is_worth_evaluating(initializer: Node, type_: CType) -> bool:
    """Returns False for a large table of numbers."""
    is_small = initializer.span.end - initializer.span.start < _SMALL_TABLE
    return is_small or is_worth_following(type_) or b'"' in initializer.written


def _keeps_object(cast: Node, inner: Node) -> bool:
    """Returns whether the cast names the same object, and makes no new value."""
    if cast.kind in WRAPPERS:
        is_base = cast.type.record and inner.type.record
        return bool(
            is_base or cast.type.bare == inner.type.bare or cast.kind != CursorKind.IMPLICIT
        )
    return bool(cast.type.record and inner.type.record) or cast.type.bare == inner.type.bare
