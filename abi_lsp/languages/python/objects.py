"""The members of the project's classes and of their instances."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from abi_lsp.languages.python import flow
from abi_lsp.languages.python.changes import changes_at, changes_within, may_change
from abi_lsp.languages.python.conditions import are_equal
from abi_lsp.languages.python.containers import item
from abi_lsp.languages.python.functions import PROPERTIES
from abi_lsp.languages.python.options import (
    UNKNOWN,
    Lazy,
    Options,
    Unknown,
    one_of,
    only,
    sole,
    then,
)
from abi_lsp.languages.python.scopes import (
    binder_of,
    bindings,
    body_of,
    call_of,
    class_of,
    decorator_names,
    mentions,
    name_of,
    parameters_of,
    scope_of,
    statement_of,
)
from abi_lsp.languages.python.syntax import File, Node
from abi_lsp.languages.python.values import (
    Arguments,
    Class,
    Dtype,
    Entry,
    Frame,
    Function,
    Instance,
    Items,
    Kernel,
    Program,
    Reader,
    Str,
    Table,
)
from abi_lsp.languages.python.variables import resolved, settled, shared
from abi_lsp.resources import limits
from abi_lsp.source.texts import Text, with_holes_shown
from gpu_abi.hosts.python_values import Number

_MAX_CLASSES = 32
_IRREGULAR_FIELDS = ("ClassVar", "KW_ONLY", "kw_only", "init")  # They take no position.
_INDIRECT_STORES = ("__setattr__", "__dict__", "setattr")
_DICT_STORE = re.compile(rb"(?:__dict__|vars\([\w.]+\))(?:\.update\(|\[[^]\n]*\] *=[^=])")


def bases_of(cls: Class) -> list[object]:
    listed = cls.node.get("superclasses")
    nodes = [n for n in (listed.children if listed else ()) if n.kind != "keyword_argument"]
    return [sole(cls.outer.evaluate(n["value"] if n.kind == "subscript" else n)) for n in nodes]


def lineage(cls: Class) -> list[Class]:
    """Returns it and its bases in the project, each before its own bases."""

    def classes() -> list[Class]:
        found = [cls, *(c for b in bases_of(cls) if isinstance(b, Class) for c in lineage(b))]
        return list(dict.fromkeys(reversed(found)))[::-1][:_MAX_CLASSES]

    return cls.outer.kept(("lineage", cls.node), classes, [cls])


def self_of(function: Node) -> str:
    """Returns the name that a method has for its object, or nothing."""
    if function.kind != "function_definition" or not class_of(function):
        return ""
    is_unbound = {"staticmethod", "classmethod"}.intersection(decorator_names(function))
    return "" if is_unbound else next(iter(parameters_of(function)), "")


def class_member(owner: Instance | Class, name: str, after: Node | None = None) -> Options | None:
    """Returns what the nearest class defines, or with `after` what `super()` there finds."""
    cls = owner.of if isinstance(owner, Instance) else owner
    classes = lineage(cls)
    nodes = [each.node for each in classes]
    for each in classes[nodes.index(after) + 1 if after in nodes else 0 :]:
        if targets := bindings(each.node, name):
            frame = each.outer.reader.frame_of(each.node, each.outer.level)
            if PROPERTIES.intersection(decorator_names(targets[0].parent)):
                return only(Function(targets[0].parent, frame, owner))
            if found := settled(name, frame):
                return [option._replace(value=_bound(option.value, owner, cls)) for option in found]
    return None


def member(owner: Instance, name: str, node: Node, frame: Frame) -> Options:
    inherited = class_member(owner, name)
    if inherited and isinstance(function := inherited[0].value, Function):
        if PROPERTIES.intersection(decorator_names(function.node)):
            return frame.reader.call(function, Arguments(node, frame))
        texts = ((c.node.file.text, c.node.offsets_of(name)) for c in lineage(owner.of))
        if not any(
            text.startswith(f"self.{name} = ".encode(), at - 5) for text, ats in texts for at in ats
        ):
            return inherited
    own = self_of(frame.scope)
    is_storing = bool(own) and not frame.is_copy and _stores(frame, f"{own}.{name}")
    home = frame if is_storing else frame.reader.frame_of(owner.of.node, 0)
    asker = frame if is_storing and _is_within(frame.scope, owner) else None
    found = home.once(
        ("member", owner, name), partial(_stored, owner, name, inherited or (), asker)
    )
    if not found and (fallback := class_member(owner, "__getattr__")):
        given = Arguments(node, frame, Items((Lazy(lambda: only(name_text(node, name)), node),)))
        return then(fallback, lambda function: frame.reader.call(function, given))
    return found or only(
        Unknown(f"comes from `.{with_holes_shown(name)}`, which its class does not assign")
    )


def is_defined(owner: Instance, name: str) -> bool:
    methods = _methods_using(owner, name)
    is_stored = any(bindings(method, f"{self_of(method)}.{name}") for method in methods)
    return is_stored or any(bindings(each.node, name) for each in lineage(owner.of))


def member_here(node: Node, frame: Frame, stored: Lazy) -> Options:
    """Returns `object.name`, with what the frame's own statements have done to it."""
    name, scope = node.text, frame.scope
    if scope.kind == "lambda" or len(body_of(scope).offsets_of(name)) < 2:
        return stored.get()
    targets = bindings(scope, name)
    if not targets and not any(may_change(each.value) for each in stored.get()):
        return stored.get()
    statement = next(n for n in (node, *node.ancestors()) if n.parent.kind in ("block", "module"))
    own = flow.before(statement, name, frame)
    found = resolved(own, stored.get)
    if own != only(flow.Inherited()) and _may_be_stored_between(node, frame):
        return one_of([found, stored.get()])
    return found


