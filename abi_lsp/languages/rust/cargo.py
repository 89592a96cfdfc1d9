"""What Cargo's files say about a Rust file: whether it is GPU code, and for which target."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from abi_lsp.project.inference import Inference
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import AMDGPU, NVPTX, TARGETS, Compiler, Target, find_target

MANIFEST = "Cargo.toml"
GPU_CRATES = {
    "cuda_device": NVPTX,
    "cuda_std": NVPTX,
    "gpu_kernel": AMDGPU,
    "amdgpu_device_libs": AMDGPU,
    "spirv_std": TARGETS["spirv-vulkan"],
}


class Dependency(NamedTuple):
    package: str  # With underscores, as in source.
    folder: str | None  # Of a path dependency.
    features: tuple[str, ...]
    is_optional: bool
    is_conditional: bool  # Listed only for some targets.


class Package(NamedTuple):
    name: str
    folder: str
    library: str  # Where its library's root is, if it has one.
    programs: tuple[str, ...]  # Other roots that the manifest names.
    dependencies: Mapping[str, Dependency]  # By the name that source uses.
    features: Mapping[str, list[str]]


class Project(NamedTuple):
    inference: Inference
    package: Package | None = None
    gpu_crates: tuple[str, ...] = ()  # Those in use, the file's own first.
    is_device_only: bool = False  # No function in the file is for the host alone.


def infer(snapshot: Snapshot, path: str, text: bytes, *, is_forced: bool) -> Inference:
    found = survey(snapshot, path, text).inference
    if is_forced and not found.is_gpu_code:
        return found._replace(is_gpu_code=True, reason="the target on the command line")
    return found


def survey(snapshot: Snapshot, path: str, text: bytes) -> Project:
    files = _Files(snapshot, Path(path).parents)
    package = files.package()
    marks = _marks(text)
    dependencies = package.dependencies.values() if package else ()
    linked = [each.package for each in dependencies if each.package in GPU_CRATES]
    crates = tuple(dict.fromkeys([*(name for name in GPU_CRATES if name in marks), *linked]))
    configured, origin = files.configured_targets()
    root_marks: frozenset[str] = frozenset()
    if package and path != package.library and not (configured or crates or marks):
        root_marks = _file_marks(snapshot, package.library)
    has_host_code = (
        bool(_SINGLE_SOURCE.intersection(crates))
        or any(each.package in _LAUNCHERS and not each.is_conditional for each in dependencies)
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
    compiler, pinned_in = files.pinned_compiler()
    inference = Inference(
        bool(reason),
        reason or "neither it nor its crate has kernels, a GPU target or a GPU crate",
        targets,
        compiler,
        " and ".join(filter(None, (origin, pinned_in))),
        problems=tuple(files.problems) if reason else (),
    )
    return Project(inference, package, crates, is_device_only or not reason)


@derived(512)
def package_in(snapshot: Snapshot, folder: str) -> Package | None:
    place = Path(folder)
    package = _Files(snapshot, [place, *place.parents]).package()
    return package if package and package.folder == folder else None


def enabled_features(
    root: Package, chosen: Iterable[str], load: Callable[[str], Package | None]
) -> dict[str, dict[str, bool | None]]:
    """For each package that a build with the default and the chosen features reaches.

    None: only for some targets. `load` gives the package in a folder.
    """
    enabled: dict[str, dict[str, bool | None]] = {}
    pending: list[tuple[str, Package | None, str, bool | None]]
    pending = [(root.name, root, feature, True) for feature in ("", "default", *chosen)]
    while pending:
        name, package, feature, certainty = pending.pop()
        known = enabled.setdefault(name, {})
        if feature in known and (known[feature] or not certainty):
            continue
        known[feature] = certainty
        if not package:
            continue
        required = [f"dep:{key}" for key, d in package.dependencies.items() if not d.is_optional]
        # The empty name stands for the package itself; an optional dependency is a feature too.
        for entry in package.features.get(feature, [f"dep:{feature}"]) if feature else required:
            key, slash, wanted = entry.removeprefix("dep:").partition("/")
            dependency = package.dependencies.get(_identifier(key.rstrip("?")))
            if not slash and not entry.startswith("dep:"):
                pending.append((name, package, entry, certainty))
            elif dependency:
                is_weak = dependency.is_conditional or (key[-1] == "?" and dependency.is_optional)
                source = load(dependency.folder) if dependency.folder else None
                pending += [
                    (dependency.package, source, each, None if is_weak else certainty)
                    for each in ("", wanted, *dependency.features)
                ]
    return enabled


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
# rustc's AMD kernel ABI was still the older one in these. When it changed is not known.
_LAST_OLDER_RELEASE = 99
_LAST_OLDER_NIGHTLY = "2026-09-02"


@lru_cache(maxsize=1)
def _marks(text: bytes) -> frozenset[str]:
    """The signs of GPU code."""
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


@derived(1024)
def _toml(snapshot: Snapshot, path: str) -> dict[str, Any] | str:
    """The table, or what is wrong with the file."""
    try:
        text = snapshot.read_text(path)
        is_bare_channel = path.endswith("rust-toolchain") and "[" not in text
        return {"toolchain": {"channel": text.strip()}} if is_bare_channel else tomllib.loads(text)
    except (OSError, ValueError, RecursionError) as error:
        return f"{path}: {error}"


class _Files:
    """Looks upwards through some folders."""

    def __init__(self, snapshot: Snapshot, folders: Iterable[Path]) -> None:
        self._snapshot = snapshot
        self._folders = [str(folder).rstrip(os.sep) + os.sep for folder in folders]
        self.problems: list[str] = []

    def package(self) -> Package | None:
        manifests = self._each(MANIFEST)
        path, table = next(manifests, ("", {}))
        if not path:
            return None
        folder = Path(path).parent
        lines = (each for group in ([(path, table)], manifests) for each in group)
        shared_path, shared = next((each for each in lines if "workspace" in each[1]), (path, {}))
        inherited = _table(shared, "workspace", "dependencies")
        dependencies = {}
        for section in (*_table(table, "target").values(), table):
            for key, entry in _table(section, "dependencies").items():
                own = entry if isinstance(entry, dict) else {}
                base = _table(inherited, key) if own.get("workspace") else {}
                origin = Path(shared_path).parent if base else folder
                dependencies[_identifier(key)] = _dependency(key, own, base, origin)._replace(
                    is_conditional=section is not table
                )
        programs = [
            entry for kind in ("bin", "example") for entry in _list(table.get(kind)) if entry
        ]
        return Package(
            _identifier(str(_table(table, "package").get("name", ""))),
            str(folder),
            _joined(folder, _table(table, "lib").get("path", "src/lib.rs")),
            tuple(_joined(folder, _table(e)["path"]) for e in programs if "path" in _table(e)),
            dependencies,
            {name: _strings(each) for name, each in _table(table, "features").items()},
        )

    def configured_targets(self) -> tuple[tuple[Target, ...], str]:
        configurations = list(self._each(f".cargo{os.sep}config", f".cargo{os.sep}config.toml"))
        for path, table in configurations:
            if triples := _strings(_table(table, "build").get("target")):
                tables = [each for _, each in configurations]
                targets = tuple(filter(None, (_target(triple, tables) for triple in triples)))
                return targets, path if targets else ""
        return (), ""

    def pinned_compiler(self) -> tuple[Compiler | None, str]:
        path, table = next(self._each("rust-toolchain", "rust-toolchain.toml"), ("", {}))
        channel = str(_table(table, "toolchain").get("channel", ""))
        release = re.match(r"1\.(\d{1,4})\b", channel)
        date = re.search(r"\d{4}-\d\d-\d\d", channel)
        is_older = (release and int(release[1]) <= _LAST_OLDER_RELEASE) or (
            date and date[0] <= _LAST_OLDER_NIGHTLY
        )
        return (Compiler.RUSTC_1_95, path) if is_older else (None, "")

    def _each(self, *names: str) -> Iterator[tuple[str, dict[str, Any]]]:
        for path in (folder + name for folder in self._folders for name in names):
            if self._snapshot.is_file(path):
                table = _toml(self._snapshot, path)
                if isinstance(table, str):
                    self.problems.append(table)
                yield path, table if isinstance(table, dict) else {}


def _dependency(key: str, own: dict[str, Any], base: dict[str, Any], origin: Path) -> Dependency:
    entry = own | base
    features = [*_strings(base.get("features")), *_strings(own.get("features"))]
    has_default = entry.get("default-features", entry.get("default_features", True))
    return Dependency(
        _identifier(str(entry.get("package", key))),
        _joined(origin, entry["path"]) if "path" in entry else None,
        (*features, "default") if has_default else tuple(features),
        bool(own.get("optional")),
        False,
    )


def _target(triple: str, configurations: list[dict[str, Any]]) -> Target | None:
    if triple.startswith("spirv-unknown-"):
        return GPU_CRATES["spirv_std"]
    if triple not in (AMDGPU.triple, NVPTX.triple):
        return None
    # A target's own flags replace those of `build`. Nearer files come last, and so win.
    for keys in (("target", triple), ("build",)):
        tables = (_table(each, *keys) for each in reversed(configurations))
        if flags := [flag for table in tables for flag in _strings(table.get("rustflags"))]:
            named = re.findall(r"target[-_]cpu=(\S+)", " ".join(flags))
            found = find_target(named[-1]) if named else None
            return found if found and found.triple == triple else TARGETS[triple]
    return TARGETS[triple]


def _is_for_the_host(path: str, package: Package) -> bool:
    first = Path(path).relative_to(package.folder).parts[0]
    return first in ("build.rs", "tests", "benches") and path != package.library


def _table(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _strings(value: object) -> list[str]:
    return [each for each in _list(value) if isinstance(each, str)]


def _identifier(name: str) -> str:
    return name.replace("-", "_")


def _joined(folder: Path, relative: object) -> str:
    return os.path.normpath(folder / str(relative))
