"""The command line that makes libclang see a file as the device pass of its compiler would."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from abi_lsp.languages.c_family import OWN_INTEGERS, STANDINS
from abi_lsp.languages.c_family.build.host_compiler import FEATURE_TESTS
from abi_lsp.languages.c_family.build.processors import parseable_processor
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.parse.search_path import search_folders
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Compiler, Family, Toolchain, narrowed_host

PRELUDE = str(STANDINS / "abi-lsp-prelude.h")  # The name of a file that is never on disk.
BUNDLED_LIBRARY = cx.NATIVE / "libcxx"
_RESOURCES = cx.NATIVE / "resource"
_WRAPPERS = _RESOURCES / "include" / "cuda_wrappers"
_SDK_ARGUMENTS = {
    # The version selects the launch interface that CUDA has had since 9.2.
    "cuda": ("-Xclang", "-target-sdk-version=12.0", "-idirafter", str(STANDINS / "sdk_gaps")),
    "hip": ("-D__HIP_PLATFORM_AMD__=1",),
}


_INCLUDED_BY_NVCC = ("string.h", "time.h", "stdio.h", "stdlib.h", "assert.h")


class Invocation(NamedTuple):
    arguments: tuple[str, ...]
    prelude: bytes  # Directives that take effect before the file's first line.
    has_bundled_library: bool  # Standard types are libc++'s, which need not be the user's.
    mended: tuple[tuple[str, bytes], ...] = ()  # Headers, and the texts to parse in their place.


def invocation(
    request: ParseRequest, *, with_runtime: bool = True, with_c_library: bool = True
) -> Invocation:
    """Returns the arguments and the prelude.

    `with_runtime` declares `dim3` and its kin unasked, and `with_c_library` what nvcc does of that.
    """
    language, toolchain = request.language, request.toolchain
    arguments = [*_COMMON, "-resource-dir", str(_RESOURCES)]
    includes: list[str] = []
    is_bundled = False
    if language.is_single_source:
        dialect = "cuda" if toolchain.target.family is Family.NVPTX else "hip"
        side = "--cuda-host-only" if request.is_host_pass else "--cuda-device-only"
        arguments += ["-x", dialect, side, "-nogpuinc", *_NO_INSTALLATION, *_offload(toolchain)]
        if toolchain.compiler is Compiler.NVCC:
            arguments.append("-fclang-abi-compat=17")  # Later ones mangle constraints, unlike nvcc.
            # `sizeof` and `alignof` see the host's `long double`, and so its `max_align_t`.
            arguments += ["-Xclang", "-mlong-double-128"] * _has_wide_long_double(request)
        if request.sdk_folders:
            arguments += ["-isystem", str(_WRAPPERS), *_SDK_ARGUMENTS[dialect]]
            # Named again, /usr/include would come before the C++ library, which breaks it.
            system = search_folders(request.snapshot, _host_arguments(_host(toolchain)))
            own = (f for f in request.sdk_folders if request.snapshot.real_path(f) not in system)
            arguments += [word for folder in own for word in ("-isystem", folder)]
            includes.append(f"__clang_{dialect}_runtime_wrapper.h")
        else:
            # Before the user's flags, so that an SDK on their path does not mix with ours.
            arguments += ["-I", str(STANDINS / dialect)]
            includes.append(str(STANDINS / dialect / "abi_lsp_prelude.h"))
        if dialect == "cuda":
            arguments += ["-I", str(STANDINS / "hip_on_cuda")]
        if with_runtime:
            includes.append("cuda_runtime.h" if dialect == "cuda" else "hip/hip_runtime.h")
            includes += [str(STANDINS / "hip_launch.h")] * (dialect == "hip")
        if (
            toolchain.compiler is Compiler.NVCC
            and with_c_library
            and OWN_INTEGERS not in request.flags
        ):
            includes += _INCLUDED_BY_NVCC
            includes += [str(STANDINS / "nvcc_host_math.h")] * bool(request.sdk_folders)
        is_bundled = not _has_cxx_library(request.snapshot, _host(toolchain), _roots(request))
    elif request.is_host_pass:
        arguments += [f"--target={toolchain.host}", "-x", "c" if language is Language.C else "c++"]
        is_bundled = language is Language.CXX and not _has_cxx_library(
            request.snapshot, toolchain.host, _roots(request)
        )
    else:
        arguments += _standalone(request)
        is_bundled = language is Language.CXX

    own_includes = len(includes)
    flags = iter(request.flags)
    for flag in flags:
        if flag == "-include":
            includes.append(next(flags))
        else:
            arguments.append(flag)
    lines = [f'#include "{path}"' for path in includes]
    # An SDK's own headers must see the compiler that really reads them.
    position = own_includes if request.sdk_folders else 0
    lines[position:position] = _compiler_macros(request, is_bundled)
    if not request.sdk_folders:
        _hide_short_macros(lines, len(lines) - len(includes) + own_includes, request.flags)
    if FEATURE_TESTS[0] in dict(request.macros) and not is_bundled:
        arguments += ["-isystem", str(STANDINS / "feature_tests")]
    if is_bundled:
        folders = [_WRAPPERS] * language.is_single_source + [BUNDLED_LIBRARY]
        arguments += ["-nostdlibinc", *(w for f in folders for w in ("-isystem", str(f)))]
        lines.insert(0, f'#include "{STANDINS / "libc" / "abi_lsp_libcxx.h"}"')
    if not language.is_single_source:
        arguments += ["-isystem", str(_RESOURCES / "include")]  # Not every GPU driver adds it.
    if language is not Language.OPENCL:
        arguments += ["-D__ABI_LSP_MUSL"] * toolchain.host.endswith("musl")
        arguments += ["-idirafter", str(STANDINS / "libc")]
    prelude = "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
    return Invocation(tuple(arguments), prelude, is_bundled)


_COMMON = (
    "--no-default-config",
    "-nogpulib",
    "-w",
    "-ferror-limit=0",
    "-fno-spell-checking",
    "-fno-delayed-template-parsing",
)
# clang would take a version from whichever SDK the machine has.
_NO_INSTALLATION = tuple(f"--{sdk}-path={STANDINS}" for sdk in ("cuda", "rocm", "hip"))


def _host(toolchain: Toolchain) -> str:
    """Returns the host's triple. A 32-bit target takes its types from a 32-bit host."""
    return toolchain.host if toolchain.target.pointer_size == 8 else narrowed_host(toolchain.host)