def name_text(node: Node, name: str) -> Str:
    """Returns a member's name as a string, with its place if the node spells it."""
    last = node.children[-1] if node.kind == "attribute" else node
    return Str(Text.of(name.encode(), last.span if last.text == name else None))


def _bound(value: object, owner: Instance | Class, cls: Class) -> object:
    if not isinstance(value, Function):
        return value
    names = decorator_names(value.node)
    receiver = cls if "classmethod" in names else owner if isinstance(owner, Instance) else None
    return Function(value.node, value.outer, None if "staticmethod" in names else receiver)


def _is_within(method: Node, owner: Instance) -> bool:
    return any(each.node is class_of(method) for each in lineage(owner.of))


def _stores(frame: Frame, name: str) -> bool:
    """Returns whether the function assigns the member or an item of it."""
    nodes = mentions(body_of(frame.scope), name)
    return any(
        binder_of(n) or (n.parent.kind == "subscript" and binder_of(n.parent)) for n in nodes
    )


def _methods_using(owner: Instance, name: str) -> Iterator[Node]:
    """Yields each method that spells the name and is not overridden for good."""
    classes = lineage(owner.of)
    for index, cls in enumerate(classes):
        body = body_of(cls.node)
        for statement in filter(None, dict.fromkeys(map(body.child_at, body.offsets_of(name)))):
            method = (
                statement.children[-1] if statement.kind == "decorated_definition" else statement
            )
            if self_of(method):
                called = name_of(method)
                nearer = [c.node for c in classes[:index] if bindings(c.node, called)]
                if all(len(each.offsets_of(called)) > 1 for each in nearer):
                    yield method


def _stored(owner: Instance, name: str, inherited: Options, asker: Frame | None) -> Options:
    reader = owner.of.outer.reader
    users = [
        (reader.frame_of(method, owner.level, owner), f"{self_of(method)}.{name}")
        for method in _methods_using(owner, name)
    ]
    if sum(bool(bindings(f.scope, spelt)) for f, spelt in users) > limits.PYTHON_REMOTE_BINDINGS:
        return only(Unknown(f"comes from `.{name}`, which many methods assign"))
    if any(name_of(f.scope) == "__init__" and _always_binds(f.scope, n) for f, n in users):
        inherited = ()
    found = shared(_field(owner, name, inherited), users, asker)
    by_setattr = list(_set_by_name(owner, name, is_needed=not found))
    found = one_of([found, *by_setattr])
    if found and not all(
        isinstance(each.value, Kernel | Program | Instance | None) for each in found
    ):
        if _is_changed_from_outside(owner, name, found):
            return one_of([found, UNKNOWN])
    return found


def _always_binds(method: Node, name: str) -> bool:
    return any(
        statement_of(each).kind == "assignment" and statement_of(each).parent is body_of(method)
        for each in bindings(method, name)
    )


def _field(owner: Instance, name: str, default: Options) -> Options:
    """Returns what the constructor of a dataclass or a named tuple gives the member."""
    classes = lineage(owner.of)
    if any(bindings(each.node, "__init__") for each in classes):
        return default
    # Another library's base class may convert what is declared in the class.
    is_declared = any(bindings(each.node, name) for each in classes)
    if owner.arguments and name in owner.arguments.keywords and not is_declared:
        return owner.arguments.keywords[name].get()
    statements = (s for each in reversed(classes) for s in body_of(each.node).children)
    names = [*dict.fromkeys(s.children[0].text for s in statements if s.get("type"))]
    heads = (
        each.node.parent.data[: body_of(each.node).start - each.node.parent.start]
        for each in classes
    )
    if not any(b"dataclass" in head or b"NamedTuple" in head for head in heads):
        # A decorator or a base that we do not know may have made a constructor.
        is_made = any(
            decorator_names(c.node) or any(isinstance(b, Unknown) for b in bases_of(c))
            for c in classes
        )
        return one_of([default, UNKNOWN]) if is_made and name in names else default
    if name not in names:
        return default
    is_irregular = any(c.node.offsets_of(word) for c in classes for word in _IRREGULAR_FIELDS)
    if not owner.arguments or (is_irregular and owner.arguments.positional.items):
        return one_of([default, UNKNOWN])
    return owner.arguments.options(names.index(name), name, default)


