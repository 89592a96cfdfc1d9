"""Translates nvcc, hipcc, clang and clang-cl command lines.

Only flags on the allow-list come out, so a project cannot make libclang load a plugin, write a
file or run a program.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from abi_lsp.project.settings import SettingError, parse_host
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Compiler, Target, find_target


@dataclass
class Build:
    """What a command line says."""

    search_flags: list[str] = field(default_factory=list)  # Each followed by its absolute path.
    other_flags: list[str] = field(default_factory=list)
    language: Language | None = None
    driver_language: Language | None = None  # What the driver makes of a `.cpp` file.
    processors: list[Target] = field(default_factory=list)
    triple: Target | None = None  # Set if the whole compilation is for a GPU.
    compiler: Compiler | None = None
    host: str | None = None
    sdk: str | None = None
    origins: dict[str, str] = field(default_factory=dict)  # Of the fields that came from elsewhere.
    unmodelled: list[str] = field(default_factory=list)  # These change the ABI in unknown ways.

    @property
    def targets(self) -> tuple[Target, ...]:
        return tuple(dict.fromkeys(self.processors)) or ((self.triple,) if self.triple else ())


def translate_command(snapshot: Snapshot, words: Sequence[str], folder: Path) -> Build:
    """Translates a whole command, whose first word names the compiler.

    That program is never run."""
    words = list(words)
    while words and _program(words[0]) in _LAUNCHERS:
        del words[0]
    program = _program(words[0]) if words else ""
    translator = _Translator(snapshot, folder, program)
    build = translator.build
    if program == "nvcc":
        build.compiler = Compiler.NVCC
        build.sdk = str(Path(words[0]).parent.parent) if Path(words[0]).is_absolute() else None
    elif program.startswith("hipcc"):
        build.driver_language = Language.HIP
    elif "clang" in program:
        build.compiler = Compiler.CLANG_22 if program.endswith("-22") else Compiler.CLANG_23
    if translator.is_cl:
        build.host = parse_host("x86_64-pc-windows-msvc")
    return translator.translate(words[1:])


def translate_flags(snapshot: Snapshot, words: Sequence[str], folder: Path) -> Build:
    return _Translator(snapshot, folder, "").translate(words)


def split_words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if _WINDOWS_PATH.search(command):
        lexer.escape = ""
    return list(lexer)


_LAUNCHERS = {"ccache", "sccache", "distcc", "icecc", "buildcache", "env"}
_WINDOWS_PATH = re.compile(r"[A-Za-z]:\\\w|\w\\\w+\\\w")
_MAX_RESPONSE_FILES = 100

# Each spelling of an option that takes a value, and the name that we handle it by.
_OPTIONS = {
    spelling: spellings[0]
    for spellings in map(
        str.split,
        (
            "-I --include-path --include-directory",
            "-isystem --system-include -imsvc -external:I",
            "-iquote",
            "-idirafter",
            "-include --pre-include -imacros --include -FI",
            "--sysroot",
            "-D --define-macro",
            "-U --undefine-macro",
            "-std --std -std:",
            "-x --x",
            "-target --target -triple",
            "-arch --gpu-architecture --offload-arch --cuda-gpu-arch --amdgpu-target --offload",
            "-arch -mcpu -march -target-cpu",
            "-gencode --generate-code",
            "-rdc --relocatable-device-code",
            "--cuda-path --rocm-path --hip-path",
            "--options-file -optf",
            "-Xcompiler --compiler-options",
            "ignored -o -MF -MT -MQ -Xlinker -Xptxas -Xcudafe -Xfatbin -Xnvlink -mllvm -Xarch_host",
            "ignored -include-pch -ccbin -load -plugin -add-plugin -aux-triple -Xoffload-linker",
        ),
    )
    for spelling in spellings
}
_JOINED = ("-isystem", "-iquote", "-idirafter", "-imsvc", "-external:I", "-std:", "-FI")
_JOINED_LETTERS = ("-I", "-D", "-U", "-x")
_LANGUAGES = {
    "cu": Language.CUDA,
    "cuda": Language.CUDA,
    "hip": Language.HIP,
    "cl": Language.OPENCL,
    "clcpp": Language.OPENCL,
    "c": Language.C,
    "c++": Language.CXX,
}
_PASSED_ON = re.compile(
    r"""-f(?:no-)?(?:short-enums|short-wchar|(?:un)?signed-char|char8_t|ms-extensions|declspec
                   |exceptions|rtti|gpu-rdc|cuda-host-device-constexpr)
    | -fpack-struct(?:=\d+)? | -fexperimental-max-bitint-width=\d+
    | -f(?:template|bracket)-depth=\d+
    | --gpu-max-threads-per-block=\d+ | -cl-std=[\w.+]+ | -cl-fast-relaxed-math | -cl-ext=[\w+,-]+
    | -stdlib=lib(?:std)?c\+\+""",
    re.VERBOSE,
)
_FRONT_END_ONLY = ("-cl-ext=", "-fexperimental-max-bitint-width=")
_UNMODELLED = re.compile(
    r"-m32|-mms-bitfields|-fcuda-short-ptr|-fc\+\+-abi=.*|-fclang-abi-compat=\d.*"
    r"|-ffine-grained-bitfield-accesses|-mlong-double-\d+|[-/]Zp\d*"
)
_RELOCATABLE = {"-dc", "--device-c", "-fcuda-rdc"}


def _program(word: str) -> str:
    return PureWindowsPath(word).name.lower().removesuffix(".exe").removesuffix(".bat")


class _Translator:
    def __init__(self, snapshot: Snapshot, folder: Path, program: str) -> None:
        self._snapshot = snapshot
        self.build = Build()
        self.is_cl = program == "cl" or program.startswith("clang-cl")
        self._is_nvcc = program == "nvcc"
        self._folder = folder
        self._response_files: list[str] = []

    def translate(self, words: Sequence[str]) -> Build:
        # `-Xclang -include -Xclang pch.h` is `-include pch.h`, for our purposes.
        pending = (word for word in words if word not in ("-Xclang", "-Xarch_device"))
        for word in pending:
            if self.is_cl and word.startswith("/"):
                word = (
                    word.removeprefix("/clang:") if word.startswith("/clang:") else f"-{word[1:]}"
                )
            if word.startswith("@"):
                self._read_response_file(word[1:])
            elif _PASSED_ON.fullmatch(word):
                self.build.other_flags += ["-Xclang"] * word.startswith(_FRONT_END_ONLY) + [word]
            elif _UNMODELLED.fullmatch(word):
                self.build.unmodelled.append(word)
            elif word in _RELOCATABLE:
                self.build.other_flags.append("-fgpu-rdc")
            elif option := _option(word, pending):
                name, value = option
                is_list = name == "-arch" or (self._is_nvcc and name in _NVCC_LISTS)
                for item in value.split(",") if is_list else [value]:
                    self._apply(name, item)
        return self.build

    def _apply(self, name: str, value: str) -> None:
        build = self.build
        if not value or "\0" in value:
            return
        match name:
            case "-I" | "-isystem" | "-iquote" | "-idirafter" | "--sysroot":
                build.search_flags += [name, self._absolute(value)]
            case "-include" if not {'"', "\n"} & set(value):
                is_here = self._snapshot.is_file(self._absolute(value))
                build.other_flags += [name, self._absolute(value) if is_here else value]
            case "-D" | "-U":
                build.other_flags.append(name + value)
            case "-std" if re.fullmatch(r"(?:c|gnu)(?:\+\+)?(?:\d[\da-z]|latest)", value):
                build.other_flags.append(f"-std={value.replace('latest', '2c')}")
            case "-x":
                build.language = _LANGUAGES.get(value, build.language)
            case "-target":
                self._set_triple(value)
            case "-arch":
                self._add_processor(value)
            case "-gencode":
                for processor in re.findall(r"sm_\w+", value) or re.findall(r"compute_\w+", value):
                    self._add_processor(processor)
            case "-rdc" if value == "true":
                build.other_flags.append("-fgpu-rdc")
            case "--cuda-path":
                build.sdk = self._absolute(value)
            case "--options-file":
                self._read_response_file(value)
            case "-Xcompiler":
                self.translate(value.replace(",", " ").split())

    def _set_triple(self, triple: str) -> None:
        if target := find_target(triple):
            self.build.triple = target
            return
        try:
            self.build.host = parse_host(triple)
        except SettingError:
            self.build.unmodelled.append(f"--target={triple}")

    def _add_processor(self, name: str) -> None:
        if target := find_target(name.replace("compute_", "sm_")):
            self.build.processors.append(target)

    def _read_response_file(self, name: str) -> None:
        path = self._absolute(name)
        seen = self._response_files
        if path in seen or len(seen) >= _MAX_RESPONSE_FILES:
            return
        seen.append(path)
        if self._snapshot.is_file(path):
            self.translate(split_words(self._snapshot.read_text(path)))

    def _absolute(self, path: str) -> str:
        return self._snapshot.normal_path(str(self._folder / path))


_NVCC_LISTS = {"-I", "-isystem", "-include", "-D", "-U", "--options-file"}


def _option(word: str, following: Iterator[str]) -> tuple[str, str] | None:
    if not word.startswith("-"):
        return None
    if word in _OPTIONS:
        return _OPTIONS[word], next(following, "")
    spelling, equals, value = word.partition("=")
    if equals and spelling in _OPTIONS:
        return _OPTIONS[spelling], value
    prefix = next((p for p in (*_JOINED, *_JOINED_LETTERS) if word.startswith(p)), None)
    return (_OPTIONS[prefix], word[len(prefix) :]) if prefix else None
