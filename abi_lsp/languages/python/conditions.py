"""Decides conditions where it can, and tells under which choices a statement is reached."""

from collections.abc import Iterator
from operator import ge, gt, le, lt
from typing import Any, NamedTuple

from abi_lsp.languages.python.dtype_names import dtype_named
from abi_lsp.languages.python.options import (
    ALWAYS,
    DOUBTFUL,
    UNKNOWN,
    Choices,
    Options,
    Unknown,
    merged,
    sole,
    together,
)
from abi_lsp.languages.python.scopes import (
    COMPREHENSIONS,
    LOOPS,
    SCOPES,
    arms_of,
    bindings,
    exit_of,
)
from abi_lsp.languages.python.syntax import Node, without_parentheses
from abi_lsp.languages.python.values import (
    Class,
    Dtype,
    External,
    Frame,
    Function,
    Items,
    Kernel,
    Made,
    Program,
    Str,
    Table,
    boolean,
)
from abi_lsp.resources import limits
from abi_lsp.source.texts import pattern_of
from gpu_abi.hosts.python_values import Number, Scalar
from gpu_abi.model.types import Record

Ways = list[Choices]  # Any one of them will do.
_ORDERS = {"<": lt, "<=": le, ">": gt, ">=": ge}
_NEGATIVES = {"!=": "==", "is not": "is", "not in": "in"}
_BUILT_IN_TYPES = {External(name) for name in ("int", "float", "str", "bool", "tuple", "list")}


class Guard(NamedTuple):
    ways: Ways
    has_other_arm: bool  # Other work is done where it does not hold, so it may be a dispatch.
    test: bytes = b""  # As it is written.


def ways_of(test: Node, frame: Frame, wanted: bool) -> Ways:
    """Returns the choices under which the test has that outcome."""
    test = without_parentheses(test)
    if test.kind == "not_operator":
        return ways_of(test.children[0], frame, not wanted)
    if test.kind == "boolean_operator":
        left, right = test.children[0], test.children[-1]
        decisive = test.token("operator") == "or"
        further = ways_of(left, frame, not decisive)
        further = further and both(further, ways_of(right, frame, wanted))
        return further + ways_of(left, frame, wanted) if wanted == decisive else further
    found = []
    for value, choices, origin in frame.evaluate(test):
        truth = truth_of(value)
        given = answer(test, frame, wanted) if truth is None else ALWAYS
        is_stated = value == Number(float) and origin and origin.parent.kind == "parameters"
        if is_stated and test.parent.token("operator") == "or":
            # A caller may give any float, so surely one that is not zero.
            question = frame.question(("is not zero", origin), is_doubt=False)
            frame.reader.open_questions.add(question)
            given = frozenset({(question, wanted)}) | (ALWAYS if wanted else given)
        answered = merged(choices, given)
        if truth in (None, wanted) and answered is not None:
            found.append(answered)
    return found


def answer(test: Node, frame: Frame, outcome: bool) -> Choices:
    """Returns the doubt that an undecided test has that outcome. Repeated tests share one."""
    about: object = test
    if b"(" not in test.data and not frame.loop:
        words = "".join(c if c.isalnum() or c == "_" else " " for c in test.text).split()
        targets = [target for word in words for target in bindings(frame.scope, word)]
        loops = [each for each in test.ancestors() if each.kind in LOOPS]
        # They ask the same if the same assignments have run before them.
        if not any(t.start > test.start and loop.contains(t) for t in targets for loop in loops):
            about = test.data
            if test.kind == "comparison_operator" and len(test.children) == 2:
                sign = _sign_of(test)
                about = _NEGATIVES.get(sign, sign), *(each.data for each in test.children)
                outcome ^= sign in _NEGATIVES
            about = about, sum(target.start < test.start for target in targets)
    return frozenset({(frame.question(about), outcome)})


def both(first: Ways, second: Ways) -> Ways:
    ways = list({m: 0 for a in first for b in second if (m := merged(a, b)) is not None})
    if len(ways) > limits.PYTHON_OPTIONS:
        return [frozenset.intersection(*ways) | DOUBTFUL]
    return ways


def arms_with_ways(statement: Node, frame: Frame) -> Iterator[tuple[Node | None, Ways]]:
    """Yields the arms of an `if` that may run, and None if all of them may be skipped."""
    left = [ALWAYS]
    for test, block in arms_of(statement):
        if ways := both(left, ways_of(test, frame, True)) if test else left:
            yield block, ways
        if not (left := both(left, ways_of(test, frame, False)) if test else []):
            return
    yield None, left


def guards_of(node: Node, frame: Frame, with_exits: bool = True) -> Iterator[Guard]:
    """Yields the conditions around it in its function, and those of the earlier exits."""
    while (parent := node.parent) is not node and node.kind not in SCOPES:
        if parent.kind == "if_statement" and node is not parent.children[0]:
            arms = arms_with_ways(parent, frame)
            ways = next((ways for block, ways in arms if block and node.contains(block)), [])
            yield Guard(
                ways,
                len(parent.children) > 2 or bool(exit_of(parent.children[1])),
                _tests_of(parent),
            )
        elif parent.kind == "conditional_expression" and node is not parent.children[1]:
            yield Guard(
                ways_of(parent.children[1], frame, node is parent.children[0]),
                True,
                parent.children[1].data,
            )
        elif parent.kind == "boolean_operator" and node is not parent.children[0]:
            test = parent.children[0]
            yield Guard(ways_of(test, frame, parent.token("operator") == "and"), False, test.data)
        elif parent.kind == "while_statement" or parent.kind in COMPREHENSIONS:
            # Their conditions are asked anew in each round, so they are never decided.
            is_loop = parent.kind == "while_statement"
            tests = [c for c in parent.children if c.kind == "if_clause"]
            for test in parent.children[:1] if is_loop else tests:
                if test is not node and test.kind != "true":
                    yield Guard([DOUBTFUL], False, test.data)
        elif parent.kind in ("case_clause", "except_clause", "try_statement"):
            is_dispatch = parent.kind != "try_statement"
            subject = parent.parent.parent.children[0].data * (parent.kind == "case_clause")
            yield Guard([DOUBTFUL if is_dispatch else ALWAYS], is_dispatch, subject)
        elif with_exits and parent.kind in ("block", "module"):
            for earlier in parent.children[: parent.children.index(node)]:
                yield from _exit_guards(earlier, frame)
        node = parent


