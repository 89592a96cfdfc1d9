"""Narrows a search to the packages that could be compiled together with a file."""

from collections.abc import Iterator
from pathlib import Path

from abi_lsp.languages.graphs import reachable
from abi_lsp.languages.rust import manifests
from abi_lsp.languages.rust.parsing import matching
from abi_lsp.languages.syntax.search import SourceSearch

_NAMED_FILES = """
    (attribute (identifier) @name value: (_ (string_content) @file) (#eq? @name "path"))
    (token_tree (identifier) @name . (_ (string_content) @file) (#eq? @name "path"))
    (_ (identifier) @name .
       (token_tree [(_ (string_content) @file) (token_tree (_ (string_content) @file))])
       (#eq? @name "include"))
"""


def related_files(search: SourceSearch, path: str) -> set[str]:
    """Returns the files of its package, of those that may use that, and of all that these use.

    Files of any suffix that `include!` or `#[path]` may name are added to the search.
    """
    reach = search.reach
    included = list(_inclusions(search))
    owners = {each: manifests.package_around(reach.snapshot, each) for each in search.paths}
    folder_of = {each: package.folder if package else "" for each, package in owners.items()}
    packages = {package.folder: package for package in owners.values() if package}
    edges = {(folder_of[user], folder_of[used]) for user, used in included}
    for folder, package in packages.items():
        # By the text, so that every kind of dependency counts, even in a broken manifest.
        text = reach.text(str(Path(folder, manifests.MANIFEST))).decode(errors="replace")
        text += " ".join(each.package for each in package.dependencies)
        edges |= {(folder, other) for other, used in packages.items() if used.name in text}
    if not (own := folder_of.get(path)):
        return set(search.paths)
    users = reachable((own, ""), lambda to: (user for user, used in edges if used and used == to))
    folders = set(reachable(users, lambda of: (used for user, used in edges if user == of)))
    return {each for each, folder in folder_of.items() if folder in folders}


def _inclusions(search: SourceSearch) -> Iterator[tuple[str, str]]:
    """Yields each file with one that it may include, going by the end of the path."""
    by_name: dict[str, list[Path]] = {}
    for path in search.reach.files:
        for alias in map(Path, search.reach.paths_to(path)):
            by_name.setdefault(alias.name, []).append(alias)
    trees = search.trees_with_text((b"include!", b"[path", b"path =", b"path="))
    for tree in trees:
        for node in matching(tree.root, _NAMED_FILES):
            if node.type != "string_content":
                continue
            parts = [
                p for p in Path((node.text or b"").decode(errors="replace")).parts if p not in "../"
            ]
            for alias in by_name.get(parts[-1], ()) if parts else ():
                if list(alias.parts[-len(parts) :]) == parts:
                    if (found := search.reach.name_of(str(alias))) not in search.paths:
                        search.add(found)
                        trees.append(search.tree(found))
                    yield tree.path, found
