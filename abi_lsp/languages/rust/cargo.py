"""What Cargo's files say about a Rust file: whether it is GPU code, and for which target."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.builds import Discovery, Inquiry, Interest
from abi_lsp.languages.flags import Build
from abi_lsp.languages.packages import Manifest, table_at
from abi_lsp.languages.rust import manifests
from abi_lsp.languages.rust.manifests import Package, identifier, strings
from abi_lsp.languages.rust.toolchains import find_compiler
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import AMDGPU, NVPTX, TARGETS, Target, find_target

GPU_CRATES = {
    "cuda_device": NVPTX,
    "cuda_std": NVPTX,
    "gpu_kernel": AMDGPU,
    "amdgpu_device_libs": AMDGPU,
    "spirv_std": TARGETS["spirv-vulkan"],
}


class Project(NamedTuple):
    discovery: Discovery
    package: Package | None = None
    configurations: Sequence[Manifest] = ()
    gpu_crates: tuple[str, ...] = ()  # Those in use, the file's own first.
    is_device_only: bool = False  # No function in the file is for the host alone.


def discover_build(inquiry: Inquiry) -> Discovery:
    snapshot, path, text, interest, *_ = inquiry
    project = read_project(snapshot, path, text)
    found = project.discovery
    if not found.language:
        if interest is not Interest.FORCED:
            return found
        found = found._replace(
            language=Language.RUST, language_origin="the target on the command line"
        )
    build = found.build
    build.compiler, build.origins["compiler"] = find_compiler(
        snapshot, path, project.configurations
    )
    return found


def read_project(snapshot: Snapshot, path: str, text: bytes) -> Project:
    package = manifests.package_around(snapshot, path)
    configurations = manifests.configurations(snapshot, path)
    marks = _marks(text)
    dependencies = [
        d for d in (package.dependencies if package else ()) if not d.is_for_build_script
    ]
    linked = [name for each in dependencies if (name := identifier(each.package)) in GPU_CRATES]
    crates = tuple(dict.fromkeys([*(name for name in GPU_CRATES if name in marks), *linked]))
    configured, origin = _configured_targets(configurations)
    root_marks: frozenset[str] = frozenset()
    if package and path != package.library and not (configured or crates or marks):
        root_marks = _file_marks(snapshot, package.library)
    has_host_code = (
        bool(_SINGLE_SOURCE.intersection(crates))
        or any(identifier(d.package) in _LAUNCHERS and not d.platform for d in dependencies)
        or (package is not None and _is_for_the_host(path, package))
    )
    is_declared = bool(_ABIS & (marks | root_marks))
    is_device_only = not has_host_code and bool(configured or crates or is_declared)
    if marks & _ABIS or (crates and "attribute" in marks):
        reason = "its kernels"
    elif is_device_only:
        reason = origin or (f"its use of {crates[0]}" if crates else "the kernels of its crate")
    elif marks & _SINGLE_SOURCE:
        reason = f"its use of {crates[0]}"
    else:
        reason = ""
    targets = configured
    if not targets and crates:
        targets, origin = (GPU_CRATES[crates[0]],), f"its use of {crates[0]}"
    elif not targets and "ptx-kernel" in marks | root_marks:
        targets, origin = (NVPTX,), '`extern "ptx-kernel"`'
    problems = [*(package.problems if package else ()), *(each.problem for each in configurations)]
    discovery = Discovery(
        Language.RUST if reason else None,
        reason or "neither it nor its crate has kernels, a GPU target or a GPU crate",
        Build(processors=list(targets)),
        origin,
        tuple(filter(None, problems)) if reason else (),
    )
    return Project(discovery, package, configurations, crates, is_device_only or not reason)


_ABIS = frozenset(("gpu-kernel", "ptx-kernel"))
_SINGLE_SOURCE = frozenset(("cuda_device", "gpu_kernel"))  # Host and device code share a crate.
_LAUNCHERS = frozenset(("cust", "cudarc", "cuda_core", "cuda_host", "hip_runtime_sys"))
_COMMENT_OR_STRING = re.compile(
    rb"""//[^\n]*|/\*.*?(?:\*/|\Z)|'\\?"'|r(#+)".*?(?:"\1|\Z)|"(?:[^"\\]+|\\.)*+"?""", re.DOTALL
)
_SIGNS = [  # Each mark, with a word that it cannot be without, and its pattern.
    (mark, word.encode(), re.compile(pattern.encode()))
    for mark, word, pattern in (
        *((abi, abi, rf'extern\s*"{abi}"') for abi in _ABIS),
        ("gpu-kernel", "abi_gpu_kernel", "abi_gpu_kernel"),
        ("ptx-kernel", "abi_ptx", "abi_ptx"),
        ("attribute", "#[", r"#\[\s*(?:\w+::)?(?:kernel|device|spirv)\b"),
        *((name, name, rf"{name}(?<![\w.]{name})(?:\s*(?:::|;)|\s+as\b)") for name in GPU_CRATES),
    )
]


@lru_cache(maxsize=1)
def _marks(text: bytes) -> frozenset[str]:
    """Returns the signs of GPU code in the text, found without loading a parser."""
    return frozenset(
        mark for mark, word, pattern in _SIGNS if word in text and _is_in_code(pattern, text)
    )


def _is_in_code(pattern: re.Pattern[bytes], text: bytes) -> bool:
    skipped = (match.span() for match in _COMMENT_OR_STRING.finditer(text))
    start = end = 0
    for match in pattern.finditer(text):
        while end <= match.start():
            start, end = next(skipped, (len(text), len(text)))
        if match.start() < start:
            return True
    return False


@derived(64)
def _file_marks(snapshot: Snapshot, path: str) -> frozenset[str]:
    return _marks(snapshot.read(path) or b"")


def _configured_targets(configurations: Sequence[Manifest]) -> tuple[tuple[Target, ...], str]:
    for file in configurations:
        if triples := strings(table_at(file.table, "build").get("target")):
            targets = tuple(filter(None, (_target(triple, configurations) for triple in triples)))
            return targets, str(file.path) if targets else ""
    return (), ""


def _target(triple: str, configurations: Sequence[Manifest]) -> Target | None:
    if triple.startswith("spirv-unknown-"):
        return GPU_CRATES["spirv_std"]
    if triple not in (AMDGPU.triple, NVPTX.triple):
        return None
    # A target's own flags replace those of `build`. Nearer files come last, and so win.
    for keys in (("target", triple), ("build",)):
        tables = (table_at(each.table, *keys) for each in reversed(configurations))
        if flags := [flag for table in tables for flag in strings(table.get("rustflags"))]:
            named = re.findall(r"target[-_]cpu=(\S+)", " ".join(flags))
            found = find_target(named[-1]) if named else None
            return found if found and found.triple == triple else TARGETS[triple]
    return TARGETS[triple]


def _is_for_the_host(path: str, package: Package) -> bool:
    first = Path(path).relative_to(package.folder).parts[0]
    return first in ("build.rs", "tests", "benches") and path != package.library
