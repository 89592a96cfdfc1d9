"""The words that code needs to matter here, and the project's functions that only pass them on."""

import re

from tree_sitter import Node

from abi_lsp.languages.rust.hosts.host_crates import words_by_file
from abi_lsp.languages.rust.items import name_of
from abi_lsp.languages.rust.parsing import matching, read_tree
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
OF_OPENCL = frozenset((b"build", b"Kernel", b"Program"))  # Too common to watch without it.

_STRING = re.compile(rb"\b(?:str|String|CStr|Ptx)\b")
_ARGUMENTS = re.compile(
    rb"\b(?:LaunchArgs|LaunchAsync|KernelBuilder|ExecuteKernel|c_void|dyn\s+(?:\w+::)*DeviceRepr)\b"
)
_OWN_BUILDER = """(field_expression value: (field_expression value: (self)) field: (_) @name
    (#any-of? @name "arg" "launch"))"""


@derived(64)
def wrappers_in(snapshot: Snapshot, folder: str) -> frozenset[bytes]:
    """Returns the names of those of a package, and of those that wrap them in turn."""
    found, sought = set[bytes](), LAUNCHING | LOADING | {b"LaunchArgs", b"ExecuteKernel"}
    for _ in range(2):
        for path, words in words_by_file(snapshot, folder).items():
            if not sought.isdisjoint(words):
                tree = read_tree(snapshot, path)
                found |= wrappers_among(tree.root, sought) if tree else set()
        if not (sought := frozenset(found - sought - {b"new"})):
            break
    return frozenset(found)


def wrappers_among(root: Node, inner: frozenset[bytes]) -> set[bytes]:
    """Returns the macros that use an `inner` word, and the functions that pass on to one."""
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
            found.add(name_of(item).encode())
    return found
