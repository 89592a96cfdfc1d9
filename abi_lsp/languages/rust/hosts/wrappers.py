"""The words that code needs to matter here, and the project's functions that only pass them on."""

import re
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.rust.hosts.host_crates import words_by_file
from abi_lsp.languages.rust.hosts.signs import holds_kernel, launching_packages, libraries_of
from abi_lsp.languages.rust.items import name_of
from abi_lsp.languages.rust.manifests import package_around
from abi_lsp.languages.rust.parsing import matching, parse_with_recovery, read_tree
from abi_lsp.languages.syntax.trees import words_in
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot

LAUNCHING = frozenset(
    b"""launch launch_async launch_on_stream launch_cooperative launch_kernel enqueue_nd_range
    launch_cooperative_kernel cuda_launch cuda_launch_async set_arg set_arg_local_buffer
    set_arg_svm_pointer set_arg_buf_named set_arg_scl_named set_arg_vec_named""".split()
)
LOADING = frozenset(
    b"""load_function get_function get_func load_ptx load_ptx_from_file get_or_load_func compile_ptx
    get_or_load_custom_func compile_ptx_with_opts kernel_builder create_kernel with_source ProQue
    create_from_source create_from_sources create_and_build_from_source ProgramBuilder
    create_and_build_from_sources""".split()
)
_OF_OPENCL = frozenset((b"build", b"Kernel", b"Program"))  # Too common to watch without it.

_STRING = re.compile(rb"\b(?:str|String|CStr|Ptx)\b")
_ARGUMENTS = re.compile(
    rb"\b(?:LaunchArgs|LaunchAsync|KernelBuilder|ExecuteKernel|c_void|dyn\s+(?:\w+::)*DeviceRepr)\b"
)
_OWN_BUILDER = """(field_expression value: (field_expression value: (self)) field: (_) @name
    (#any-of? @name "arg" "launch"))"""


class Vocabulary(NamedTuple):
    libraries: frozenset[str]
    wrappers: frozenset[bytes]
    loading: frozenset[bytes]  # The words of what may load a module or a kernel, wrappers too.


def vocabulary_of(request: HostRequest) -> Vocabulary | None:
    """Returns None if the file has no word that matters, and then it need not be parsed."""
    path, text, snapshot = request[:3]
    package = package_around(snapshot, path)
    packages = launching_packages(snapshot, package) if package else []
    libraries = libraries_of(text, packages)
    loading = LOADING if libraries.isdisjoint(("ocl", "opencl3")) else LOADING | _OF_OPENCL
    names = {each.function.encode() for each in request.wrappers}
    names = names.union(*(_wrappers_in(snapshot, each.folder) for each in packages))
    words = words_in(text)
    # A name as common as `new` counts only beside its type's.
    names = {each.partition(b" ")[0] for each in names if words.issuperset(each.split()[1:])}
    is_oxide = not libraries.isdisjoint(("cuda_core", "cuda_host"))
    if words.isdisjoint(loading | LAUNCHING | names) and not is_oxide and not holds_kernel(text):
        return None
    own = _wrappers_among(parse_with_recovery(path, text).root, loading | LAUNCHING)
    names |= {each.partition(b" ")[0] for each in own}
    return Vocabulary(libraries, frozenset(names), loading | names)


@derived(64)
def _wrappers_in(snapshot: Snapshot, folder: str) -> frozenset[bytes]:
    """Returns the names of those of a package, and of those that wrap them in turn."""
    found, sought = set[bytes](), LAUNCHING | LOADING | {b"LaunchArgs", b"ExecuteKernel"}
    for _ in range(2):
        for path, words in words_by_file(snapshot, folder).items():
            if not sought.isdisjoint(words):
                tree = read_tree(snapshot, snapshot.real_path(path))
                found |= _wrappers_among(tree.root, sought) if tree else set()
        if not (sought := frozenset(found - sought)):
            break
    return frozenset(found)


def _wrappers_among(root: Node, inner: frozenset[bytes]) -> set[bytes]:
    """Returns the macros that use an `inner` word, and the functions that pass on to one.

    A function that is called through its type is followed by a space and that type's name.
    """
    found = set()
    for item in matching(root, "[(function_item) (macro_definition)] @item"):
        text, body = item.text or b"", item.child_by_field_name("body")
        head = text[: body.start_byte - item.start_byte] if body else b""
        used = inner & words_in(text[len(head) :])
        is_forwarding = _ARGUMENTS.search(head) or (
            b"self" in head
            and not words_in(text).isdisjoint((b"arg", b"launch"))
            and matching(item, _OWN_BUILDER)
        )
        if is_forwarding or (used and not body) or (used - LAUNCHING and _STRING.search(head)):
            found.add(b" ".join([name_of(item).encode(), *_type_that_names(item, head)]))
    return found


def _type_that_names(function: Node, head: bytes) -> list[bytes]:
    block = function.parent and function.parent.parent
    if not block or block.type != "impl_item" or b"self" in words_in(head):
        return []
    written = block.child_by_field_name("type") or block
    return [(written.child_by_field_name("type") or written).text or b""]
