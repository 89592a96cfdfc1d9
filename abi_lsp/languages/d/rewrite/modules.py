"""The D modules in a fix's reach, with their identifiers and declarations by name."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.d.discovery import is_make_rule
from abi_lsp.languages.d.parsing import language
from abi_lsp.languages.d.rewrite import nodes
from abi_lsp.languages.graphs import reachable
from abi_lsp.languages.syntax.search import SourceSearch
from abi_lsp.languages.syntax.trees import SourceTree, descendants
from abi_lsp.project.reach import Reach


class Place(NamedTuple):
    path: str
    node: Node


class ProjectModules:
    def __init__(self, reach: Reach) -> None:
        self.search = SourceSearch(
            reach, language(), (".d", ".di"), lambda path: is_make_rule(reach.text(path))
        )
        self._identifiers: dict[str, dict[bytes, list[Node]]] = {}

    def occurrences(self, name: bytes, within: Place | None = None) -> Iterator[Place]:
        """Yields each identifier or `this` with that spelling."""
        trees = [self.search.tree(within.path)] if within else self.search.trees_with_any([name])
        for tree in trees:
            if tree.path not in self._identifiers:
                by_name = self._identifiers[tree.path] = {}
                for node in descendants(tree.root):
                    if node.type in ("identifier", "this") and not node.named_child_count:
                        by_name.setdefault(nodes.text(node), []).append(node)
            start, end = (within.node if within else tree.root).byte_range
            for node in dict.fromkeys(self._identifiers[tree.path].get(name, ())):
                if start <= node.start_byte < end:
                    yield Place(tree.path, node)

    def declarations(self, name: bytes, *types: str) -> list[Place]:
        return [
            Place(path, node.parent)
            for path, node in self.occurrences(name)
            if node.parent and node.parent.type in types
            if nodes.child(node.parent, "identifier") == node
        ]

    def importers(self, tree: SourceTree) -> list[SourceTree]:
        """Returns the module, and those that import it, directly or not."""
        return list(map(self.search.tree, reachable([tree.path], self._direct_importers)))

    def _direct_importers(self, module: str) -> Iterator[str]:
        for path, node in self.occurrences(_last_name_of(self.search.tree(module))):
            if nodes.enclosing(node, "import_declaration", "ERROR"):
                yield path


def _last_name_of(module: SourceTree) -> bytes:
    heads = (n for n in descendants(module.root, ("aggregate_body",)) if n.type == "module_fqn")
    head = next(heads, None)
    if head and head.parent and head.parent.type == "module_declaration":
        return nodes.last_name(head)
    file = Path(module.path)
    return (file.parent.name if file.stem == "package" else file.stem).encode(errors="replace")
