"""Finds which rustc would compile a file, in rustup's order. Files are read; nothing is run."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from abi_lsp.languages.packages import Manifest, table_at
from abi_lsp.languages.rust.manifests import read_toml, strings, tool_home
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import Compiler


def find_compiler(
    snapshot: Snapshot, path: str, configurations: Sequence[Manifest]
) -> tuple[Compiler, str]:
    """Returns the compiler and its origin: `RUSTC`, unless it has the older AMD kernel ABI."""
    home = tool_home(snapshot, "RUSTUP_HOME", ".rustup")
    name, origin = next(_selections(snapshot, path, configurations, home), ("", ""))
    if not origin:
        return Compiler.RUSTC, "the default, as no toolchain was found"
    installed = (_version_in(snapshot, str(each)) for each in _sysroots(snapshot, name, home))
    versions = sorted(set(filter(None, installed)))
    if not versions and _NUMBERED_CHANNEL.match(name):
        versions = [name]  # rustup would install just that.
    if not versions:
        return Compiler.RUSTC, f"{origin}, but no version of it was found"
    origin = f"{origin}: {', '.join(versions)}"
    if all(map(_has_older_abi, versions)):
        return Compiler.RUSTC_1_95, origin
    return Compiler.RUSTC, f"{origin}, which may have either AMD kernel ABI"


# The newer AMD kernel ABI was proposed on this day, after this release had branched.
_LAST_OLDER_NIGHTLY = "2026-09-02"
_LAST_OLDER_RELEASE = 99

_NUMBERED_CHANNEL = re.compile(r"1\.\d+|(?:nightly|beta|stable)-\d{4}-\d\d-\d\d")
_VERSION = rb"(1\.\d{1,4}\.\d+(?:-[\w.]+)?(?: \(\w+ \d{4}-\d\d-\d\d\))?)"
_IN_CHANNEL_MANIFEST = re.compile(rb'\[pkg\.rustc\]\s*version\s*=\s*"' + _VERSION)
_AFTER_RUSTC = re.compile(rb"rustc " + _VERSION)
_IN_LIBRARY_NAME = re.compile(rb"-rust-" + _VERSION)


def _selections(
    snapshot: Snapshot, path: str, configurations: Sequence[Manifest], home: Path
) -> Iterator[tuple[str, str]]:
    """Yields a toolchain's name or absolute folder, and what selects it, the strongest first."""
    named = [(snapshot.variable(name), f"`{name}`") for name in ("RUSTC", "CARGO_BUILD_RUSTC")]
    for file in configurations:
        for program in strings(table_at(file.table, "build").get("rustc")):
            is_path = len(Path(program).parts) > 1
            named.append(
                (str(file.path.parents[1] / program) if is_path else program, str(file.path))
            )
    chosen, origin = next((each for each in named if each[0]), (None, ""))
    if chosen and (sysroot := _sysroot_of_program(snapshot, chosen)) is not None:
        yield sysroot, origin
    if name := snapshot.variable("RUSTUP_TOOLCHAIN"):
        yield name, "`RUSTUP_TOOLCHAIN`"
    settings = read_toml(snapshot, str(home / "settings.toml"))
    table = settings.table if settings else {}
    for folder in Path(snapshot.real_path(str(Path(path).parent)), "_").parents:
        for key in (str(folder), f"\\\\?\\{folder}"):  # The second is how Windows spells it.
            for name in strings(table_at(table, "overrides").get(key)):
                yield name, f"rustup's override for {folder}"
        if pinned := _toolchain_file_in(snapshot, folder):
            if pinned[0] is None:
                break  # It only lists components, for the default toolchain.
            yield pinned[0], pinned[1]
    for name in strings(table.get("default_toolchain")):
        yield name, f"rustup's default toolchain, `{name}`"
    if sysroot := _sysroot_of_program(snapshot, "rustc"):
        yield sysroot, f"the rustc on `PATH`, in {sysroot}"


def _toolchain_file_in(snapshot: Snapshot, folder: Path) -> tuple[str | None, str] | None:
    """Returns what the file selects, which is empty if it is broken, and its path."""
    for path in (str(folder / name) for name in ("rust-toolchain", "rust-toolchain.toml")):
        if file := read_toml(snapshot, path):
            if file.problem:
                words = (snapshot.read(path) or b"").decode("utf-8-sig", "replace").split()
                return words[0] if len(words) == 1 and not file.path.suffix else "", path
            toolchain = table_at(file.table, "toolchain")
            names = strings(toolchain.get("channel"))
            names += [str(folder / each) for each in strings(toolchain.get("path"))]
            return names[0] if names else None if toolchain else "", path
    return None


def _sysroot_of_program(snapshot: Snapshot, program: str) -> str | None:
    """Returns None for rustup's proxy, and an empty name for a program that is not found."""
    folders = (snapshot.variable("PATH") or "").split(os.pathsep)
    places = (Path(folder, program + end) for folder in folders for end in ("", ".exe"))
    found = next((p for p in places if p.is_absolute() and snapshot.is_file(str(p))), None)
    if not found:
        return ""
    real = Path(snapshot.real_path(str(found)))
    is_proxy = snapshot.is_file(str(real.with_stem("rustup")))
    return None if is_proxy else str(real.parent.parent)


def _sysroots(snapshot: Snapshot, name: str, home: Path) -> list[Path]:
    """Finds a channel's folders. Each has a host's triple after the channel's name."""
    if Path(name).is_absolute():
        return [Path(name)]
    pattern = re.compile(re.escape(name) + r"(?:-(?!beta)[a-z][\w.]*(?:-[\w.]+){1,3})?")
    entries = snapshot.entries(str(home / "toolchains")) or ()
    return [home / "toolchains" / each.name for each in entries if pattern.fullmatch(each.name)]


@derived(8)
def _version_in(snapshot: Snapshot, sysroot: str) -> str | None:
    for pattern, text in _texts_with_version(snapshot, Path(sysroot)):
        if found := pattern.search(text or b""):
            return found[1].decode()
    return None


def _texts_with_version(
    snapshot: Snapshot, sysroot: Path
) -> Iterator[tuple[re.Pattern[bytes], bytes | None]]:
    rustlib = sysroot / "lib" / "rustlib"
    yield _IN_CHANNEL_MANIFEST, snapshot.read(str(rustlib / "multirust-channel-manifest.toml"))
    # Every compiled library names the compiler that made it. These are the smallest.
    for target in snapshot.entries(str(rustlib), ()) or ():
        folder = rustlib / target.name / "lib"
        for entry in snapshot.entries(str(folder), (".rlib", ".rmeta")) or ():
            if entry.name.startswith(("libcfg_if-", "librustc_std_workspace_core-")):
                yield _AFTER_RUSTC, snapshot.read(str(folder / entry.name))
    yield _AFTER_RUSTC, snapshot.read(str(sysroot / "share/man/man1/rustc.1"))
    for entry in snapshot.entries(str(sysroot / "lib"), (".so", ".dylib")) or ():
        yield _IN_LIBRARY_NAME, os.fsencode(Path(entry.name).stem)


def _has_older_abi(version: str) -> bool:
    release = re.match(r"1\.(\d{1,4})\b", version)
    date = re.search(r"\d{4}-\d\d-\d\d", version)
    is_old_release = bool(release and int(release[1]) <= _LAST_OLDER_RELEASE)
    return is_old_release or bool(date and date[0] <= _LAST_OLDER_NIGHTLY)
