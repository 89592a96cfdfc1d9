"""Finds the scope of a name, and adds what other functions do to the variable."""

import builtins
from collections.abc import Callable, Iterable
from functools import partial

from abi_lsp.languages.python import flow
from abi_lsp.languages.python.changes import (
    CHANGING_METHODS,
    Change,
    Operation,
    changed,
    changes_at,
    changes_within,
    may_change,
)
from abi_lsp.languages.python.options import (
    UNKNOWN,
    Lazy,
    Option,
    Options,
    from_another_run,
    is_hopeless,
    one_of,
    only,
    then,
    under,
)
from abi_lsp.languages.python.scopes import (
    COMPREHENSIONS,
    binder_of,
    bindings,
    body_of,
    declarers,
    mentions,
    parameters_of,
    scope_of,
    statement_of,
)
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import Dtype, External, Frame, Package, Str, Table
from abi_lsp.resources import limits
from gpu_abi.hosts.python_values import Memory, Number

_IRREGULAR_BINDERS = ("named_expression", "case_pattern", "keyword_pattern", "splat_pattern")


def variable(node: Node, frame: Frame, other_name: str = "") -> Options:
    """With `other_name`, it returns what that would be in the node's place."""
    name = other_name or node.text
    options = _variable(node, name, frame)
    if any(may_change(each.value) for each in options) and _is_changed_beside(node, name):
        return changed(options, [Change(Operation.ANY)])
    if any(isinstance(each.value, Memory) and each.value.dtype for each in options):
        if bindings(frame.scope, f"{name}.dtype"):
            return then(options, lambda v: only(Memory(v.holder) if isinstance(v, Memory) else v))
    return options


def _is_changed_beside(node: Node, name: str) -> bool:
    """Returns whether its own statement may have changed the container by then."""
    statement = statement_of(node)
    if statement.children and statement.children[-1].kind.endswith(("block", "_clause")):
        return False
    members = (each.parent for each in mentions(statement, name) if each is not node)
    is_any = node.parent.kind != "attribute"
    return any(
        each.kind == "attribute"
        and each.children[-1].text in CHANGING_METHODS
        and not each.parent.contains(node)
        and (is_any or each.start < node.start)
        for each in members
    )


def _variable(node: Node, name: str, frame: Frame) -> Options:
    inner = node
    while (parent := inner.parent) is not frame.scope and parent.kind not in ("block", "module"):
        if parent.kind in COMPREHENSIONS:
            for clause in reversed(parent.children[1:]):
                if clause.kind == "for_in_clause" and (
                    inner is parent.children[0] or clause.end <= node.start
                ):
                    if target := next(mentions(clause.children[0], name), None):
                        return flow.loop_item(clause, target, frame)
        inner = parent
    if frame.scope.kind == "lambda":
        is_own = name in parameters_of(frame.scope)
        return frame.reader.parameter(name, frame) if is_own else _from_outside(name, frame)
    targets, is_parameter = bindings(frame.scope, name), name in parameters_of(frame.scope)
    if not targets:
        first = frame.reader.parameter(name, frame) if is_parameter else _from_outside(name, frame)
        if not any(may_change(each.value) for each in first):
            if not (is_parameter and declarers(frame.scope, name)):
                return first
    if len(targets) > limits.PYTHON_REMOTE_BINDINGS and (frame.receiver or frame.level):
        return UNKNOWN
    if any((binder_of(each) or each).kind in _IRREGULAR_BINDERS for each in targets):
        is_sole = len(targets) == 1 and not is_parameter
        return flow.bound_value(targets[0], frame) if is_sole else UNKNOWN
    if not (targets or is_parameter) or frame.scope in declarers(frame.scope, name):
        return resolved(flow.before(inner, name, frame), lambda: _from_outside(name, frame))
    is_function = frame.scope.kind == "function_definition"
    own = flow.before(inner, name, frame)
    own = resolved(own, lambda: () if is_function or len(own) > 1 else _from_outside(name, frame))
    own = _with_hidden_stores(own, name, frame, node.start)
    return _with_later_changes(node, with_inner_functions(own, name, frame), frame)


def resolved(options: Options, inherited: Callable[[], Options]) -> Options:
    """Puts what the scope began with in the place of `Inherited`."""
    if not any(isinstance(each.value, flow.Inherited) for each in options):
        return options
    return [
        found
        for each in options
        for found in (
            under(each.choices, changed(inherited(), each.value.changes))
            if isinstance(each.value, flow.Inherited)
            else [each]
        )
    ]


def shared(first: Options, users: Iterable[tuple[Frame, str]], asker: Frame | None) -> Options:
    """Returns all that a variable may be which those functions, each by its name, may change.

    The frame that asks stands for all runs of its function, which is right for a cache.
    """
    parts, others = [first], []
    changes: list[Change] = []
    for frame, name in users:
        frame = asker.copy() if asker and asker.scope is frame.scope else frame
        if bindings(frame.scope, name):
            left = flow.at_exits(frame, name)
            stored = [each for each in left if not isinstance(each.value, flow.Inherited)]
            if is_hopeless(stored):
                return [Option(each.value) for each in stored if is_hopeless([each])][:1]
            parts.append(stored if frame.is_copy or frame.receiver else from_another_run(stored))
            kept = (each.value for each in left if isinstance(each.value, flow.Inherited))
            changes += (_at_any_time(c, frame) for each in kept for c in each.changes)
        else:
            others.append((frame, name))
    options = one_of(parts)
    if any(may_change(each.value) for each in options):
        for frame, name in others:
            found = changes_within(body_of(frame.scope), name, frame)
            changes += (_at_any_time(change, frame) for change in found)
        # What is stored in it comes before what is done to that.
        return changed(options, sorted(changes, key=lambda change: len(change.path)))
    return options


