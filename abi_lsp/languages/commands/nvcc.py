"""Reads nvcc's own options, and works out the command that it gives to the host compiler."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from abi_lsp.languages.commands import gnu_options
from abi_lsp.languages.commands import nvcc_options as options
from abi_lsp.languages.commands.context import Context
from abi_lsp.languages.commands.gnu import read_gnu
from abi_lsp.languages.commands.microsoft import as_gnu
from abi_lsp.languages.commands.programs import find_program, note_cross_host
from abi_lsp.languages.commands.words import split_words
from abi_lsp.languages.flags import Doubt
from abi_lsp.project.sdks import CudaVersion
from gpu_abi.model.targets import WINDOWS_HOST, Target

_ITEM = re.compile(r'(?:\\.|"(?:\\.|[^"\\])*"?|[^,])+')
_ESCAPE = re.compile(r'\\([,"])')
_ARCHITECTURE = re.compile(r"(sm|compute|lto)_(\w+)")
_PATHS = ("-I", "-isystem", "-include")
_VIRTUAL = re.compile(r'arch=["\\]*(\w+)')
_CPLUSPLUS = Doubt(
    "cl sets to 199711 unless it is given `/Zc:__cplusplus`",
    "Test `_MSVC_LANG` too, or add that flag",
    ("__cplusplus",),
    (199711, 201703, 202002),
)


class Driver(Enum):
    NVCC = auto()
    WRAPPER = auto()  # It takes GCC's spelling of `-D`, and hands the rest to nvcc.
    SETTINGS = auto()  # The flags may be for any compiler.


def has_nvcc_options(words: Iterable[str]) -> bool:
    names = (word.partition("=")[0] for word in words)
    return any(
        options.WITH_VALUE.get(name) in ("-gencode", "-Xcompiler", "-ccbin")
        or "-D__CUDACC_EXTENDED_LAMBDA__" in options.SWITCHES.get(name, ())
        for name in names
    ) or any(word.startswith(("-arch=sm_", "--gpu-architecture=")) for word in words)


def read_nvcc(context: Context, words: Iterable[str], driver: Driver, version: CudaVersion) -> None:
    _Reader(context, driver, version).read(words)


class _Reader:
    def __init__(self, context: Context, driver: Driver, version: CudaVersion) -> None:
        self._context, self._driver, self._version = context, driver, version
        self._pending: deque[str] = deque()
        self._last: dict[str, str] = {}  # The value of each option of which the last one counts.
        self._codes: list[str] = []
        self._generated: list[tuple[str, list[str]]] = []  # Each architecture, with its codes.
        # The host compiler gets these lists in this order.
        self._implied: list[str] = []
        self._forwarded: list[str] = []
        self._unknown: list[str] = []
        self._own: list[str] = []

    def read(self, words: Iterable[str]) -> None:
        context, last = self._context, self._last
        self._pending.extend(context.expanded(words))
        while self._pending:
            self._read_word(self._pending.popleft())
        if last.get("-dopt") == "on":
            self._implied = [word for word in self._implied if word != "-D__CUDACC_DEBUG__"]
        if last.get("-O", "0") != "0":
            self._own.insert(0, f"-O{last['-O']}")
        if last.get("-default-stream") == "per-thread":
            self._own.append("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1")
        if named := last.get("-ccbin"):
            context.build.host_program = find_program(context, named)
            note_cross_host(context, named)
        self._add_targets()
        self._forwarded += self._unknown
        forwarded: Iterable[str] = self._forwarded
        if context.is_windows or any(word.startswith("/") for word in self._forwarded[:1]):
            forwarded = as_gnu(context, self._forwarded)
        if context.is_windows and self._driver is not Driver.SETTINGS:
            context.build.host = WINDOWS_HOST
            if not any(word[1:] == "Zc:__cplusplus" for word in self._forwarded):
                context.add_doubt(_CPLUSPLUS)
        if self._driver is Driver.SETTINGS:
            read_gnu(context, [*self._implied, *forwarded], is_under_nvcc=True)
            read_gnu(context, self._own)
        else:
            read_gnu(context, [*self._implied, *forwarded, *self._own], is_under_nvcc=True)

    def _read_word(self, word: str) -> None:
        name, value = self._option(word)
        if word in options.SWITCHES:
            self._implied += options.SWITCHES[word]
        elif name:
            is_list = name in options.LISTS and (self._driver is Driver.NVCC or name != "-D")
            if is_list and self._driver is Driver.SETTINGS and name in _PATHS and "," in value:
                path, snapshot = self._context.absolute(value), self._context.snapshot
                is_list = not (snapshot.is_folder(path) or snapshot.is_file(path))
            for item in _ITEM.findall(value) if is_list else [value]:
                self._apply(name, _ESCAPE.sub(r"\1", item) if is_list else item)
        elif word.startswith("-") or self._driver is Driver.SETTINGS or self._context.is_windows:
            has_value = word in gnu_options.WITH_VALUE or word.startswith("-Xarch_")
            others = self._own if self._driver is Driver.SETTINGS else self._unknown
            others += [word, self._next()] if has_value else [word]
        else:
            self._context.note_operand(word)

    def _option(self, word: str) -> tuple[str, str]:
        """Returns the name and the value of an option of nvcc's that has one."""
        spelling, equals, value = word.partition("=")
        if word in options.SWITCHES or not word.startswith("-"):
            return "", ""
        if word in ("-O", "-Werror") and self._driver is not Driver.NVCC:
            return "", ""  # GCC's have no value.
        if spelling in options.WITH_VALUE:
            return options.WITH_VALUE[spelling], value if equals else self._next()
        prefix = word[:2]
        is_joined = prefix in options.JOINED and (prefix[1] not in "Omt" or word[2:].isdigit())
        return (options.WITH_VALUE[prefix], word[2:]) if is_joined else ("", "")

    def _next(self) -> str:
        return self._pending.popleft() if self._pending else ""

    def _apply(self, name: str, value: str) -> None:
        context = self._context
        match name:
            case "-I" | "-isystem" | "-include":
                self._own += [name, value.replace('"', "")]
            case "-D" | "-U" | "-x":
                self._own += [name, value]
            case "-m":
                self._own.append(name + value)
            case "-O" if self._driver is Driver.SETTINGS:
                self._own.append(name + value)
            case "-std" | "-stdlib" | "-ftemplate-depth":
                self._implied.append(f"{name}={value}")
            case "-rdc":
                self._implied.append("-fgpu-rdc" if value == "true" else "-fno-gpu-rdc")
            case "-Xcompiler":
                self._forwarded += split_words(value, is_windows=context.is_windows)
            case "-Xcudafe":
                for option in value.replace('"', "").split():
                    if option.startswith("-") and not option.startswith(options.FRONT_END_MESSAGES):
                        context.doubt_everything(f"-Xcudafe {option}")
            case "-optf":
                words = context.expanded(["@" + value.replace('"', "")])
                self._pending.extendleft(reversed([*words]))
            case "-gencode":
                virtual = _VIRTUAL.search(value)
                codes = _VIRTUAL.sub("", value)
                self._generated.append((virtual[1] if virtual else value, [codes]))
            case "-code":
                self._codes.append(value)
            case _:
                self._last[name] = value

    def _add_targets(self) -> None:
        context, generated = self._context, self._generated
        named = self._last.get("-arch", "")
        if named in ("all", "all-major"):
            gpus = options.all_gpus(self._version, is_major_only=named != "all")
            generated += [(gpu, []) for gpu in gpus]
        elif named == "native":
            context.note_native("-arch=native")
        elif named:
            generated += [(each, self._codes) for each in named.split(",")]
        if not generated and self._driver is not Driver.SETTINGS:
            generated.append((options.default_gpu(self._version), []))
        for virtual, codes in generated:
            context.build.processors += self._targets(virtual, " ".join(codes))

    def _targets(self, virtual: str, codes: str) -> Iterator[Target]:
        """Yields the GPUs that get machine code, or else the one that the PTX is for."""
        found = _ARCHITECTURE.fullmatch(virtual)
        source = self._context.processor(f"sm_{found[2]}" if found else virtual)
        real = [name for kind, name in _ARCHITECTURE.findall(codes) if kind == "sm"]
        if source and not real:
            yield source
        for name in real if source else ():
            if source and (target := self._context.processor(f"sm_{name}")):
                yield target._replace(virtual=source.processor if source != target else None)
