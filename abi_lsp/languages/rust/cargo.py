"""What Cargo's files say about a Rust file: whether it is GPU code, and for which target."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.builds import Discovery, Inquiry, Interest, Screen
from abi_lsp.languages.commands.other_compilers import by_language
from abi_lsp.languages.flags import Build, flags_of_compiler
from abi_lsp.languages.packages import Manifest
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.languages.rust import cargo_settings, manifests
from abi_lsp.languages.rust.manifests import Package, Program, Purpose, identifier
from abi_lsp.languages.rust.platforms import ANY_SPIRV, Platform, configured_platform
from abi_lsp.languages.rust.rustflags import sort_flags
from abi_lsp.languages.rust.toolchains import find_compiler
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import AMDGPU, NVPTX, TARGETS, Family, Target, find_target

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
    triples: Sequence[str] = ()  # Those that Cargo is told to build for.
    program: Program | None = None  # The one that the file is part of.

    @property
    def has_own_backend(self) -> bool:
        """Whether a GPU crate replaces rustc's back end, and runs Cargo through a builder."""
        return not _OWN_BACKENDS.isdisjoint(self.gpu_crates)


def platform_of(request: ParseRequest, project: Project) -> Platform:
    """Returns what the device's code is compiled with."""
    toolchain = request.toolchain
    triple = toolchain.target.triple
    if toolchain.target.family is Family.VULKAN:
        triple = next((each for each in project.triples if each.startswith(ANY_SPIRV)), ANY_SPIRV)
    elif "cuda_device" in project.gpu_crates:
        triple = toolchain.host  # cuda-oxide takes the kernels out of the host's compilation.
    has_builder = project.has_own_backend and triple not in project.triples
    files, package = project.configurations, project.package
    given = by_language(request.flags)[Language.RUST]
    return configured_platform(
        request.snapshot, files, package, triple, has_own_builder=has_builder, added=given
    )


def build_obstacle(project: Project, platform: Platform) -> str:
    """Returns why nothing can be answered for this build, if that is so."""
    if "cuda_device" in project.gpu_crates and platform.fits('cfg(target_pointer_width = "32")'):
        return "cuda-oxide with a 32-bit host is not modelled"
    if custom := [each for each in project.triples if each.endswith(".json")]:
        if not project.has_own_backend:
            return f"the custom target `{custom[0]}` is not modelled"
    for flags in platform.possible_flags:
        for flag in (*flags.unmodelled, *(() if project.has_own_backend else flags.for_backend)):
            return f"rustc's flag `{flag}` may change it, and is not modelled"
    return ""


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
    if name := sort_flags(flags_of_compiler(Language.RUST, inquiry.given, None)).processor:
        target = find_target(name)
        build.processors = [target] if target else build.processors
        build.unknown_processors += [name] * (not target)
        build.origins["targets"] = "`-C target-cpu` in the settings"
    build.compiler, build.origins["compiler"] = find_compiler(
        snapshot, path, project.configurations
    )
    return found


def screen(inquiry: Inquiry) -> Screen:
    """In one folder, files with the same marks are alike, unless Cargo gives them a role."""
    snapshot = inquiry.snapshot
    package = manifests.package_around(snapshot, inquiry.path)
    roles = {package.library, *(each.path for each in package.programs)} if package else set()
    verdicts: dict[object, bool] = {}

    def is_ordinary(path: str, text: bytes) -> bool:
        key = _marks(text), path if path in roles or path.endswith("build.rs") else None
        if key not in verdicts:
            verdicts[key] = not read_project(snapshot, path, text).discovery.language
        return verdicts[key]

    return is_ordinary


def read_project(snapshot: Snapshot, path: str, text: bytes) -> Project:
    package = manifests.package_around(snapshot, path)
    configurations = cargo_settings.configurations(snapshot, path)
    marks = _marks(text)
    program = package and _program_around(path, package)
    purposes = (
        Purpose.NORMAL,
        *[Purpose.DEVELOPMENT] * bool(program and program.is_for_development),
    )
    dependencies = [d for d in (package.dependencies if package else ()) if d.purpose in purposes]
    linked = [name for each in dependencies if (name := identifier(each.package)) in GPU_CRATES]
    crates = tuple(dict.fromkeys([*(name for name in GPU_CRATES if name in marks), *linked]))
    triples, origin = cargo_settings.build_triples(snapshot, configurations)
    if package and package.triple:
        triples, origin = [package.triple], str(Path(package.folder, manifests.MANIFEST))
    configured = tuple(filter(None, map(_target, triples)))
    origin = origin if configured else ""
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
    if reason and targets:
        targets = tuple(
            _with_processor(snapshot, configurations, t, problems) or t for t in targets
        )
    elif reason:
        named = (_with_processor(snapshot, configurations, t, problems) for t in (AMDGPU, NVPTX))
        targets, origin = tuple(filter(None, named)), "`target-cpu` in `rustflags`"
    discovery = Discovery(
        Language.RUST if reason else None,
        reason or "neither it nor its crate has kernels, a GPU target or a GPU crate",
        Build(processors=list(targets)),
        origin,
        tuple(dict.fromkeys(filter(None, problems))) if reason else (),
    )
    is_device_only |= not reason
    return Project(discovery, package, configurations, crates, is_device_only, triples, program)


_ABIS = frozenset(("gpu-kernel", "ptx-kernel"))
_SINGLE_SOURCE = frozenset(("cuda_device", "gpu_kernel"))  # Host and device code share a crate.
_OWN_BACKENDS = frozenset(("cuda_device", "cuda_std", "spirv_std"))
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


def _target(triple: str) -> Target | None:
    if triple.startswith(ANY_SPIRV):
        return GPU_CRATES["spirv_std"]
    return TARGETS[triple] if triple in (AMDGPU.triple, NVPTX.triple) else None


def _with_processor(
    snapshot: Snapshot, files: Sequence[Manifest], target: Target, problems: list[str]
) -> Target | None:
    """Returns the target with the processor that the flags for its triple name, if any."""
    platform = configured_platform(snapshot, files, None, target.triple)
    name = platform.flags.processor
    found = find_target(name) if name else None
    if name and not found and name.startswith(("sm_", "gfx")):
        problems.append(f"`target-cpu={name}` is not a known GPU, and is ignored")
    if any(each.processor != name for each in platform.possible_flags):
        problems.append("a `target-cpu` under a `cfg` that cannot be decided is ignored")
    return found if found and found.triple == target.triple else None


def _program_around(path: str, package: Package) -> Program | None:
    file = Path(path)
    for program in package.programs:
        root = Path(program.path)
        has_own_folder = root.name == "main.rs" and root.parent != Path(package.library).parent
        if root == file or (has_own_folder and file.is_relative_to(root.parent)):
            return program
    first = file.relative_to(package.folder).parts[0]
    is_found = first in ("examples", "tests", "benches") and path != package.library
    return Program(path, (), is_for_development=True) if is_found else None


def _is_for_the_host(path: str, package: Package) -> bool:
    first = Path(path).relative_to(package.folder).parts[0]
    return first in ("build.rs", "tests", "benches") and path != package.library
