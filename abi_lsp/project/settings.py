"""The one definition of every setting. The schema and the docs are made from it."""

import platform
import re
import sys
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from abi_lsp.project.wrappers import Role, Wrapper
from abi_lsp.resources import limits
from gpu_abi.hosts.apis import APIS
from gpu_abi.model.targets import (
    AMD_PROCESSORS,
    HOSTS,
    NVIDIA_SMS,
    TARGETS,
    Compiler,
    Target,
    find_target,
)
from gpu_abi.rules import RULES
from gpu_abi.rules.finding import Severity


class Settings(NamedTuple):
    """One layer of settings. None means that the layer does not say."""

    targets: tuple[Target, ...] | None = None
    compiler: Compiler | None = None
    hosts: tuple[str, ...] | None = None
    sdk: str | None = None
    flags: tuple[str, ...] | None = None
    path_flags: Mapping[str, tuple[str, ...]] | None = None
    target_flags: Mapping[str, tuple[str, ...]] | None = None
    ignored_flags: tuple[str, ...] | None = None
    rules: Mapping[str, Severity | None] | None = None
    exclude: tuple[str, ...] | None = None
    inlay_hints: bool | None = None
    time_limit: int | None = None
    background_index: bool | None = None
    wrappers: tuple[Wrapper, ...] | None = None


class SettingError(ValueError):
    pass


class Definition(NamedTuple):
    key: str
    description: str
    schema: Mapping[str, Any]
    example: str
    convert: Callable[[Any], Any]


def parse_target(name: object) -> Target:
    if target := find_target(_string(name)):
        return target
    hint = _suggestion(str(name), _TARGET_NAMES) or (
        f"; use a GPU such as gfx90a or sm_90, or one of {', '.join(TARGETS)}"
    )
    raise SettingError(f"unknown target `{name}`{hint}")


def parse_compiler(name: object) -> Compiler:
    names = [compiler.value for compiler in Compiler]
    if name not in names:
        raise SettingError(f"unknown compiler `{name}`; use one of {', '.join(names)}")
    return Compiler(name)


def parse_host(name: object) -> str:
    if found := _HOST.fullmatch(_string(name)):
        system = f"unknown-linux-{found['libc'] or 'gnu'}" if found["linux"] else "pc-windows-msvc"
        if (host := f"{_CPU_NAMES.get(found['cpu'], found['cpu'])}-{system}") in HOSTS:
            return host
    raise SettingError(f"unknown host `{name}`; use one of {', '.join(HOSTS)}")


def default_host() -> str:
    """Returns this machine's triple. macOS has no GPU toolchain, so it counts as Linux."""
    if sys.platform == "win32":
        return HOSTS[2]
    return HOSTS[1] if platform.machine() in ("aarch64", "arm64") else HOSTS[0]


def parse_settings(table: Mapping[str, object], origin: str) -> tuple[Settings, list[str]]:
    """Returns the valid settings, and a message for each of the others."""
    values: dict[str, Any] = {}
    problems = []
    definitions = {definition.key: definition for definition in DEFINITIONS}
    for key, value in table.items():
        if key not in definitions:
            problems.append(f"{origin}: unknown setting `{key}`{_suggestion(key, definitions)}")
            continue
        # In a table, each entry stands or falls alone.
        entries = [{k: v} for k, v in value.items()] if isinstance(value, dict) else [value]
        for entry in entries:
            try:
                converted = None if entry is None else definitions[key].convert(entry)
            except SettingError as error:
                problems.append(f"{origin}: `{key}`: {error}")
                continue
            name = key.replace("-", "_")
            values[name] = (
                values.get(name, {}) | converted if isinstance(entry, dict) else converted
            )
    return Settings(**values), problems


_TARGET_NAMES = [*TARGETS, *sorted(AMD_PROCESSORS), *(f"sm_{sm}" for sm in sorted(NVIDIA_SMS))]
_CPU_NAMES = {"amd64": "x86_64", "arm64": "aarch64", "arm": "armv7", "armv7a": "armv7"}
_CPU_NAMES |= dict.fromkeys(("i386", "i486", "i586"), "i686")
_HOST = re.compile(
    r"(?P<cpu>\w+)(?:-\w+)?-(?:(?P<linux>linux)(?:-(?P<libc>\w+))?|windows(?:-msvc[\d.]*)?)"
)
_SEVERITIES = [*(severity.value for severity in Severity), "off"]
_STRINGS = {"type": "array", "items": {"type": "string"}}


def _suggestion(word: str, known: Any) -> str:
    close = get_close_matches(word, known, n=1, cutoff=0.75)
    return f"; did you mean `{close[0]}`?" if close else ""


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise SettingError(f"expected a string, not `{value}`")
    return value


def _boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise SettingError(f"expected true or false, not `{value}`")
    return value