def _has_wide_long_double(request: ParseRequest) -> bool:
    toolchain = request.toolchain
    return not (request.is_host_pass or toolchain.has_windows_host or toolchain.has_32_bit_host)


def _offload(toolchain: Toolchain) -> list[str]:
    target = toolchain.target
    if target.family is Family.SPIRV:
        device = f"--offload={target.triple}"
    elif target.family is Family.AMD_SPIRV:
        device = "--offload-arch=amdgcnspirv"
    else:
        device = f"--offload-arch={parseable_processor(target)}"
    return [f"--target={_host(toolchain)}", device]


def _standalone(request: ParseRequest) -> list[str]:
    target = request.toolchain.target
    arguments = [f"--target={target.triple}"]
    if target.family is Family.AMDGPU:
        arguments.append(f"-mcpu={parseable_processor(target)}")
    elif target.family is Family.NVPTX:
        arguments.append(f"-march={parseable_processor(target)}")
        if request.toolchain.compiler is Compiler.CLANG_23:
            arguments += ["-Xclang", "-cl-ext=+cl_khr_3d_image_writes"]
    if request.language is not Language.OPENCL:
        return [*arguments, "-nostdlibinc", "-x", "c" if request.language is Language.C else "c++"]
    return [*arguments, "-nostdlibinc", "-x", "clcpp" if request.is_cxx else "cl"]


def _compiler_macros(request: ParseRequest, is_bundled: bool) -> Iterator[str]:
    """Yields the directives after which code takes libclang for the real compiler."""
    if "__GNUC__" in dict(request.macros):  # Later, glibc would count on types that only GCC has.
        yield from ("#if __has_include(<bits/floatn.h>)", "#include <bits/floatn.h>", "#endif")
        for name in ("32", "64", "32X", "64X"):
            yield f"#undef __HAVE_FLOAT{name}\n#define __HAVE_FLOAT{name} 0"
    for name, value in request.macros:
        if is_bundled and name in (*FEATURE_TESTS, "__has_warning", "__is_identifier"):
            continue  # libc++ uses them.
        yield f"#undef {name}" + (f"\n#define {name} {value}" if value is not None else "")
    if request.toolchain.compiler is Compiler.NVCC:
        yield f'#include "{STANDINS / "nvcc_builtins.h"}"'


def _hide_short_macros(lines: list[str], end: int, flags: Sequence[str]) -> None:
    """Keeps one such as `-DB=16` from the stand-ins, which name their template parameters so."""
    names = (flag[2:].partition("=")[0] for flag in flags if flag.startswith("-D"))
    short = sorted({name for name in names if len(name) == 1 and name.isalpha()})
    lines[end:end] = [f'#pragma pop_macro("{name}")' for name in short]
    lines[:0] = [f'#pragma push_macro("{name}")\n#undef {name}' for name in short]


def _host_arguments(host: str) -> tuple[str, ...]:
    return (*_COMMON, "-resource-dir", str(_RESOURCES), f"--target={host}", "-x", "c++")


def _roots(request: ParseRequest) -> tuple[str, ...]:
    """Returns the flags that say where the system's headers are."""
    named = [
        f"--sysroot={folder}" for flag, folder in pairwise(request.flags) if flag == "--sysroot"
    ]
    return (*named, *(flag for flag in request.flags if flag.startswith(("--gcc-", "-stdlib="))))


@derived(capacity=16)
def _has_cxx_library(snapshot: Snapshot, host: str, roots: tuple[str, ...]) -> bool:
    """Returns whether there is one, on top of the C library that the host has."""
    folders = search_folders(snapshot, (*_host_arguments(host), *roots))
    has_cxx, has_c, is_musl = (
        any(snapshot.is_file(f"{folder}/{header}") for folder in folders)
        for header in ("cstddef", "stdio.h", "bits/alltypes.h")
    )
    return has_cxx and has_c and is_musl == host.endswith("musl")
