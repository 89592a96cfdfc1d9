"""Finds the instances of generic kernels that a file spells out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.rust.gpu_functions import Role
from abi_lsp.languages.rust.items import Item, Namespace, identifier, name_of, path_of
from abi_lsp.languages.rust.parsing import RUST, declares_items, matching
from abi_lsp.languages.rust.terms import Argument, Scope
from abi_lsp.languages.rust.type_reader import TypeReader
from abi_lsp.languages.syntax.trees import COMMENTS, ancestors, children, parse, spelling
from abi_lsp.resources import limits
from gpu_abi.lowering.rustc.details import Backend
from gpu_abi.model.source import Span
from gpu_abi.model.types import Unresolved

_INFERRED = Unresolved(
    "the launch leaves it to be inferred", "Write the type out", is_dependent=True
)
_PATHS = ("primitive_type", "type_identifier", "scoped_type_identifier", "generic_type")
_USES = """[(generic_function) (token_tree "::" . "<")] @use"""


class Instance(NamedTuple):
    function: Item
    arguments: tuple[Argument, ...]  # One for each of its generic parameters.
    spellings: tuple[str, ...]
    cause: Span  # The name that has it compiled.
    symbol: str | None = None

    def scope(self) -> Scope:
        names = map(name_of, self.function.generics)
        return Scope(self.function.module, dict(zip(names, self.arguments, strict=True)))


class InstanceFinder:
    def __init__(
        self,
        types: TypeReader,
        roles: Mapping[Item, Role],
        is_kernel: Callable[[Item], bool],
    ) -> None:
        self._types = types
        self._roles = roles
        self._is_kernel = is_kernel
        self._launched: dict[str, list[Item]] = {}  # cuda-oxide makes a method of each kernel.
        for item, role in roles.items():
            if role.is_kernel and role.function.backend is Backend.CUDA_OXIDE:
                self._launched.setdefault(item.name, []).append(item)

    def find(self, items: Sequence[Item]) -> list[Instance]:
        """Follows the uses in the items, also through the file's own generic functions."""
        users = [
            item for item in items if item.kind in ("function_item", "static_item", "const_item")
        ]
        plain = (
            item for item in users if not item.generics and not (item.owner and item.owner.generics)
        )
        own = set(users)
        pending = [each for item in self._roles for each in self._listed(item)]
        pending += (
            each for item in plain for each in self._uses(item, self._types.open_scope(item), {})
        )
        found: dict[object, Instance] = {}
        for instance in pending:
            function = instance.function
            key = (function, instance.arguments, instance.symbol)
            if key not in found and len(found) < limits.INSTANTIATIONS:
                found[key] = instance
                if function in own:
                    spellings = dict(
                        zip(map(name_of, function.generics), instance.spellings, strict=True)
                    )
                    pending += self._uses(function, instance.scope(), spellings)
        return [each for each in found.values() if self._is_kernel(each.function)]

    def _listed(self, item: Item) -> Iterator[Instance]:
        """Yields the instances of cuda-oxide's `#[kernel(f32, f64)]`."""
        if len(item.generics) != 1 or item not in self._launched.get(item.name, ()):
            return
        scope, cause = Scope(item.module, {}), item.module.tree.span(item.node)
        for given in _kernel_arguments(item.node):
            if given.type != "type_binding" and given.text != b"unchecked_indexing":
                path = path_of(given.child_by_field_name("type") or given)
                symbol = f"{item.name}_{path[-1]}" if path and given.type in _PATHS else None
                yield self._instance(item, [given], scope, {}, cause)._replace(symbol=symbol)

    def _uses(self, user: Item, scope: Scope, spellings: Mapping[str, str]) -> Iterator[Instance]:
        if b"::" not in (user.node.text or b""):
            return
        body = user.node.child_by_field_name("body")
        has_block = body and declares_items(body) and user.contents
        scope = Scope(user.contents if has_block and user.contents else scope.module, scope.bound)
        for node in dict.fromkeys(matching(user.node, _USES)):
            if (
                has_block
                and next(a for a in ancestors(node) if a.type.endswith("_item")) != user.node
            ):
                continue  # An item inside the body is asked separately.
            for name, path, given in _turbofishes(node):
                found = (
                    self._types.names.resolve(path, scope.module, Namespace.VALUES)
                    if path
                    else None
                )
                launched = self._launched.get(identifier(name), []) if not path else []
                for item in launched if len(launched) == 1 else [found]:
                    if isinstance(item, Item) and item.kind == "function_item":
                        if len(item.generics) == len(given) > 0 and not item.owner:
                            yield self._instance(
                                item, given, scope, spellings, user.module.tree.span(name)
                            )

    def _instance(
        self,
        item: Item,
        given: Sequence[Node],
        scope: Scope,
        spellings: Mapping[str, str],
        cause: Span,
    ) -> Instance:
        arguments, words = [], []
        for parameter, node in zip(item.generics, given, strict=True):
            value = _INFERRED if node.text == b"_" else self._types.argument(parameter, node, scope)
            arguments.append(value)
            written = spellings.get(spelling(node), spelling(node))
            is_open = (
                bool(spellings)
                and not isinstance(value, (int, Unresolved))
                and node.named_child_count
            )
            is_number = isinstance(value, int) and written not in ("true", "false")
            words.append(
                str(value) if is_number else getattr(value, "name", "") if is_open else written
            )
        return Instance(item, tuple(arguments), tuple(words), cause)


