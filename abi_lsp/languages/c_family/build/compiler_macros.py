"""The macros by which the real compiler differs from libclang, and those that are not known."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from abi_lsp.languages.builds import Pass
from abi_lsp.languages.c_family.build.processors import parseable_processor
from abi_lsp.languages.commands import nvcc_options
from abi_lsp.languages.commands.measured import effect_of
from abi_lsp.languages.commands.programs import Release, Vendor, nvcc_version, on_path, release_of
from abi_lsp.languages.flags import Build, Doubt, Options, Side, is_switched_on
from abi_lsp.project.sdks import CudaVersion, cuda_version
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Compiler, Family, Target, Toolchain

_Macros = dict[str, object]  # None takes a macro away.

_CLANG_IDENTITY = """
    __clang__ __clang_major__ __clang_minor__ __clang_patchlevel__ __clang_version__ __llvm__
    __clang_literal_encoding__ __clang_wide_literal_encoding__
"""
_CLANG_CUDA = "__CUDA__ __NVPTX__ __PTX__ __CLANG_RDC__"
_ASSUMED_GCC = (13, 2, 0)
_NVCC_VERSIONS = {"__CUDACC_VER_MAJOR__": range(11, 14), "__CUDACC_VER_MINOR__": range(10)}
# The releases that nvcc 11 to 13 work with.
_GCC_VERSIONS = {
    "__GNUC__ __GNUG__": range(5, 17),
    "__GNUC_MINOR__": range(6),
    "__GNUC_PATCHLEVEL__": range(2),
}
# GCC or cl may have these where libclang does not, or the other way, or with another value.
_HOST_COMPILER_S_OWN = """
    __PIC__ __pic__ __PIE__ __pie__ __SSP* __CET__ _FORTIFY_SOURCE __tune_* __code_model_*
    __k8 __k8__ __nocona* __core2* __corei7* __core_avx* __nehalem* __sandybridge* __haswell*
    __skylake* __cannonlake* __icelake* __cascadelake* __cooperlake* __tigerlake* __rocketlake*
    __sapphirerapids* __alderlake* __znver* __ABM__ __INVPCID__ __MMX_WITH_SSE__ __EVEX*
    __ASSOCIATIVE_MATH__ __RECIPROCAL_MATH__ __NO_SIGNED_ZEROS__ __NO_TRAPPING_MATH__
    __NO_MATH_* __GCC_IEC_559* __STDC_IEC_* __STDC_ISO_10646__ __FP_FAST_* __FLT_EVAL_METHOD*
    __FLT32* __FLT64* __FLT128* __BFLT16* __DEC* __LDBL_* __FLOAT128__ __FLOAT_WORD_ORDER__
    __SIZEOF_FLOAT80__ __SIZEOF_LONG_DOUBLE__ __BIGGEST_ALIGNMENT__ __BITINT_MAXWIDTH__
    __INT_FAST* __UINT_FAST* __POINTER_WIDTH__ __BOOL_WIDTH__ __LITTLE_ENDIAN__ __GXX_ABI_VERSION
    __GNUC_GNU_INLINE__ __GNUC_STDC_INLINE__ __CLANG_ATOMIC_* __ATOMIC_HLE_* __STDCPP_FLOAT*
    __STDCPP_BFLOAT16_T__ _MSC_FULL_VER _MSC_BUILD _STDC_PREDEF_H
    __*_FMT?__ __*_C_SUFFIX__ __*_IS_IEC_60559__ __*_CHARSET_NAME __*MEMORY_SCOPE_* __FPCLASS_*
    __CONSTANT_CFSTRINGS__ __HAVE_SPECULATION_SAFE_VALUE __OBJC_BOOL_IS_BOOL __STDC_EMBED_*
    __LLONG_WIDTH__ __LONG_LONG_WIDTH__ __SCHAR_WIDTH__ __UINTMAX_WIDTH__ __UINTPTR_WIDTH__
    __SIG_ATOMIC_* __WCHAR_MIN__ __WINT_MIN__ __WINT_UNSIGNED__ __CHAR8_TYPE__ __FLT16_* __seg_?s
    __private_extern__ __GCC_HAVE_DWARF2_CFI_ASM __CLANG_GPU_* __RDPRU__ __SGX__ __SHSTK__
    __cpp_constexpr_in_decltype __cpp_impl_destroying_delete __cpp_named_character_escapes
    __cpp_runtime_arrays __cpp_rvalue_reference __cpp_static_assert __cpp_unicode_characters
    __cpp_threadsafe_static_init __cpp_hex_float __cpp_binary_literals __cpp_template_template_args
    __cpp_nontype_template_parameter_class
