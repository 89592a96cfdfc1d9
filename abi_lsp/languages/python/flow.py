"""Follows a variable back through the statements of one scope."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from abi_lsp.languages.python.changes import (
    Change,
    changed,
    changes_at,
    changes_within,
    may_change,
)
from abi_lsp.languages.python.conditions import arms_with_ways
from abi_lsp.languages.python.containers import any_item, items_of, unpacked
from abi_lsp.languages.python.options import (
    UNKNOWN,
    Option,
    Options,
    is_hopeless,
    one_of,
    only,
    then,
    under,
)
from abi_lsp.languages.python.scopes import (
    LOOPS,
    binder_of,
    bindings,
    body_of,
    exit_of,
    mentions,
    parameters_of,
    scope_of,
    statement_of,
)
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import (
    Class,
    External,
    Frame,
    Function,
    Items,
    Made,
    Package,
    Str,
)
from abi_lsp.resources import limits
from gpu_abi.hosts.python_values import Number, Scalar

_UNCONDITIONAL = ("attribute", "subscript", "call", "assignment", "delete_statement")
_COMPOUND = frozenset(
    (*LOOPS, "if_statement", "try_statement", "with_statement", "match_statement")
)


@dataclass(frozen=True, slots=True)
class Inherited:
    """What a member or an outer variable was when the scope began, and how it has changed since."""

    changes: tuple[Change, ...] = ()


def before(statement: Node, name: str, frame: Frame) -> Options:
    while frame.loop and frame.base and (frame.loop is statement or not _holds(frame, statement)):
        frame = frame.base
    return _within(statement.parent, statement.start, name, frame)


def at_end(block: Node, name: str, frame: Frame) -> Options:
    return _within(block, block.end + 1, name, frame)


def at_exits(frame: Frame, name: str) -> Options:
    """Returns what it is when the scope has run."""
    body = body_of(frame.scope)
    first = next(iter(bindings(frame.scope, name)), body).start
    offsets = body.offsets_of("return") if frame.scope.kind == "function_definition" else []
    leaves = (body.leaf_at(at) for at in offsets if at > first)
    exits = [n for n in leaves if n.kind == "return_statement" and scope_of(n) is frame.scope]
    parts = [before(each, name, frame) for each in exits]
    parts += [] if exit_of(body) else [at_end(body, name, frame)]
    return one_of(part for index, part in enumerate(parts) if part not in parts[:index])


def loop_item(loop: Node, target: Node, frame: Frame) -> Options:
    """Returns a target of a `for` statement or clause: in the frame's round, or else in any."""
    each: Frame | None = frame
    while each and each.loop:
        if each.loop is loop and each.item:
            return unpacked(loop.children[0], target, each.item.get())
        each = each.base
    while frame.base and frame.loop and loop.contains(frame.loop):
        frame = frame.base
    # Every round does run, unless one may end the loop.
    is_doubt = bool(loop.offsets_of("break") or loop.offsets_of("return"))
    iterable = partial(frame.evaluate, loop.children[1])
    items = frame.once(
        ("items", loop),
        lambda: then(iterable(), lambda v: any_item(items_of(v), is_doubt=is_doubt)),
    )
    return unpacked(loop.children[0], target, items)


def _holds(frame: Frame, statement: Node) -> bool:
    return bool(frame.loop and frame.loop.kind in LOOPS and frame.loop.contains(statement))


def _within(block: Node, offset: int, name: str, frame: Frame) -> Options:
    """Returns the value after the block's statements that start before the offset."""
    frame.reader.spend()
    targets = bindings(frame.scope, name)
    target = next((t for t in reversed(targets) if block.start <= t.start < offset), None)
    if binding := target and block.child_at(target.start):
        start, options = binding.end, _after(binding, name, frame)
    else:
        start, options = (
            block.start,
            frame.once((block, name), partial(_entering, block, name, frame)),
        )
    if any(may_change(each.value) or isinstance(each.value, Inherited) for each in options):
        offsets = [
            at for at in body_of(frame.scope).unnoted_offsets_of(name) if start <= at < offset
        ]
        for statement in dict.fromkeys(filter(None, map(block.child_at, offsets))):
            if statement.end <= offset:
                options = _after(statement, name, frame)  # In this order, no recursion is deep.
    return options


def _after(statement: Node, name: str, frame: Frame) -> Options:
    return frame.once((statement, name), partial(_effect, statement, name, frame))


