"""Tells from bytes and manifests alone whether a Rust file may be a kernel's host."""

import re
from collections.abc import Sequence

from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.rust.manifests import Package, identifier, package_around, package_in
from abi_lsp.source.snapshot import Snapshot


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The crates that are modelled, so their own source is never read.
LIBRARIES = word_set(
    "cudarc cust cust_core cust_raw rustacuda ocl ocl_core opencl3 cl3 cuda_core cuda_host"
)
KERNEL_DEFINITION = re.compile(
    rb"(?:__global__|\b(?:__)?kernel)(?:\s|\\[n\r\n])[^;{}\"]{0,200}?"
    rb"\bvoid\b[^;\"]{1,200}?\([^;\"]{0,4000}?\)(?:\s|\\[n\r\n])*\{"
)
_WORDS = (
    *(b"cudarc", b"cust::", b"rustacuda", b"ocl::", b"opencl3", b"cuda_launch", b"cuda_module"),
    *(b"launch_builder", b"kernel_builder", b"ExecuteKernel", b"LaunchConfig", b"LaunchAsync"),
)


def may_be_host(request: HostRequest) -> bool:
    path, text, snapshot = request[:3]
    if any(word in text for word in _WORDS) or holds_kernel(text):
        return True
    package = package_around(snapshot, path)
    return package is not None and bool(launching_packages(snapshot, package))


def holds_kernel(text: bytes) -> bool:
    return (b"__global__" in text or b"kernel" in text) and bool(KERNEL_DEFINITION.search(text))


def launching_packages(snapshot: Snapshot, package: Package) -> list[Package]:
    """Returns those of the package and its local dependencies that use one of the libraries."""
    local = (package_in(snapshot, each.folder) for each in package.dependencies if each.folder)
    return [
        each
        for each in filter(None, (package, *local))
        if identifier(each.name) not in LIBRARIES
        and any(identifier(needed.package) in LIBRARIES for needed in each.dependencies)
    ]


def libraries_of(text: bytes, packages: Sequence[Package]) -> frozenset[str]:
    """Returns the libraries that the text names, or that those packages depend on."""
    needed = {identifier(each.package) for package in packages for each in package.dependencies}
    if b"LaunchConfig" in text or b"LaunchAsync" in text:
        needed.add("cudarc")
    return frozenset(name for name in LIBRARIES if name in needed or f"{name}::".encode() in text)