"""
# Up to C++20, clang has these and GCC does not.
_LATER_FEATURES = """
    __cpp_modules __cpp_static_call_operator __cpp_deleted_function __cpp_pack_indexing
    __cpp_placeholder_variables __cpp_trivial_relocatability __cpp_variadic_friend
"""
# The values that releases of GCC give these, once they have them at all.
_FEATURE_VALUES = {
    "__cpp_structured_bindings": (201606, 202403),
    "__cpp_consteval": (201811, 202211),
    "__cpp_deduction_guides": (201703, 201907),
    "__cpp_nontype_template_args": (201411, 201911),
}
# Each of these implies the same other features in GCC as in clang.
_COMMON_FEATURE = re.compile(r"-m(?:no-)?(?:s?sse[\d.]*|avx2?|fma|f16c|bmi2?|popcnt|lzcnt|cx16)")
_POSITION_INDEPENDENT = re.compile(r"-f(no-)?(pic|pie)", re.I)
_NAME_THE_COMPILER = (
    "Name the compiler by its path in the compile command, or give the macro with -D"
)


def with_compiler_macros(
    snapshot: Snapshot, each: Pass, side: Side, options: Options, builds: Sequence[Build]
) -> Options:
    """Returns the options of one side of the pass. `builds` come strongest first."""
    toolchain, flags = each.toolchain, options.flags
    command = next((build for build in builds if build.program), Build())
    macros = _target_macros(toolchain.target, toolchain.compiler) if side is Side.DEVICE else {}
    doubts = list(options.doubts)
    release = release_of(snapshot, command.program or "")
    if toolchain.compiler is Compiler.NVCC:
        version = _nvcc_version(snapshot, each, command)
        doubts += _version_doubts("nvcc", _NVCC_VERSIONS) if not version else []
        macros |= _nvcc_macros(version or nvcc_options.NEWEST, flags, side)
        if version and version < (12, 9):
            macros |= dict.fromkeys(("__CUDA_ARCH_SPECIFIC__", "__CUDA_ARCH_FAMILY_SPECIFIC__"))
        macros["__CUDA_ARCH_LIST__"] = _architecture_list(toolchain.target, builds)
        release = _host_compiler(snapshot, toolchain, builds, command)
    elif side is Side.DEVICE or each.language.is_single_source or release.vendor is Vendor.CLANG:
        is_its_own = release.vendor is Vendor.CLANG and command.compiler is toolchain.compiler
        modelled = 22 if toolchain.compiler is Compiler.CLANG_22 else 23
        macros["__clang_major__"] = (
            release.version[0] if is_its_own and release.version else modelled
        )
        return Options(flags, options.doubts, _not_given(macros, flags))
    # The host's own compiler preprocesses the file.
    macros |= _host_macros(release, flags, toolchain)
    doubts += _host_doubts(release, macros, flags)
    flags = tuple(flag for flag in flags if not flag.startswith("-fopenmp"))
    if release.vendor is Vendor.GCC and (0,) < release.version < (11,):
        flags = ("-std=gnu++14",) * (each.language is not Language.C) + flags
    return Options(flags, tuple(doubts), _not_given(macros, flags))


def _not_given(macros: _Macros, flags: Sequence[str]) -> tuple[tuple[str, str | None], ...]:
    given = {flag[2:].partition("=")[0] for flag in flags if flag.startswith(("-D", "-U"))}
    return tuple((n, None if v is None else str(v)) for n, v in macros.items() if n not in given)


def _nvcc_version(snapshot: Snapshot, each: Pass, command: Build) -> CudaVersion | None:
    """Returns None if a command names an nvcc that is not to be found."""
    headers = cuda_version(snapshot, each.sdk_folders[0]) if each.sdk_folders else None
    if command.compiler is Compiler.NVCC:
        return nvcc_version(snapshot, command.program or "") or headers
    return headers or nvcc_options.NEWEST


def _architecture_list(target: Target, builds: Sequence[Build]) -> str:
    targets = next((build.targets for build in builds if target in build.targets), (target,))
    return ",".join(map(str, sorted({each.virtual_sm * 10 for each in targets if each.sm})))


def _target_macros(target: Target, compiler: Compiler) -> _Macros:
    """Returns what libclang gets wrong, as it parses for the nearest GPU that it knows."""
    macros: _Macros = {}
    parsed = parseable_processor(target)
    if target.family is Family.NVPTX:
        suffix, number = (target.virtual or target.name)[-1], target.virtual_sm * 10
        macros["__CUDA_ARCH__"] = number
        macros |= {f"__CUDA_ARCH_FEAT_SM{target.virtual_sm}_ALL": 1} if suffix == "a" else {}
        if compiler is not Compiler.CLANG_22:
            macros |= {"__CUDA_ARCH_SPECIFIC__": number} if suffix == "a" else {}
            macros |= {"__CUDA_ARCH_FAMILY_SPECIFIC__": number} if suffix in "af" else {}
    elif parsed and parsed != target.processor:
        name = target.name.replace("-", "_")
        macros |= {f"__{parsed.replace('-', '_')}__": None, f"__{parsed[:5].upper()}__": None}
        macros |= {f"__{name}__": 1, f"__{name[:5].upper()}__": 1}
        macros |= {"__amdgcn_processor__": f'"{name}"', "__amdgcn_target_id__": f'"{target.name}"'}
        if name.startswith("gfx13"):
            macros |= {"__HIP_NO_IMAGE_SUPPORT": 1, "__HIP_NO_IMAGE_SUPPORT__": 1}
    return macros


def _nvcc_macros(version: CudaVersion, flags: Sequence[str], side: Side) -> _Macros:
    macros: _Macros = dict.fromkeys(_CLANG_CUDA.split())
    macros |= {"__NVCC__": 1, "__NVCC_DIAG_PRAGMA_SUPPORT__": 1, "__CUDACC_VER_BUILD__": 0}
    for prefix in ("__CUDACC_VER", "__CUDA_API_VER"):
        macros |= {f"{prefix}_MAJOR__": version.major, f"{prefix}_MINOR__": version.minor}
    macros |= {"__CUDACC_DEVICE_ATOMIC_BUILTINS__": 1} if version >= (12, 8) else {}
    macros |= {"__CUDACC_RDC__": 1} if is_switched_on(flags, "gpu-rdc") else {}
    return macros | ({"CUDA_DOUBLE_MATH_FUNCTIONS": 1} if side is Side.DEVICE else {})


def _host_compiler(
    snapshot: Snapshot, toolchain: Toolchain, builds: Sequence[Build], command: Build
) -> Release:
    named = next((build.host_program for build in builds if build.host_program), None)
    usual = "cl" if toolchain.has_windows_host else "gcc"
    if named and not snapshot.is_folder(named):
        release = release_of(snapshot, named)
        if release.vendor is Vendor.OTHER and toolchain.has_windows_host:
            return release_of(snapshot, f"{named}/cl")  # Its folder, on another machine.
        return release
    # nvcc puts its own folder before those of `PATH`.
    beside = Path(named) if named else Path(snapshot.real_path(command.program or "")).parent
    is_beside = (named or command.sdk) and snapshot.is_file(str(beside / usual))
    return release_of(snapshot, str(beside / usual) if is_beside else on_path(snapshot, usual))


def _host_macros(host: Release, flags: Sequence[str], toolchain: Toolchain) -> _Macros:
    macros: _Macros = {}
    if host.vendor is Vendor.CLANG:
        macros |= {"__clang_major__": host.version[0]} if host.version else {}
    else:
        macros |= dict.fromkeys(_CLANG_IDENTITY.split())
    if host.vendor is Vendor.MICROSOFT or (
        host.vendor is Vendor.OTHER and toolchain.has_windows_host
    ):
        macros |= dict.fromkeys(("__OPTIMIZE__", "__OPTIMIZE_SIZE__", "__NO_INLINE__"))
        macros |= {"_MSC_VER": host.version[0]} if host.version else {}
    elif host.vendor is not Vendor.CLANG:
        numbers = (*host.version, *_ASSUMED_GCC[len(host.version) :])
        for names, number in zip(_GCC_VERSIONS, numbers, strict=True):
            macros |= dict.fromkeys(names.split(), number)
        standard = next((flag for flag in reversed(flags) if flag.startswith("-std=")), "")
        is_recent = standard.endswith(("23", "2b", "26", "2c"))
        macros |= dict.fromkeys(() if is_recent else _LATER_FEATURES.split())
        for found in filter(None, map(_POSITION_INDEPENDENT.fullmatch, flags)):
            level = None if found[1] else 1 + found[2].isupper()
            macros |= dict.fromkeys(("__PIC__", "__pic__"), level)
            macros |= dict.fromkeys(
                ("__PIE__", "__pie__"), level if "e" in found[2].lower() else None
            )
    if is_switched_on(flags, "openmp"):
        macros |= {"_OPENMP": 202011 if host.vendor is Vendor.CLANG else 201511}
        macros |= {"_REENTRANT": 1} if host.vendor is Vendor.GCC else {}
    return macros


def _host_doubts(host: Release, settled: _Macros, flags: Sequence[str]) -> list[Doubt]:
    own = Doubt("the host compiler sets in its own way", "Give it with -D or -U")
    patterns = [each for each in _HOST_COMPILER_S_OWN.split() if each not in settled]
    patterns += ["__CUDACC_VER_BUILD__", *_implied_features(flags)]
    doubts = [own._replace(macros=tuple(patterns))]
    doubts += [own._replace(macros=(name,), values=v) for name, v in _FEATURE_VALUES.items()]
    if host.vendor is Vendor.OTHER:
        identity = (*_CLANG_IDENTITY.split(), "__GNUC*", "__NVCOMPILER*", "__INTEL_*", "__PGI*")
        return [*doubts, Doubt("depends on the host compiler", _NAME_THE_COMPILER, identity)]
    versions = {
        Vendor.GCC: _GCC_VERSIONS,
        Vendor.CLANG: {"__clang_major__": range(7, 24), "__clang_minor__": range(2)},
        Vendor.MICROSOFT: {"_MSC_VER": range(1910, 1960)},
    }[host.vendor]
    unknown = dict(list(versions.items())[len(host.version) :])
    return doubts + _version_doubts("the host compiler", unknown)


def _implied_features(flags: Sequence[str]) -> Iterator[str]:
    """Yields the macros of the CPU's features that one compiler takes a flag to imply."""
    for flag in flags:
        effect = effect_of(flag) if flag.startswith("-m") and "=" not in flag else None
        if flag.startswith("-mavx512"):
            yield from (f"__{n.upper()}__" for n in ("fma", "f16c") if f"-m{n}" not in flags)
        elif effect and not _COMMON_FEATURE.fullmatch(flag):
            yield from effect.macros
        elif flag in ("-mno-fma", "-mno-f16c"):
            yield "__AVX512*"


def _version_doubts(program: str, versions: dict[str, range]) -> list[Doubt]:
    cause = f"depends on the version of {program}"
    return [
        Doubt(cause, _NAME_THE_COMPILER, tuple(names.split()), tuple(values))
        for names, values in versions.items()
    ]
