"""Turns a whole command, or the flags in the settings, into a `Build`.

Each flag is applied, is known to change nothing, or leaves a doubt that names it.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from abi_lsp.languages.commands import nvcc_options
from abi_lsp.languages.commands.context import Context
from abi_lsp.languages.commands.gnu import read_gnu
from abi_lsp.languages.commands.kokkos import wrapped_arguments
from abi_lsp.languages.commands.microsoft import as_gnu
from abi_lsp.languages.commands.nvcc import Driver, has_nvcc_options, read_nvcc
from abi_lsp.languages.commands.other_compilers import by_language
from abi_lsp.languages.commands.programs import (
    Vendor,
    find_program,
    note_cross_host,
    nvcc_version,
    release_of,
)
from abi_lsp.languages.commands.words import Command, program_name, split_words, without_launchers
from abi_lsp.languages.flags import Build, Flag, Scope
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import WINDOWS_HOST, Compiler

_MPI_WRAPPER = re.compile(r"mpi(?:cc|cxx|c\+\+)(?:\.\w+)?")
_MPI_VARIABLES = ("OMPI_CXX", "MPICH_CXX", "I_MPI_CXX")
_SEARCH_VARIABLES = {"CPATH": "-I", "CPLUS_INCLUDE_PATH": "-isystem"}


def translate_command(snapshot: Snapshot, words: Sequence[str], folder: Path) -> Build:
    """Raises ValueError or OSError for a command that cannot be read."""
    command = without_launchers(words, folder)
    context = Context(snapshot, command.folder, command.is_for_windows)
    command = _behind_mpi_wrapper(
        context, command._replace(arguments=[*context.expanded(command.arguments)])
    )
    name, build = program_name(command.program), context.build
    build.program = find_program(context, command.program)
    is_clang = release_of(snapshot, name).vendor is Vendor.CLANG
    if name == "nvcc_wrapper":
        command = command._replace(arguments=wrapped_arguments(context, command.arguments))
    if name == "nvcc":
        _read_nvcc_command(context, command, Driver.NVCC)
    elif name == "nvcc_wrapper" and "--host-only" in command.arguments:
        read_gnu(context, (word for word in command.arguments if word != "--host-only"))
    elif name == "nvcc_wrapper" or (not is_clang and _reaches_nvcc(context, command)):
        build.program = find_program(context, "nvcc")
        build.driver_language = Language.HIP if name.startswith("hipcc") else Language.CUDA
        _read_nvcc_command(context, command, Driver.WRAPPER)
    else:
        if is_clang:
            is_older = (0,) < release_of(snapshot, build.program).version <= (22,)
            build.compiler = Compiler.CLANG_22 if is_older else Compiler.CLANG_23
        _read_other_command(context, command)
    for variable, option in _SEARCH_VARIABLES.items():
        for each in filter(None, command.variables.get(variable, "").split(os.pathsep)):
            context.add_folder(option, each)
    return build


def translate_flags(
    snapshot: Snapshot,
    words: Sequence[str],
    folder: Path,
    by_target: Mapping[str, Sequence[str]] = {},
) -> Build:
    """Takes the flags of clang, GCC and nvcc alike. Raises as `translate_command` does."""
    build = Build()
    for targets, flags in (("*", words), *by_target.items()):
        context = Context(snapshot, folder, build=build, scope=Scope(None, targets))
        own = by_language(flags)
        build.of_other_compilers += [
            (language, Flag(tuple(each), context.scope))
            for language, each in own.items()
            if language
        ]
        read_nvcc(context, own[None], Driver.SETTINGS, nvcc_options.NEWEST)
    return build


def _variable(context: Context, command: Command, name: str) -> str:
    return command.variables.get(name) or context.snapshot.variable(name) or ""


def _variable_words(context: Context, command: Command, name: str) -> list[str]:
    return split_words(_variable(context, command, name), is_windows=context.is_windows)


def _behind_mpi_wrapper(context: Context, command: Command) -> Command:
    if not _MPI_WRAPPER.fullmatch(program_name(command.program)):
        return command
    chosen = [word for word in command.arguments if word.startswith(("-cxx=", "-cc="))]
    named = [word.partition("=")[2] for word in chosen]
    named += [_variable(context, command, name) for name in _MPI_VARIABLES]
    arguments = [word for word in command.arguments if word not in chosen]
    return command._replace(program=next(filter(None, named), command.program), arguments=arguments)


def _reaches_nvcc(context: Context, command: Command) -> bool:
    is_hipcc = program_name(command.program).startswith("hipcc")
    if is_hipcc and _variable(context, command, "HIP_PLATFORM") in ("nvidia", "nvcc"):
        return True
    return has_nvcc_options(command.arguments)


def _read_nvcc_command(context: Context, command: Command, driver: Driver) -> None:
    build, snapshot = context.build, context.snapshot
    build.compiler = Compiler.NVCC
    if build.program and Path(build.program).is_absolute():
        build.sdk = str(Path(snapshot.real_path(build.program)).parent.parent)
    defaults = ["NVCC_CCBIN", *["NVCC_WRAPPER_DEFAULT_COMPILER"] * (driver is Driver.WRAPPER)]
    host_programs = filter(None, (_variable(context, command, name) for name in defaults))
    words = [
        *(f"-ccbin={each}" for each in host_programs),
        *_variable_words(context, command, "NVCC_PREPEND_FLAGS"),
        *command.arguments,
        *_variable_words(context, command, "NVCC_APPEND_FLAGS"),
    ]
    read_nvcc(
        context, words, driver, nvcc_version(snapshot, build.program or "") or nvcc_options.NEWEST
    )


def _read_other_command(context: Context, command: Command) -> None:
    name, words, build = program_name(command.program), list(command.arguments), context.build
    note_cross_host(context, name)
    if name.startswith("hipcc"):
        build.driver_language = Language.HIP
        words = ["-O3", *words, *_variable_words(context, command, "HIPCC_COMPILE_FLAGS_APPEND")]
        gpus = _variable(context, command, "HCC_AMDGPU_TARGET")
        if gpus and not any(
            word.startswith(("--offload-arch", "--amdgpu-target")) for word in words
        ):
            words.append(f"--offload-arch={gpus}")
    if name == "cl" or name.startswith("clang-cl") or "--driver-mode=cl" in words:
        build.host = WINDOWS_HOST
        before, after = (_variable_words(context, command, each) for each in ("CL", "_CL_"))
        words = list(as_gnu(context, [*before, *words, *after]))
    elif command.is_for_windows and build.compiler:
        build.host = build.host or WINDOWS_HOST
    for flag in filter(words.__contains__, ("-nogpuinc", "-nocudainc", "--no-offload-inc")):
        # clang's own header defines it, and we read that header or its stand-in all the same.
        replace(context, scope=Scope(None, "sm_*")).doubt_macros(flag, ["__CUDACC__"])
    read_gnu(context, words)