def truth_of(value: object) -> bool | None:
    match value:
        case None:
            return False
        case Number(value=number) | Scalar(value=number):
            return None if number is None else bool(number)
        case Str(text=text):
            return None if text.has_holes else bool(text.data)
        case Items():
            return True if value.items else None if value.rest else False
        case Table(entries=entries):
            return any(each.is_sure for each in entries) or (None if entries else False)
    return True if isinstance(value, Kernel | Program | Function | Class | Made) else None


def comparison(node: Node, frame: Frame) -> Options:
    if len(node.children) != 2:
        return boolean(None)
    sign = _sign_of(node)

    def outcome(*sides: object) -> Options:
        truth = _compared(_NEGATIVES.get(sign, sign), *sides)
        if truth is not None:
            return boolean(truth ^ (sign in _NEGATIVES))
        # Arrays compare element by element.
        is_bool = sign[0].isalpha() or all(isinstance(v, Number | Str | Dtype) for v in sides)
        return boolean(None) if is_bool else UNKNOWN

    return together(map(frame.evaluate, node.children), outcome)


def are_equal(left: Any, right: Any) -> bool | None:
    """Returns None if that is not known."""
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return None
    if left is None or right is None:
        return None if isinstance(left or right, External) else left is right
    match left, right:
        case (Number() | Scalar(), Number() | Scalar()):
            return None if None in (left.value, right.value) else bool(left.value == right.value)
        case (Str(), Str()):
            for one, other in ((left.text, right.text), (right.text, left.text)):
                if one.has_holes and not other.has_holes:
                    return None if pattern_of(one.data, "(?s:.*)").fullmatch(other.shown) else False
            return left.text.data == right.text.data or (None if left.text.has_holes else False)
        case (Str(), Number() | Items()) | (Number() | Items(), Str()):
            return False
        case (Dtype(type=ours), Dtype(type=theirs)) if ours and theirs:
            return ours == theirs or (None if isinstance(ours, Record) else False)
        case (Dtype(), Str()) | (Str(), Dtype()):
            name, dtype = (left, right) if isinstance(left, Str) else (right, left)
            # A class never equals a string, although its dtype does.
            return None if dtype.is_class else are_equal(dtype, Dtype(dtype_named(name.text.shown)))
        case (Items(rest=None), Items(rest=None)):
            if len(left.items) != len(right.items):
                return False
            pairs = zip(left.items, right.items, strict=True)
            outcomes = {are_equal(sole(a.get()), sole(b.get())) for a, b in pairs}
            return False if False in outcomes else None if None in outcomes else True
        case (External(), External()):
            return left == right or (False if {left, right} <= _BUILT_IN_TYPES else None)
    return None


def _compared(sign: str, left: Any, right: Any) -> bool | None:
    if sign in _ORDERS:
        are_known = all(isinstance(v, Number) and v.value is not None for v in (left, right))
        return bool(_ORDERS[sign](left.value, right.value)) if are_known else None
    if sign == "is" and isinstance(left, Dtype) and isinstance(right, Dtype):
        if left.type and right.type and left.is_class != right.is_class:
            return None  # They may be equal, but not the same.
    if sign != "in":
        return are_equal(left, right)
    if isinstance(right, Str):
        if not isinstance(left, Str) or left.text.has_holes or right.text.has_holes:
            return None
        return left.text.data in right.text.data
    if isinstance(right, Table):
        if not all(each.is_sure for each in right.entries):
            return None
        right = Items(tuple(each.key for each in right.entries))
    if not isinstance(right, Items) or isinstance(left, Unknown):
        return None
    outcomes = {are_equal(left, sole(each.get())) for each in right.items}
    return True if True in outcomes else None if None in outcomes or right.rest else False


def _exit_guards(statement: Node, frame: Frame) -> Iterator[Guard]:
    if statement.kind == "assert_statement":
        test = statement.children[0]
        yield Guard(ways_of(test, frame, True), False, test.data)
    elif statement.kind == "if_statement":
        exits = {block: exit_of(block) for _, block in arms_of(statement)}
        if any(exits.values()):
            arms = arms_with_ways(statement, frame)
            ways = [way for block, ways in arms if not (block and exits[block]) for way in ways]
            leaving = (b for b, kind in exits.items() if kind not in ("", "raise_statement"))
            yield Guard(ways, any(b"(" in block.data for block in leaving), _tests_of(statement))


def _tests_of(statement: Node) -> bytes:
    return b" ".join(test.data for test, _ in arms_of(statement) if test)


def _sign_of(comparison: Node) -> str:
    return " ".join(comparison.token("operators").split())
