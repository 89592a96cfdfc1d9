"""Whether a D file is GPU code, and for which targets its dub package compiles it."""

import re
from itertools import chain
from pathlib import Path

from abi_lsp.languages.builds import Discovery, Inquiry, Interest
from abi_lsp.languages.d.dub import DubBuild, builds_of
from abi_lsp.languages.d.ldc_flags import sort_flags
from abi_lsp.languages.flags import Build, flags_of_compiler
from abi_lsp.project.settings import SettingError, default_host, parse_host
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Family, Toolchain


def discover_build(inquiry: Inquiry) -> Discovery:
    snapshot, path, text, interest, *_ = inquiry
    if b"compute" in text and _is_compute_module(text):
        reason = "its `@compute` attribute"
    elif is_make_rule(text):
        return Discovery(None, "it is a dependency file for make", Build())
    elif interest is Interest.FORCED:
        reason = "the target on the command line"
    else:
        return Discovery(None, "the module has no `@compute` attribute", Build())
    builds = builds_of(snapshot, path, default_host())
    named = [
        (build.recipe, *entry)
        for build in chain(*builds.by_root)
        for way in build.ways
        for entry in way.targets.items()
    ]
    given = sort_flags(flags_of_compiler(Language.D, inquiry.given, None), Path()).targets
    named = [("the settings", *entry) for entry in given.items()] or named
    unknown = (
        f"{file}: `{name}` is not a known target" for file, name, known in named if not known
    )
    found = Build(processors=[target for _, _, target in named if target])
    problems = tuple(dict.fromkeys((*builds.problems, *unknown)))
    return Discovery(Language.D, reason, found, named[0][0] if named else "", problems)


def build_obstacle(build: DubBuild, toolchain: Toolchain) -> str:
    """Returns why nothing can be answered for this build, if that is so."""
    if toolchain.has_32_bit_host and toolchain.target.pointer_size == 8:
        return "on a 32-bit host LDC emits 32-bit code, which is modelled only for `spirv32`"
    for way in build.ways:
        if way.unmodelled:
            return f"LDC's flag `{way.unmodelled[0]}` may change it, and is not modelled"
        if way.triple and _host(way.triple) != toolchain.host:
            return f"`-mtriple={way.triple}` is not the host that the setting `hosts` names"
        if way.bits == 32 and toolchain.target.family in (Family.NVPTX, Family.VULKAN):
            return f"`-m32` is not modelled for {toolchain.target.family.value}"
    return ""


def is_make_rule(text: bytes) -> bool:
    """Returns whether the text is a dependency file for make, which also has the suffix `.d`."""
    return bool(_MAKE_RULE.match(text))


def _host(triple: str) -> str | None:
    try:
        return parse_host(triple)
    except SettingError:
        return None


def _is_compute_module(text: bytes) -> bool:
    from abi_lsp.languages.d.lexing import cleaned  # Most D files do not get this far.

    header = cleaned(text).partition(b";")[0]
    return bool(_COMPUTE.search(header) and re.search(rb"\bmodule\b", header))


_COMPUTE = re.compile(rb"@\s*(?:\([^;]{0,200}?)?\bcompute\b")
_MAKE_RULE = re.compile(rb"(?!/[/*+]|#)[^\s;:./]*+[./][^;:\n]*+:(?:\s|\Z)")