def _effect(statement: Node, name: str, frame: Frame) -> Options:
    if statement.kind == "ERROR" or (
        statement.raw.has_error and statement.kind not in _DEFINITIONS
    ):
        return UNKNOWN
    targets = [each for each in bindings(frame.scope, name) if statement.contains(each)]
    if statement.kind in _COMPOUND and (targets or _changes(statement, name, frame)):
        return _after_compound(statement, name, frame, bool(targets))
    if targets:
        return bound_value(targets[-1], frame)
    return _with_changes(before(statement, name, frame), _changes(statement, name, frame))


_DEFINITIONS = ("function_definition", "class_definition", "decorated_definition")


def _changes(statement: Node, name: str, frame: Frame) -> list[Change]:
    """What a function that is defined here may do to it is added where the variable is read."""
    if statement.kind in _DEFINITIONS:
        return []
    nodes = (each for each in mentions(statement, name) if scope_of(each) is frame.scope)
    return [change for node in nodes for change in _changes_in_place(node, frame)]


def _changes_in_place(node: Node, frame: Frame) -> Iterator[Change]:
    around = takewhile(lambda each: each.kind not in ("block", "module"), node.ancestors())
    is_once = all(each.kind in _UNCONDITIONAL for each in around)
    for change in () if binder_of(node) else changes_at(node, frame):
        yield change._replace(is_sure=change.is_sure and is_once)


def _with_changes(options: Options, changes: Sequence[Change]) -> Options:
    return [
        each._replace(value=Inherited((*each.value.changes, *changes)))
        if isinstance(each.value, Inherited)
        else each
        for each in (changed(options, changes) if changes else options)
    ]


def bound_value(target: Node, frame: Frame) -> Options:
    binder = binder_of(target) or target
    match binder.kind:
        case "assignment" if not binder.get("right"):
            return before(statement_of(binder), target.text, frame)
        case "assignment":
            value = unpacked(binder.children[0], target, frame.evaluate(binder.children[-1]))
            return _with_twins(value, binder, frame)
        case "augmented_assignment" | "named_expression":
            return frame.evaluate(binder)
        case "function_definition":
            return only(Function(binder, frame))
        case "class_definition":
            return only(Class(binder, frame))
        case "import_statement" | "import_from_statement" | "aliased_import":
            return frame.reader.imported(target)
        case "as_pattern_target" if binder.parent.parent.kind == "with_item":
            entered = frame.evaluate(binder.parent.children[0])
            return then(entered, lambda v: only(v) if isinstance(v, Made | Str) else UNKNOWN)
    return () if binder.kind == "delete_statement" else UNKNOWN


def _with_twins(value: Options, assignment: Node, frame: Frame) -> Options:
    """In `a = b = []`, what is done to either is done to both."""
    link = statement_of(assignment)
    while link.kind == "assignment" and any(may_change(each.value) for each in value):
        if link is not assignment and link.children[0].kind in ("identifier", "attribute"):
            value = changed(
                value, changes_within(body_of(frame.scope), link.children[0].text, frame)
            )
        link = link.children[-1]
    return value


def _entering(block: Node, name: str, frame: Frame) -> Options:
    owner = block.parent
    if block.kind == "module" or owner is frame.scope:
        is_parameter = name in parameters_of(frame.scope)
        return frame.reader.parameter(name, frame) if is_parameter else only(Inherited())
    statement = statement_of(block.parent if owner.kind != "case_clause" else owner.parent)
    header = (t for t in bindings(frame.scope, name) if owner.start <= t.start < block.start)
    if target := next(header, None):
        is_loop = owner.kind == "for_statement"
        return loop_item(owner, target, frame) if is_loop else bound_value(target, frame)
    if owner.kind in LOOPS:
        return _at_loop_start(owner, name, frame)
    if statement.kind in LOOPS:
        return _at_loop_start(statement, name, frame)
    if statement.kind == "try_statement" and owner is not statement:
        tried = at_end(statement.children[0], name, frame)
        if owner.kind == "else_clause":
            return tried
        if owner.kind == "finally_clause":
            return _after_try(statement, name, frame)
        start = before(statement, name, frame)
        return start if start == tried else one_of([start, tried])
    return before(statement, name, frame)