def _seconds(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise SettingError(f"expected a whole number of seconds, 1 or more, not `{value}`")
    return value


def _list_of(convert: Callable[[object], object]) -> Callable[[object], tuple[object, ...] | None]:
    def convert_list(value: object) -> tuple[object, ...] | None:
        if not isinstance(value, list):
            raise SettingError(f"expected a list, not `{value}`")
        return tuple(map(convert, value)) or None

    return convert_list


def _table(value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise SettingError(f"expected a table, not `{value}`")
    return value


def _path_flags(value: object) -> dict[str, object]:
    return {pattern: _list_of(_string)(flags) or () for pattern, flags in _table(value).items()}


def _target_flags(value: object) -> dict[str, object]:
    flags = {}
    for pattern, words in _path_flags(value).items():
        is_pattern = any(fnmatchcase(name, pattern) for name in _TARGET_NAMES)
        flags[pattern if is_pattern else parse_target(pattern).name] = words
    return flags


def _rules(value: object) -> dict[str, Severity | None]:
    rules = _table(value)
    for name, severity in rules.items():
        if name not in RULES:
            raise SettingError(f"unknown rule `{name}`{_suggestion(name, RULES)}")
        if severity not in _SEVERITIES:
            raise SettingError(f"`{name}` must be one of {', '.join(_SEVERITIES)}")
    return {name: None if level == "off" else Severity(level) for name, level in rules.items()}


def _wrapper(value: object) -> Wrapper:
    table, roles = _table(value), [role.value for role in Role]
    if set(table) != {"function", "api", "parameters"}:
        raise SettingError("each wrapper has the keys `function`, `api` and `parameters`")
    if (api := _string(table["api"])) not in APIS:
        raise SettingError(f"unknown API `{api}`; use one of {', '.join(APIS)}")
    names = _list_of(_string)(table["parameters"]) or ()
    if unknown := [name for name in names if name not in roles]:
        raise SettingError(f"unknown parameter `{unknown[0]}`; use {', '.join(roles)}")
    if Role.KERNEL.value not in names:
        raise SettingError("one of a wrapper's parameters has to be `kernel`")
    function = _string(table["function"]).replace("::", ".").rpartition(".")[2]
    return Wrapper(function, APIS[api], tuple(map(Role, names)))


DEFINITIONS = (
    Definition(
        "targets",
        "GPUs or triples to answer for. By default they come from the compile command; "
        "failing that, CUDA and D use `sm_80`, and everything else `gfx942`.",
        _STRINGS,
        '["gfx90a", "sm_90"]',
        _list_of(parse_target),
    ),
    Definition(
        "compiler",
        "The compiler to model. By default `nvcc` for CUDA on NVIDIA, the project's toolchain for "
        "Rust, `ldc-1.42` for D, and otherwise `clang-23`.",
        {"type": "string", "enum": [compiler.value for compiler in Compiler]},
        '"clang-22"',
        parse_compiler,
    ),
    Definition(
        "hosts",
        "Host triples. Answers are for the first. By default this machine.",
        _STRINGS,
        '["x86_64-pc-windows-msvc"]',
        _list_of(parse_host),
    ),
    Definition(
        "sdk",
        "`auto` uses an installed CUDA or ROCm if its headers parse, `none` always uses the "
        "stand-in headers, and a folder names the SDK.",
        {"type": "string", "default": "auto"},
        '"none"',
        _string,
    ),
    Definition(
        "flags",
        "Compiler flags for every file, added to those of its compile command.",
        _STRINGS,
        '["-Iinclude", "-DUSE_DOUBLE"]',
        _list_of(_string),
    ),
    Definition(
        "path-flags",
        "More flags for the files that match a pattern, written as in `.gitignore`.",
        {"type": "object", "additionalProperties": _STRINGS},
        '{ "device/*.c" = ["--target=amdgcn-amd-amdhsa"] }',
        _path_flags,
    ),
    Definition(
        "target-flags",
        "More flags for the targets that match a name or a pattern, in the host's pass too.",
        {"type": "object", "additionalProperties": _STRINGS},
        '{ "gfx*" = ["-DUSE_HIP"] }',
        _target_flags,
    ),
    Definition(
        "ignored-flags",
        "Flags that abi-lsp does not model and that you know to change no type. `*` matches "
        "anything.",
        _STRINGS,
        '["-fvendor-*"]',
        _list_of(_string),
    ),
    Definition(
        "rules",
        "The severity of each rule, or `off`.",
        {
            "type": "object",
            "properties": {name: {"type": "string", "enum": _SEVERITIES} for name in RULES},
            "additionalProperties": False,
        },
        '{ kernel-byref = "off" }',
        _rules,
    ),
    Definition(
        "exclude",
        "Files to skip in folders and to keep quiet about, written as in `.gitignore`.",
        _STRINGS,
        '["third_party/"]',
        _list_of(_string),
    ),
    Definition(
        "inlay-hints",
        "Show each parameter's offset or registers, and each struct's holes, in the editor.",
        {"type": "boolean", "default": True},
        "false",
        _boolean,
    ),
    Definition(
        "time-limit",
        "The seconds of processor time after which the analysis of one file is stopped.",
        {"type": "integer", "minimum": 1, "default": limits.ANALYSIS_SECONDS},
        "300",
        _seconds,
    ),
    Definition(
        "background-index",
        "Read the workspace's other files in the background, once a GPU file is open. Headers then "
        "list the instantiations of all their includers, and types are compared across files.",
        {"type": "boolean", "default": True},
        "false",
        _boolean,
    ),
    Definition(
        "wrappers",
        "Functions that launch a kernel, set one of its arguments or look it up, and that abi-lsp "
        "cannot see through. [Launches](launches.md#wrappers) explains the keys.",
        {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {
                    "function": {"type": "string"},
                    "api": {"type": "string", "enum": list(APIS)},
                    "parameters": {
                        "type": "array",
                        "items": {"type": "string", "enum": [role.value for role in Role]},
                    },
                },
                "required": ["function", "api", "parameters"],
                "additionalProperties": False,
            },
        },
        '[{ function = "run", api = "cupy", parameters = ["kernel", "grid", "block", "..."] }]',
        _list_of(_wrapper),
    ),
)
