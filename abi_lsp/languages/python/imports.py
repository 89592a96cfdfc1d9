"""Resolves import statements, to the project's modules or to libraries."""

import sys
from pathlib import PurePath

from abi_lsp.languages.python.options import UNKNOWN, Options, Unknown, only, then
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import External, Frame, Package, Reader
from abi_lsp.languages.python.variables import settled

# These are modelled, so their own sources are not followed even where they are the project.
_LIBRARIES = {
    "numpy",
    "cupy",
    "pycuda",
    "pyopencl",
    "cuda",
    "mako",
    "jinja2",
    "pkg_resources",
    *sys.stdlib_module_names,
}


def imported(name: Node, reader: Reader) -> Options:
    """For the `*` of an import, it returns the module."""
    clause = name if name.kind == "wildcard_import" else name.parent
    is_alias = clause.kind == "aliased_import"
    statement = clause.parent
    parts = (clause.children[0] if is_alias else clause).text.split(".")
    if statement.kind == "import_statement":
        start, members = _top(parts[0], name, reader), parts[1:] if is_alias else []
    else:
        source = statement.children[0].text
        dots, members = len(source) - len(source.lstrip(".")), source.lstrip(".").split(".")
        if dots:
            folders = PurePath(reader.files.real_path(name.file)).parents
            start = Package(str(folders[min(dots, len(folders)) - 1]))
        else:
            start = _top(members.pop(0), name, reader)
        members = list(filter(None, members))
    if isinstance(start, Package):  # A module's path never leads through a variable.
        start, members = Package(str(PurePath(start.path, *members))), []
    if statement.kind != "import_statement" and name.kind != "wildcard_import":
        members += parts
    found, frame = only(start), reader.frame_of(name.file.root, 0)
    for member in members:
        found = then(found, lambda owner, m=member: reader.attribute(owner, m, name, frame))  # type: ignore[misc]
    return found


def package_member(package: Package, name: str, frame: Frame) -> Options:
    reader = frame.reader
    inner = str(PurePath(package.path, name))
    file = reader.files.module(package.path)
    is_submodule = reader.files.has_module(inner)
    if file and (b"import *" in file.text or file.root.offsets_of(name)):
        found = settled(name, reader.frame_of(file.root, 0))
        # A package that imports its own submodule would lead back to itself.
        if found and not (is_submodule and found[0].value == UNKNOWN[0].value):
            return found
    return only(Package(inner)) if is_submodule else UNKNOWN


def _top(name: str, node: Node, reader: Reader) -> Package | External | Unknown:
    if name in _LIBRARIES:
        return External(name)
    path = reader.files.top_module(name, node.file)
    if name == "cuml" and not path:  # Only its kernel factory is modelled.
        return External(name)
    return Package(path) if path else Unknown(f"comes from the package `{name}`")