def _after_compound(statement: Node, name: str, frame: Frame, is_bound: bool) -> Options:
    last = statement.children[-1]
    if statement.kind == "with_statement" or last.kind == "finally_clause":
        return at_end(body_of(last) if last.kind != "block" else last, name, frame)
    if statement.kind == "try_statement":
        return _after_try(statement, name, frame)
    if statement.kind in LOOPS:
        return _after_loop(statement, name, frame)
    if statement.kind == "match_statement":
        blocks = [case.children[-1] for case in last.children]
        ends = [at_end(block, name, frame) for block in blocks if not exit_of(block)]
        is_total = any(case.children[0].data == b"_" for case in last.children)
        return one_of([*ends, () if is_total else before(statement, name, frame)])
    found: list[Option] = []
    for block, ways in arms_with_ways(statement, frame):
        if not (block and exit_of(block)):
            left = at_end(block, name, frame) if block else before(statement, name, frame)
            found += (each for way in ways for each in under(way, left))
            # Only at the launch itself may a later condition still rule the unknown arm out.
            if (frame.receiver or frame.level or frame.depth > 1) and is_hopeless(found):
                return UNKNOWN
    return found


def _after_try(statement: Node, name: str, frame: Frame) -> Options:
    clauses = statement.children[1:]
    last = next((c.children[-1] for c in clauses if c.kind == "else_clause"), statement.children[0])
    usual = () if exit_of(last) else at_end(last, name, frame)
    if usual and all(isinstance(each.value, External | Package | Function) for each in usual):
        return usual  # Where an import fails, nothing is launched.
    handlers = (each.children[-1] for each in clauses if each.kind.startswith("except"))
    return one_of(
        [usual, *(at_end(block, name, frame) for block in handlers if not exit_of(block))]
    )


def _after_loop(loop: Node, name: str, frame: Frame) -> Options:
    body = loop["body"]
    is_plain = not (
        body.offsets_of("break") or body.offsets_of("continue") or loop.children[-1] is not body
    )
    if loop.kind != "for_statement" or not is_plain:
        found = _at_loop_start(loop, name, frame)
        is_elsewhere = any(
            loop.contains(t) and not body.contains(t) for t in bindings(frame.scope, name)
        )
        return one_of([found, UNKNOWN]) if is_elsewhere else found

    def unrolled(iterable: object) -> Options:
        items, previous = items_of(iterable), None
        if items.rest or len(items.items) > limits.PYTHON_ROUNDS:
            is_target = any(loop.children[0].contains(t) for t in bindings(frame.scope, name))
            return UNKNOWN if is_target else _at_loop_start(loop, name, frame)
        options = before(loop, name, frame)
        for index, item in enumerate(items.items):
            key = loop, item, previous
            previous = frame.memo.get(key) or frame.round(loop, index, item=item, previous=previous)
            frame.memo[key] = previous
            options = at_end(body, name, previous)
        return options

    return then(frame.evaluate(loop.children[1]), unrolled)


def _at_loop_start(loop: Node, name: str, frame: Frame) -> Options:
    """Returns the value at the start of the frame's round, or else of any round."""
    body, each = loop["body"], frame
    while each.loop is loop and each.base:
        if each.item:
            return at_end(body, name, each.previous) if each.previous else before(loop, name, each)
        if each.assumed and each.assumed[0] == name:
            return each.assumed[1]
        each = each.base
    first = before(loop, name, frame)
    is_bound = any(body.contains(target) for target in bindings(frame.scope, name))
    is_followed = any(may_change(o.value) or isinstance(o.value, Inherited) for o in first)
    changes = _changes(body, name, frame) if is_followed else []
    first = _with_changes(first, [change._replace(is_sure=False) for change in changes])
    if not is_bound:
        return first
    # One more round shows whether later ones bring anything new.
    known = [option._replace(value=_widened(option.value)) for option in first]
    for attempt in range(2):
        later = frame.round(loop, f"later{attempt}", assumed=(name, known))
        ends = [before(n, name, later) for n in _jumps(body)] + [at_end(body, name, later)]
        values = {option.value for option in known}
        new = [Option(_widened(o.value), origin=o.origin) for end in ends for o in end]
        if not (new := [option for option in new if option.value not in values]):
            return known
        known = list(one_of([known, *([option] for option in new)]))
        if any(isinstance(option.value, Str | Items) for option in new):
            break
    return one_of([known, UNKNOWN])


def _jumps(body: Node) -> list[Node]:
    leaves = (body.leaf_at(at) for word in ("break", "continue") for at in body.offsets_of(word))
    return [leaf for leaf in leaves if leaf.kind in ("break_statement", "continue_statement")]


def _widened(value: object) -> object:
    return replace(value, value=None) if isinstance(value, Number | Scalar) else value
