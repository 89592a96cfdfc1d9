"""Reads the arguments of clang, GCC and hipcc."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from abi_lsp.languages.commands import gnu_options as options
from abi_lsp.languages.commands import measured
from abi_lsp.languages.commands.context import Context
from abi_lsp.languages.flags import Side
from abi_lsp.project.settings import default_host
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import find_target, narrowed_host

_LANGUAGES = {
    "cu": Language.CUDA,
    "cuda": Language.CUDA,
    "hip": Language.HIP,
    "cl": Language.OPENCL,
    "clcpp": Language.OPENCL,
    "c": Language.C,
    "c++": Language.CXX,
}
_STANDARD = re.compile(r"(?:c|gnu)(?:\+\+)?\d[\da-z]|iso9899:\d+")
_GPU_FEATURE = re.compile(r"[a-z]+[+-]")
_TARGET_PATTERNS = {"amdgcn": "gfx*", "nvptx64": "sm_*", "spirv64": "spirv64*"}


def read_gnu(context: Context, words: Iterable[str], *, is_under_nvcc: bool = False) -> None:
    """With `is_under_nvcc`, the compiler only preprocesses the device's code."""
    _Reader(context, is_under_nvcc).read(words)


class _Reader:
    def __init__(self, context: Context, is_under_nvcc: bool) -> None:
        self._context = context
        self._is_under_nvcc = is_under_nvcc
        # The driver puts these after its own flags, in this order.
        self._deferred: dict[str, list[str]] = {"-Xpreprocessor": [], "-Xclang": []}
        self._precompiled: list[str] = []
        self._processors: list[str] = []
        self._spelled: set[str] = set()  # Among them are the GPUs, as the command writes them.
        self._bits = 0

    def read(self, words: Iterable[str]) -> None:
        context, build = self._context, self._context.build
        words = list(context.expanded(words))
        self._spelled = {each for word in words for each in word.rpartition("=")[2].split(",")}
        self._read_words(iter(words))
        for deferred in self._deferred.values():
            self._read_words(iter(deferred[:]))
        for name in self._processors:
            self._add_processor(name)
        forced = {flag.words[-1] for flag in build.other_flags}
        for name in self._precompiled:
            header = name.rpartition(".")[0]
            if forced.isdisjoint((header, context.absolute(header))):
                context.doubt_everything(f"-include-pch {name}")
        if self._bits == 32:
            build.host = narrowed_host(build.host or default_host())

    def _read_words(self, words: Iterator[str]) -> None:
        for word in words:
            if word.startswith("-Xarch_"):
                self._read_for(word.removeprefix("-Xarch_"), next(words, ""))
            elif word.startswith("-Wp,"):
                self._deferred["-Xpreprocessor"] += word.split(",")[1:]
            elif word.startswith(("-plugin-arg-", "-Xoffload-linker", "-Xopenmp-target=")):
                next(words, "")
            elif option := _option(word, words):
                if option[1] and "\0" not in option[1]:
                    self._apply(word, *option)
            elif word.startswith("-") and len(word) > 1:
                self._read_flag(options.ALIASES.get(word, word))
            else:
                self._context.note_operand(word)

    def _read_for(self, name: str, word: str) -> None:
        """Reads the flag after `-Xarch_NAME`, unless that is a GPU without answers."""
        context, target = self._context, find_target(name)
        if word in ("-frtti", "-fno-rtti"):
            return  # The driver settles that before it looks at any one pass.
        if name == "device":
            context = context.on(Side.DEVICE)
        elif (
            name.startswith("gfx")
            and name not in self._spelled
            and target in map(find_target, self._spelled)
        ):
            return  # `-Xarch_gfx90a` is not for `gfx90a:xnack+`.
        elif target:
            context = context.on(Side.DEVICE, _TARGET_PATTERNS.get(name, target.name))
        elif name in ("host", (context.build.host or default_host()).partition("-")[0]):
            effect = measured.effect_of(word)
            if not _is_for_cpu(word, effect.macros if effect else ()):  # Both passes see the CPU.
                context = context.on(Side.HOST)
        else:
            return
        _Reader(context, self._is_under_nvcc).read([word])

    def _read_flag(self, flag: str) -> None:
        context, effect = self._context, measured.effect_of(flag)
        macros = effect.macros if effect else ()
        if flag in ("-m32", "-m64"):
            self._bits = int(flag[2:])
        elif self._is_under_nvcc and context.scope.side is None and _changes_layout(flag, effect):
            _Reader(context.on(Side.HOST), False).read([flag])
            context.on(Side.DEVICE).doubt_macros(flag, macros)
        elif options.APPLIED.fullmatch(flag):
            context.add(flag)
        elif options.FRONT_END_ONLY.fullmatch(flag):
            context.add("-Xclang", flag)
        elif options.UNMODELLED.fullmatch(flag):
            context.doubt_everything(flag)
        elif options.IRRELEVANT.fullmatch(flag):
            context.doubt_macros(flag, macros)
        elif context.scope.side is Side.DEVICE and _is_for_cpu(flag, macros):
            pass  # The device's pass takes the CPU from the host's.
        elif options.CPU.fullmatch(flag):
            context.add(flag)
            context.doubt_macros(flag, (*options.CPU_MACROS, *macros))
        elif not effect or effect.changes_layout:
            context.doubt_everything(flag)
        else:
            if macros and flag.startswith("-m") and "=" not in flag:
                context.add(flag)  # A feature of the CPU or of the GPU.
            context.doubt_macros(flag, macros)

    def _apply(self, word: str, name: str, value: str) -> None:
        context, build = self._context, self._context.build
        match name:
            case "-I" if value.startswith(("=", "$SYSROOT")) or value == "-":
                context.doubt_everything(f"-I{value}")
            case "-I" | "-isystem" | "-iquote" | "-idirafter" | "--sysroot":
                context.add_folder(name, value)
            case "--gcc-toolchain" | "--gcc-install-dir":
                if context.snapshot.is_folder(folder := context.absolute(value)):
                    context.add(f"{name}={folder}")
            case "-include" if not {'"', "\n"} & set(value):
                is_here = context.snapshot.is_file(context.absolute(value))
                context.add(name, context.absolute(value) if is_here else value)
            case "-include-pch":
                self._precompiled.append(value)
            case "-D" | "-U":
                context.add(name + value)
            case "-std" if _STANDARD.fullmatch(value):
                context.add(f"-std={value}")
            case "-std" if value.lower().startswith("cl"):
                self._read_flag(f"-cl-std={value}")
            case "-x":
                build.language = _LANGUAGES.get(value.removesuffix("-header"), build.language)
            case "-target":
                self._set_triple(value)
            case "--offload-arch":
                self._processors += value.split(",")
            case "--no-offload-arch":
                removed = self._processors if value == "all" else value.split(",")
                self._processors = [each for each in self._processors if each not in removed]
            case "-march" if find_target(value) or value.startswith(("gfx", "sm_")):
                self._processors = [value]
            case "-march":
                self._read_flag(word if word.startswith("-m") else f"-march={value}")
            case "-target-feature":
                self._read_flag(("-mno-" if value.startswith("-") else "-m") + value[1:])
            case "--cuda-path":
                build.sdk = context.absolute(value)
            case "--config":
                self._read_words(context.expanded(context.words_in(value, is_configuration=True)))
            case "-working-directory":
                context.folder = Path(context.absolute(value))
            case "-Xclang" | "-Xpreprocessor":
                self._deferred[name].append(value)
            case "-mllvm" if options.UNMODELLED.fullmatch(value.replace("--", "-")):
                context.doubt_everything(f"-mllvm {value}")
            case "ignored" | "-mllvm":
                pass
            case _:
                context.doubt_everything(word if value in word else f"{word} {value}")

    def _set_triple(self, triple: str) -> None:
        if target := find_target(triple):
            self._context.build.triple = target
        else:
            self._context.set_host(triple)

    def _add_processor(self, name: str) -> None:
        context = self._context
        if name == "native":
            context.note_native("--offload-arch=native")
        elif target := context.processor(name):
            context.build.processors.append(target)
            on_target = context.on(Side.DEVICE, target.name)
            for feature in filter(_GPU_FEATURE.fullmatch, name.split(":")[1:]):
                macro = f"__amdgcn_feature_{feature[:-1]}__"
                if {other for other in self._processors if find_target(other) == target} == {name}:
                    on_target.add(f"-D{macro}={int(feature[-1] == '+')}")
                else:  # One answer stands for the GPU with and without the feature.
                    on_target.doubt_macros(f"--offload-arch={name}", [macro])


def _is_for_cpu(flag: str, macros: Iterable[str]) -> bool:
    is_feature = flag.startswith("-m") and macros and not any("AMDGCN" in each for each in macros)
    return bool(is_feature or options.CPU.fullmatch(flag))


def _changes_layout(flag: str, effect: measured.Effect | None) -> bool:
    is_listed = options.LAYOUT.fullmatch(flag) or options.UNMODELLED.fullmatch(flag)
    is_handled = options.APPLIED.fullmatch(flag) or options.IRRELEVANT.fullmatch(flag)
    return bool(is_listed or (not is_handled and (not effect or effect.changes_layout)))


def _option(word: str, following: Iterator[str]) -> tuple[str, str] | None:
    """Returns the name and the value of an option that has one."""
    if not word.startswith("-"):
        return None
    if word in options.WITH_VALUE:
        return options.WITH_VALUE[word], next(following, "")
    spelling, equals, value = word.partition("=")
    if equals and spelling in options.WITH_VALUE and spelling not in options.JOINED[-4:]:
        return options.WITH_VALUE[spelling], value
    prefix = next(filter(word.startswith, options.JOINED), None)
    return (options.WITH_VALUE[prefix], word[len(prefix) :]) if prefix else None
