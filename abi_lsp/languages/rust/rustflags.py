"""Sorts rustc's flags. Each is applied, is known to move no argument, or is not modelled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from abi_lsp.languages.rust.attributes import Option, parse_attribute


@dataclass
class RustFlags:
    options: set[Option] = field(default_factory=set)  # Of `--cfg`.
    processor: str | None = None
    panic: str | None = None
    randomizes_layout: bool = False
    for_backend: list[str] = field(default_factory=list)  # Only rustc's own back end is in doubt.
    unmodelled: list[str] = field(default_factory=list)


def sort_flags(words: Sequence[str]) -> RustFlags:
    found = RustFlags()
    for flag, value in _with_values(words):
        written = f"{flag} {value}".strip()
        if flag in ("-C", "-Z"):
            name, _, value = value.partition("=")
            flag += name.replace("_", "-")
        if flag == "--cfg" and (option := parse_attribute(f"#[{value}]".encode(errors="replace"))):
            found.options.add((option.name, option.value))
        elif flag == "-Ctarget-cpu":
            found.processor = value
        elif flag == "-Cpanic":
            found.panic = value
        elif flag == "-Zrandomize-layout":
            found.randomizes_layout = value not in ("n", "no", "off", "false")
        elif flag in ("-Zcodegen-backend", "-Cllvm-args", "-Cpasses"):
            found.for_backend.append(written)
        elif flag not in _HARMLESS:
            found.unmodelled.append(written)
    return found


def _with_values(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    remaining = iter(words)
    for word in remaining:
        is_long = word.startswith("--") or not word.startswith("-")
        flag, joint, value = word.partition("=") if is_long else (word[:2], "", word[2:])
        flag = "-C" if flag == "--codegen" else flag
        if flag in (*_HARMLESS_WITH_VALUE, "-C", "-Z", "--cfg"):
            yield flag, value if value or joint else next(remaining, "")
        elif word:
            yield word, ""


_HARMLESS_WITH_VALUE_TEXT = """
    -A -W -D -F -L -l --allow --warn --force-warn --deny --forbid --cap-lints --check-cfg --color
    --crate-type --diagnostic-width --emit --error-format --extern --json --remap-path-prefix
    --remap-path-scope --sysroot
"""
# Some of these set a `cfg`, such as `debug_assertions` or `target_feature`. Those stay undecided.
_HARMLESS_CODEGEN_TEXT = """
    ar code-model codegen-units collapse-macro-debuginfo control-flow-guard debug-assertions
    debuginfo default-linker-libraries dlltool dwarf-version embed-bitcode extra-filename
    force-frame-pointers force-unwind-tables incremental inline-threshold instrument-coverage
    jump-tables link-arg link-args link-dead-code link-self-contained linker linker-features
    linker-flavor linker-plugin-lto lto metadata no-prepopulate-passes no-redzone no-stack-check
    no-vectorize-loops no-vectorize-slp opt-level overflow-checks prefer-dynamic profile-generate
    profile-use relocation-model relro-level remark rpath save-temps split-debuginfo strip
    symbol-mangling-version target-feature unsafe-allow-abi-mismatch
"""
_HARMLESS_UNSTABLE_TEXT = """
    allow-features always-encode-mir binary-dep-depinfo crate-attr cross-crate-inline-threshold
    dylib-lto emit-stack-sizes fewer-names fmt-debug function-sections inline-llvm inline-mir
    inline-mir-hint-threshold inline-mir-threshold layout-seed location-detail macro-backtrace
    merge-functions mir-enable-passes mir-opt-level next-solver polonius pre-link-arg pre-link-args
    print-mono-items print-type-sizes proc-macro-backtrace remap-cwd-prefix saturating-float-casts
    self-profile share-generics thinlto threads time-passes trap-unreachable tune-cpu ub-checks
    unstable-options verify-llvm-ir
"""
_HARMLESS_WITH_VALUE = frozenset(_HARMLESS_WITH_VALUE_TEXT.split())
_HARMLESS = _HARMLESS_WITH_VALUE.union(
    ("-O", "-g", "-v", "--verbose"),
    (f"-C{name}" for name in _HARMLESS_CODEGEN_TEXT.split()),
    (f"-Z{name}" for name in _HARMLESS_UNSTABLE_TEXT.split()),
)
