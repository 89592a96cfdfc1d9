"""The interpreter's memory: what one path has stored, over what the whole program may have."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from abi_lsp.languages.c_family.hosts.nodes import CType, Entity, Node
from abi_lsp.languages.c_family.hosts.summary import Summary
from abi_lsp.languages.c_family.hosts.values import (
    OUTSIDE,
    UNKNOWN,
    UNSET,
    Address,
    Allocation,
    Choice,
    Frame,
    Object,
    Place,
    Reference,
    Step,
    Unknown,
    Value,
    join,
    joined,
    member,
    options,
    widened,
    with_member,
)
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import TypeKind
from abi_lsp.resources import limits
from abi_lsp.resources.interruption import stop_if_requested

State = dict[object, Value]  # By the roots of places.
_HANDLES = frozenset(
    """
    _cl_kernel _cl_program CUfunc_st CUkern_st CUmod_st CUlib_st ihipModuleSymbol_t ihipModule_t
    _nvrtcProgram _hiprtcProgram
    """.split()  # noqa: SIM905
)
_FOLLOWED_CLASSES = ("std::basic_string", "cl::Kernel", "cl::Program", "cl::make_kernel")


class OutOfSteps(Exception):
    pass


class Memory:
    def __init__(self) -> None:
        self.state: State = {}
        self.is_live = True  # Whether any path gets here.
        self.is_quiet = False  # A loop is run once ahead, and that has no effects on the results.
        self.frame = Frame(None)
        self.summary = Summary()
        self.locals: list[object] = []  # The roots that end with the open blocks.
        self.has_summary = True  # Otherwise not all that writes to a field or a global is run.
        self.steps = 0
        self.follows_numbers = False  # A wrapper in the settings may return a kernel as a number.
        self.punned: set[Place] = set()  # They are written as another type than their own.
        self._unknowns: dict[Place, Unknown] = {}

    def spend(self, steps: int) -> None:
        self.steps += steps
        stop_if_requested()
        if self.steps > limits.HOST_STEPS:
            raise OutOfSteps

    def peek(self, place: Place) -> Value:
        """Returns what this path knows to be there."""
        value = self.state.get(place[0])
        if value is None:
            value = self.initial(place[0])
        for step in place[1:]:
            value = member(value, step)
        return value

    def initial(self, root: object) -> Value:
        """Returns what is there before this path stores anything."""
        return UNSET if isinstance(root, (Entity, Node, tuple)) and not _is_kept(root) else OUTSIDE

    def load(self, place: Place, type_: CType | None) -> Value:
        value = self.peek(place)
        if value is OUTSIDE or (isinstance(value, Choice) and OUTSIDE in value.options):
            is_followed = not type_ or is_worth_following(type_) or self.follows_numbers
            found = self.summary.read(place) if is_followed and self.has_summary else UNSET
            if found is UNSET or isinstance(found, Unknown):
                if type_ and type_.is_integer:
                    return UNKNOWN
                is_referred = isinstance(place[0], Unknown) and len(place) == 1
                parameter = place[0].parameter if is_referred else None
                found = self._unknowns.setdefault(place, Unknown(parameter))
            return joined(found if each is OUTSIDE else each for each in options(value))
        return value

    def load_elements(self, place: Place) -> Object:
        """Returns the array or the container."""
        value = self.peek(place)
        whole = value if isinstance(value, Object) else Object({}, member(value, 0))
        if not any(OUTSIDE in options(each) for each in (whole.rest, *whole.members.values())):
            return whole
        outside = self.summary.elements(place)

        def resolved(own: Value, step: Step) -> Value:
            other = outside.rest if step is None else member(outside, step)
            return joined(other if each is OUTSIDE else each for each in options(own))

        steps = dict.fromkeys((*outside.members, *whole.members))
        members = {step: resolved(member(whole, step), step) for step in steps}
        return Object(members, resolved(whole.rest, None))

    def store(self, place: Place, value: Value, *, is_sure: bool = True) -> None:
        root = place[0]
        if not self.is_live:
            return
        self.summary.add(place, value)
        if root is UNKNOWN:
            return
        if len(place) > 1 or not is_sure:
            whole = self.peek((root,))
            self.steps += len(whole.members) >> 6 if isinstance(whole, Object) else 0
            self.state[root] = with_member(whole, place[1:], value, is_sure=is_sure)
        else:
            self.state[root] = value

    def store_at(self, addresses: Sequence[Address], value: Value) -> None:
        for address in addresses:
            self.store(address.place, value, is_sure=len(addresses) == 1)

    def forget(self, place: Place, value: Value | None = None, depth: int = 2) -> None:
        """Takes it that other code may write there, and to what that points to."""
        for pointer in addresses_in(self.peek(place)) if depth else ():
            if not (pointer.type and pointer.type.is_const):
                self.forget(whole_of(pointer), value, depth - 1)
        self.store(place, Unknown() if value is None else value)

    def end_locals(self, count: int) -> None:
        """Keeps only that many."""
        for root in self.locals[count:]:
            self.state.pop(root, None)
        del self.locals[count:]

    def fork(self) -> State | None:
        self.steps += len(self.state) >> 5
        return dict(self.state) if self.is_live else None

    def resume(self, state: State | None) -> None:
        self.state, self.is_live = {} if state is None else state, state is not None

    def merge(self, other: State | None, *, is_loop: bool = False) -> None:
        """Lets the paths that have the other state get here too."""
        if other is None:
            return
        if not self.is_live:
            self.resume(dict(other))
            return
        state = self.state
        self.spend(len(state) >> 3)
        changed = [root for root, value in other.items() if state.get(root) is not value]
        for root in (*changed, *[root for root in state if root not in other]):
            theirs = other[root] if root in other else self.initial(root)
            ours = state[root] if root in state else self.initial(root)
            state[root] = widened(theirs, ours) if is_loop else join(theirs, ours)


def is_worth_following(type_: CType) -> bool:
    """Returns whether it may be or lead to a kernel, a program, a string or an argument."""
    if type_.record:
        is_container = type_.name.startswith("std::") and type_.name not in _FOLLOWED_CLASSES
        inner = (type_.argument(index) for index in (0, 1)) if is_container else ()
        return type_.name.startswith(_FOLLOWED_CLASSES) or any(map(is_worth_following, inner))
    if not type_.is_array and type_.kind not in kinds.POINTER_TYPES:
        return False
    inner_type = type_.inner
    is_plain = inner_type.kind == TypeKind.VOID or inner_type.kind in kinds.FUNCTION_TYPES
    is_text = inner_type.kind in kinds.CHARACTER_TYPES
    return is_plain or is_text or inner_type.name in _HANDLES or is_worth_following(inner_type)


def is_handle(type_: CType) -> bool:
    """Returns whether it is a kernel or a program, or points or refers to one."""
    while type_.kind in kinds.POINTER_TYPES:
        type_ = type_.inner
    return type_.name in _HANDLES or type_.name.startswith(_FOLLOWED_CLASSES[1:])


def leaves(value: Value) -> Iterator[Value]:
    if isinstance(value, Object):
        for each in (*value.members.values(), value.rest):
            yield from leaves(each)
    elif isinstance(value, Reference):
        yield from value.addresses
    else:
        yield from options(value)


def addresses_in(value: Value) -> list[Address]:
    return [each for each in leaves(value) if isinstance(each, Address)]


def whole_of(address: Address) -> Place:
    """Returns the array for one of its elements."""
    place = address.place
    is_element = len(place) > 1 and not isinstance(place[-1], (str, bytes))
    return (place[0], *place[1:-1]) if is_element else place


def _is_kept(root: object) -> bool:
    return isinstance(root, (str, Allocation))