def _kernel_arguments(function: Node) -> Iterator[Node]:
    node = function
    while (before := node.prev_named_sibling) and before.type in ("attribute_item", *COMMENTS):
        node = before
        for attribute in children(node):
            given = attribute.child_by_field_name("arguments")
            if given and (path_of(attribute.children[0]) or ("",))[-1] == "kernel":
                yield from _type_arguments(b"<%b>" % (given.text or b"")[1:-1])


def _turbofishes(node: Node) -> Iterator[tuple[Node, tuple[str, ...] | None, list[Node]]]:
    """Yields the name, path and arguments of each `path::<...>`. A method has no path."""
    if node.type == "generic_function":
        callee = node.child_by_field_name("function") or node
        given = children(node.child_by_field_name("type_arguments"))
        method = callee.child_by_field_name("field")
        if path := None if method else path_of(callee):
            yield callee.child_by_field_name("name") or callee, path, _without_lifetimes(given)
        elif method:
            yield method, None, _without_lifetimes(given)
        return
    # In the arguments of a macro, such as `cuda_launch!`, there are only tokens.
    tokens = node.children
    for at in range(1, len(tokens) - 2):
        if (tokens[at].type, tokens[at + 1].type) == ("::", "<"):
            first = at - 1
            while first > 2 and tokens[first - 1].type == "::":
                first -= 2
            depth = 0
            for last in tokens[at + 1 :]:
                depth += (last.text or b"").count(b"<") * (last.type in ("<", "<<"))
                depth -= (last.text or b"").count(b">") * (last.type in (">", ">>"))
                if depth <= 0:
                    break
            start = tokens[at + 1].start_byte - node.start_byte
            given = _type_arguments((node.text or b"")[start : last.end_byte - node.start_byte])
            names = tuple(map(identifier, tokens[first:at:2]))
            yield tokens[at - 1], None if tokens[first - 1].type == "." else names, given


def _type_arguments(text: bytes) -> list[Node]:
    root = parse(RUST, "", b"type T = U%b;" % text).root
    lists = [] if root.has_error else matching(root, "(type_arguments) @list")
    return _without_lifetimes(children(lists[0])) if lists else []


def _without_lifetimes(given: list[Node]) -> list[Node]:
    return [each for each in given if each.type != "lifetime"]