def _set_by_name(owner: Instance, name: str, is_needed: bool) -> Iterator[Options]:
    """Yields what `setattr(self, ...)` may store under the name."""
    for method in _methods_using(owner, "setattr"):
        frame = owner.of.outer.reader.frame_of(method, owner.level, owner)
        for call in filter(None, map(call_of, mentions(method, "setattr"))):
            given = call.children[-1].children
            if len(given) == 3 and given[0].text == self_of(method) and scope_of(call) is method:
                entry = Entry(frame.lazy(given[1]), frame.lazy(given[2]), is_sure=False)
                keys = (are_equal(key.value, Str.of(name)) for key in entry.key.get())
                if any(is_equal or (is_equal is None and is_needed) for is_equal in keys):
                    yield item(Table((entry,)), Str.of(name))


def _is_changed_from_outside(owner: Instance, name: str, found: Options) -> bool:
    reader = owner.of.outer.reader
    if any(c.node.offsets_of(word) for c in lineage(owner.of) for word in _INDIRECT_STORES):
        return True
    files = {reader.file: 0, owner.of.node.file: 0}
    files |= {owner.arguments.node.file: 0} if owner.arguments else {}
    return _is_stored_in(files, name, found, reader, owner.level)


def with_outside_stores(found: Options, name: str, frame: Frame, home: File | None) -> Options:
    """For a member of a module or a class, to which any code may assign."""
    if not any(isinstance(o.value, Number | Dtype | Str) or may_change(o.value) for o in found):
        return found
    files = dict.fromkeys((frame.reader.file, frame.scope.file, home or frame.scope.file))
    key = "stored", name, home, frame.level, any(may_change(each.value) for each in found)
    search = partial(_is_stored_in, files, name, found, frame.reader, frame.level)
    is_open = frame.reader.frame_of(frame.scope.file.root, 0).kept(key, search, True)
    return one_of([found, UNKNOWN]) if is_open else found


def _is_stored_by_name(file: File, name: str) -> bool:
    """Returns whether it may be set through `setattr`, `vars` or `__dict__`, but on `self`."""
    for call in filter(None, map(call_of, file.root.identifiers("setattr"))):
        given = call.children[-1].children
        if len(given) == 3 and given[0].text != self_of(scope_of(call)):
            if given[1].kind != "string" or name in given[1].text or b"{" in given[1].data:
                return True
    offsets = (at for word in ("__dict__", "vars") for at in file.root.offsets_of(word))
    return any(_DICT_STORE.match(file.text, at) for at in offsets)


def _is_stored_in(
    files: Iterable[File], name: str, found: Options, reader: Reader, level: int
) -> bool:
    is_container = any(may_change(each.value) for each in found)
    for file in files:
        if _is_stored_by_name(file, name):
            return True
        for offset in file.root.offsets_of(name):
            if file.text[offset - 1 : offset] == b"." and not file.text.endswith(
                b"self.", 0, offset
            ):
                node = file.root.leaf_at(offset).parent
                if node.kind == "attribute" and node.children[0].text != self_of(
                    scope := scope_of(node)
                ):
                    if binder_of(node):
                        return True
                    if is_container and any(changes_at(node, reader.frame_of(scope, level))):
                        return True
    return False


def _may_be_stored_between(node: Node, frame: Frame) -> bool:
    """Returns whether a method that changes the member may have run since its first mention."""
    body, own = body_of(frame.scope), node.children[0].text
    owner = sole(frame.evaluate(node.children[0]))
    first, name = body.offsets_of(node.text)[0], node.children[-1].text
    calls = (
        each.parent
        for each in mentions(body, own)
        if first < each.start < node.start and each.parent.kind in ("attribute", "argument_list")
    )
    if not any(each.parent.kind == "call" and not each.parent.contains(node) and
               (each.kind == "argument_list" or each.parent.children[0] is each)
               for each in calls):  # fmt: skip
        return False
    if not isinstance(owner, Instance):
        return True
    reader = frame.reader
    for method in _methods_using(owner, name):
        if method is not frame.scope and name_of(method) != "__init__":
            spelt, inner = f"{self_of(method)}.{name}", reader.frame_of(method, owner.level, owner)
            if bindings(method, spelt) or changes_within(body_of(method), spelt, inner):
                return True
    return name_of(frame.scope) == "__init__" and bool(body.offsets_of("__init__"))
