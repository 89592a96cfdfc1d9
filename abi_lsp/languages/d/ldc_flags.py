"""Sorts LDC's flags. Each is applied, is known to move no argument, or is not modelled."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from abi_lsp.languages.packages import joined
from gpu_abi.model.targets import TARGETS, Target, find_target

DEBUG_PREFIX = "debug="  # Sets the identifiers of `debug (Name)` apart from those of `version`.


@dataclass
class LdcFlags:
    versions: set[str] = field(default_factory=set)
    import_folders: list[str] = field(default_factory=list)
    targets: dict[str, Target | None] = field(default_factory=dict)  # By name, as in `cuda-800`.
    bits: int | None = None  # Of `-m32` or `-m64`.
    triple: str = ""
    previews_in: bool = False
    unmodelled: list[str] = field(default_factory=list)


def sort_flags(words: Sequence[str], folder: Path, earlier: LdcFlags | None = None) -> LdcFlags:
    """Adds to `earlier`, if that is given."""
    found = earlier or LdcFlags()
    for word, name, value in _with_values(words):
        if name in ("d-version", "version") and "$" not in value:
            found.versions.update(value.split(","))
        elif name in ("d-debug", "debug"):
            found.versions.update(DEBUG_PREFIX + each for each in value.split(",") if each)
        elif name in _VERSIONS and value in ("", "true", "1"):
            found.versions.add(_VERSIONS[name])
        elif name in ("I", "extI"):
            found.import_folders.append(joined(folder, value))
        elif name == "mdcompute-targets":
            found.targets |= dict.fromkeys(value.split(","))
        elif name in ("m32", "m64"):
            found.bits = int(name[1:])
        elif name == "mtriple":
            found.triple = value
        elif name == "preview":
            found.previews_in |= not {"in", "all"}.isdisjoint(value.split(","))
        elif name not in _HARMLESS and not name.startswith(_HARMLESS_PREFIXES):
            if (name, value) not in _HARMLESS_VALUES:
                found.unmodelled.append(word)
    found.targets = {name: _target(name, found.bits) for name in found.targets}
    return found


def _target(name: str, bits: int | None) -> Target | None:
    found = re.fullmatch(r"(cuda|ocl|vulkan)-(\d{2,3})\d", name)
    if found and found[1] == "cuda":
        # LDC writes modern PTX even for sm_1x, so those are not our legacy targets.
        return find_target(f"sm_{max(int(found[2]), 20)}")
    return found and TARGETS[f"spirv{bits or 64}" if found[1] == "ocl" else "spirv-vulkan"]


def _with_values(words: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """Yields each flag as it is written, with its name and value. Source files are left out."""
    remaining = iter(words)
    for word in remaining:
        name, joint, value = word.lstrip("-").partition("=")
        if not word.startswith("-"):
            if word.startswith("@") or "$" in word:
                yield word, "", ""
            continue
        if name[:1] in ("I", "J", "L", "P") and not word.startswith("--"):
            name, joint, value = name[0], word[2:3], word[2:].removeprefix("=")
        yield word, name, next(remaining, "") if name in _WITH_VALUE and not joint else value


_VERSIONS = {"unittest": "unittest", "betterC": "D_BetterC"}
_WITH_VALUE = (
    *("I", "J", "L", "P", "Xcc", "d-version", "extI", "mdcompute-targets", "mtriple", "mattr"),
    *("mcpu", "preview", "revert", "conf"),
)
# Some of these set a `version`, such as `assert` or `D_AVX`. Those stay undecided.
_HARMLESS_TEXT = """
    J L P Xcc X Xf H HC HCd HCf Hd Hf Hkeep-all-bodies O O0 O1 O2 O3 O4 O5 Os Oz allinst boundscheck
    c checkaction color cov cov-increment d de defaultlib deps dip25 dip1000 dip1008 dllimport dw
    dwarf-version extern-std fcf-protection fdebug-prefix-map fdmd-trace-functions ffast-math
    ffat-lto-objects finstrument-functions flto flto-binary fp-contract frame-pointer
    fsave-optimization-record fsplit-stack fthread-model function-sections data-sections
    fvisibility fwarn-stack-size g gc gcc gdwarf gline-tables-only gs gx i ignore inline lib linker
    linkonce-templates linkonce-templates-aggressive lowmem main makedeps mattr mcpu
    mdcompute-file-prefix mixin mscrtlib noasm noboundscheck nogc o- od of op oq platformlib profile
    property release relocation-model shared singleobj static template-depth threads transition
    v v-cg vcolumns vgc vtemplates vv w wi wo
"""
_HARMLESS = frozenset(_HARMLESS_TEXT.split())
_HARMLESS_PREFIXES = (
    *("cache", "disable-", "enable-", "fno-", "fprofile-", "fsanitize", "ftime-trace", "fxray-"),
    *("link-", "output-", "polly", "verror"),
)
_HARMLESS_VALUES = (
    ("conf", ""),
    *(("revert", each) for each in ("dip25", "dip1000", "dtorfields")),
)