def _at_any_time(change: Change, frame: Frame) -> Change:
    def unrelated(each: Lazy) -> Lazy:
        return Lazy(lambda: from_another_run(each.get()), each.node, each.is_own)

    is_this_run = frame.is_copy or frame.receiver
    given = change.given if is_this_run else tuple(map(unrelated, change.given))
    return change._replace(given=given, is_sure=False)


def with_inner_functions(
    options: Options, name: str, frame: Frame, asker: Frame | None = None
) -> Options:
    """Adds what the functions within the frame's scope may do to its variable."""
    scope = frame.scope
    users = [each for each in declarers(scope, name) if each is not scope]
    if any(may_change(each.value) for each in options):
        inner = dict.fromkeys(map(scope_of, mentions(body_of(scope), name)))
        users += (
            each
            for each in inner
            if each is not scope and not bindings(each, name) and name not in parameters_of(each)
        )
    frames = (frame.reader.frame_of(each, frame.level) for each in dict.fromkeys(users))
    return shared(options, ((each, name) for each in frames), asker) if users else options


def settled(name: str, frame: Frame, asker: Frame | None = None) -> Options | None:
    """Returns a variable as others see it once its scope has run, or None if it has no such."""
    scope = frame.scope
    if name in parameters_of(scope) and (scope.kind == "lambda" or not bindings(scope, name)):
        return frame.reader.parameter(name, frame)
    declaring = declarers(scope, name)
    if scope.kind == "lambda" or scope in declaring or not (declaring or bindings(scope, name)):
        return _starred(name, frame) if scope.kind == "module" else None
    own = frame.once(("own", name), lambda: resolved(flow.at_exits(frame, name), tuple))
    own = _with_hidden_stores(own, name, frame, scope.end)
    if not declaring and not any(may_change(each.value) for each in own):
        return own
    is_cache = declaring or any(each.value == Table() for each in own)
    is_user = asker and asker.scope.kind == "function_definition" and not asker.is_copy
    asker = asker if is_cache and is_user else None
    return (asker or frame).once(
        ("settled", scope, name), lambda: with_inner_functions(own, name, frame, asker)
    )


def _from_outside(name: str, frame: Frame) -> Options:
    while frame.base:
        frame = frame.base
    return frame.once(("outside", name), partial(_outer_variable, name, frame))


def _outer_variable(name: str, frame: Frame) -> Options:
    inner = frame
    if frame.scope.kind == "module" and (found := _starred(name, frame)) is not None:
        return found
    while outer := inner.outer:
        if (
            outer.scope.kind != "class_definition"
            and (found := settled(name, outer, frame)) is not None
        ):
            # It may run before the last of several assignments.
            places = {body_of(outer.scope).child_at(t.start) for t in bindings(outer.scope, name)}
            is_rebound = len(places) + (name in parameters_of(outer.scope)) > 1
            if is_rebound and any(place and place.start > inner.scope.start for place in places):
                if not all(isinstance(each.value, External | Package) for each in found):
                    return one_of([found, UNKNOWN])
            return found
        inner = outer
    if name == "__file__":
        return only(Str.of(frame.reader.files.real_path(frame.scope.file)))
    return only(External(name)) if hasattr(builtins, name) else UNKNOWN


def _with_hidden_stores(options: Options, name: str, frame: Frame, end: int) -> Options:
    """A module's settings may be overridden by a later `import *`, or through `globals()`."""
    root = frame.scope
    if root.kind != "module" or not any(isinstance(o.value, Number | Dtype) for o in options):
        return options
    start = max((each.start for each in bindings(root, name) if each.start < end), default=0)
    is_open = any(start < star.start < end for star in _stars(root)) or any(
        root.file.text.startswith((b"globals()[", b"globals().update"), at)
        for at in root.offsets_of("globals")
    )
    return one_of([options, UNKNOWN]) if is_open else options


def _stars(root: Node) -> list[Node]:
    memo = root.file.memo
    if "stars" not in memo:
        leaves = (root.leaf_at(at + len("import ")) for at in root.unnoted_offsets_of("import *"))
        memo["stars"] = [leaf for leaf in leaves if leaf.kind == "wildcard_import"]
    stars: list[Node] = memo["stars"]
    return stars


def _starred(name: str, frame: Frame) -> Options | None:
    """Returns what an `import *` brings under that name."""
    for star in reversed(_stars(frame.scope)):

        def member(module: object, star: Node = star) -> Options:
            if isinstance(module, Package) and (file := frame.reader.files.module(module.path)):
                return settled(name, frame.reader.frame_of(file.root, 0)) or ()
            if isinstance(module, External) and frame.reader.is_modelled(f"{module.name}.{name}"):
                return frame.reader.attribute(module, name, star, frame)
            return ()

        if found := frame.once((star, name), lambda s=star: then(frame.reader.imported(s), member)):  # type: ignore[misc]
            return found
    return None


def _with_later_changes(node: Node, options: Options, frame: Frame) -> Options:
    """A container that gets another name also changes with what is later done to this one."""
    if node.parent.kind not in ("assignment", "pair", "tuple", "list"):
        return options
    if not any(may_change(each.value) for each in options):
        return options
    body, end = body_of(frame.scope), statement_of(node).end
    changes: list[Change] = []
    for each in mentions(body, node.text):
        if each.start >= end and scope_of(each) is frame.scope:
            if each.parent.kind == "augmented_assignment" and binder_of(each):
                changes.append(Change(Operation.ANY))
            elif not binder_of(each):
                changes += changes_at(each, frame)
    return changed(options, [change._replace(is_sure=False) for change in changes])
