"""Finds the Rust-CUDA crate that a build script compiles to a PTX file."""

import os
from pathlib import PurePath

from abi_lsp.languages.rust.hosts.literals import STRINGS, string_of
from abi_lsp.languages.rust.manifests import package_around, package_in
from abi_lsp.languages.rust.parsing import matching, read_tree
from abi_lsp.project.workspace import source_files
from abi_lsp.source.snapshot import Snapshot


def kernel_crate_files(snapshot: Snapshot, reader: str, built: bytes) -> list[str]:
    """Returns the files with kernels of the crates that the script names along with that file."""
    package = package_around(snapshot, reader)
    if not package or b"CudaBuilder" not in (snapshot.read(package.build_script) or b""):
        return []
    tree = read_tree(snapshot, snapshot.real_path(package.build_script))
    if not tree:
        return []
    literals = matching(tree.root, f"[{' '.join(f'({each})' for each in STRINGS)}] @text")
    crates, found = list[str](), list[str]()
    for text in (os.fsdecode(string_of(each, tree).data) for each in literals):
        folder = snapshot.normal_path(str(PurePath(package.folder, text)))
        if "\0" not in text and folder != package.folder and package_in(snapshot, folder):
            crates.append(folder)
        elif PurePath(text).name == PurePath(os.fsdecode(built)).name:
            found += crates[-1:]
    paths = (
        p for each in dict.fromkeys(found or crates) for p in source_files(snapshot, each, (".rs",))
    )
    return [
        snapshot.real_path(each) for each in paths if b"kernel]" in (snapshot.read(each) or b"")
    ]
