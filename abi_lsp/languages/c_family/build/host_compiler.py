"""The macros of the compiler that preprocesses the host's code, and under nvcc the device's too."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from abi_lsp.languages.commands.measured import effect_of
from abi_lsp.languages.commands.programs import Release, Vendor, on_path, release_of
from abi_lsp.languages.flags import Build, Doubt, is_switched_on
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import Toolchain

Macros = dict[str, object]  # None takes a macro away.

_CLANG_IDENTITY = """
    __clang__ __clang_major__ __clang_minor__ __clang_patchlevel__ __clang_version__ __llvm__
    __clang_literal_encoding__ __clang_wide_literal_encoding__
"""
# Neither GCC nor cl has these.
_CLANG_S_OWN = "__LITTLE_ENDIAN__ __FLOAT128__ __has_warning __is_identifier"
FEATURE_TESTS = ("__has_feature", "__has_extension")  # GCC has them from 14 on, and cl does not.
_ASSUMED_GCC = (13, 2, 0)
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
    __FLT32* __FLT64* __FLT128* __BFLT16* __DEC32* __DEC64* __DEC128* __DEC_* __DECIMAL_*
    __LDBL_* __FLOAT_WORD_ORDER__
    __SIZEOF_FLOAT80__ __SIZEOF_LONG_DOUBLE__ __BIGGEST_ALIGNMENT__ __BITINT_MAXWIDTH__
    __INT_FAST* __UINT_FAST* __POINTER_WIDTH__ __BOOL_WIDTH__ __GXX_ABI_VERSION
    __GNUC_GNU_INLINE__ __GNUC_STDC_INLINE__ __CLANG_ATOMIC_* __ATOMIC_HLE_* __STDCPP_FLOAT*
    __STDCPP_BFLOAT16_T__ _STDC_PREDEF_H
    __*_FMT?__ __*_C_SUFFIX__ __*_IS_IEC_60559__ __*_CHARSET_NAME __*MEMORY_SCOPE_* __FPCLASS_*
    __CONSTANT_CFSTRINGS__ __HAVE_SPECULATION_SAFE_VALUE __OBJC_BOOL_IS_BOOL __STDC_EMBED_*
    __LLONG_WIDTH__ __LONG_LONG_WIDTH__ __SCHAR_WIDTH__ __UINTMAX_WIDTH__ __UINTPTR_WIDTH__
    __SIG_ATOMIC_* __WCHAR_MIN__ __WINT_MIN__ __WINT_UNSIGNED__ __CHAR8_TYPE__ __FLT16_* __seg_?s
    __private_extern__ __GCC_HAVE_DWARF2_CFI_ASM __CLANG_GPU_* __RDPRU__ __SGX__ __SHSTK__
    __cpp_constexpr_in_decltype __cpp_impl_destroying_delete __cpp_named_character_escapes
    __cpp_runtime_arrays __cpp_rvalue_reference __cpp_static_assert __cpp_unicode_characters
    __cpp_threadsafe_static_init __cpp_hex_float __cpp_binary_literals __cpp_template_template_args
    __cpp_nontype_template_parameter_class ext_vector_type trivial_abi c_atomic cxx_atomic
    matrix_types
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


def host_compiler(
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


def host_macros(host: Release, flags: Sequence[str], toolchain: Toolchain) -> Macros:
    macros: Macros = {}
    if host.vendor is Vendor.CLANG:
        macros |= {"__clang_major__": host.version[0]} if host.version else {}
    else:
        macros |= dict.fromkeys((*_CLANG_IDENTITY.split(), *_CLANG_S_OWN.split()))
    if host.vendor is Vendor.MICROSOFT or (
        host.vendor is Vendor.GCC and (0,) < host.version < (14,)
    ):
        macros |= dict.fromkeys(FEATURE_TESTS)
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


def host_doubts(host: Release, settled: Macros, flags: Sequence[str]) -> list[Doubt]:
    own = Doubt("the host compiler sets in its own way", "Give it with -D or -U")
    patterns = [each for each in _HOST_COMPILER_S_OWN.split() if each not in settled]
    patterns += _implied_features(flags)
    if host.vendor is not Vendor.CLANG and (host.vendor is not Vendor.GCC or host.version < (14,)):
        patterns += FEATURE_TESTS  # `doubted_macros` drops them where they can be taken away.
    if host.vendor in (Vendor.MICROSOFT, Vendor.OTHER):
        patterns += ["_MSC_FULL_VER", "_MSC_BUILD"]
    doubts = [own._replace(macros=tuple(patterns))]
    doubts += [own._replace(macros=(name,), values=v) for name, v in _FEATURE_VALUES.items()]
    if host.vendor is Vendor.OTHER:
        identity = (*_CLANG_IDENTITY.split(), "__GNUC*", "__NVCOMPILER*", "__INTEL_*", "__PGI*")
        identity += tuple(_CLANG_S_OWN.split())
        return [*doubts, Doubt("depends on the host compiler", _NAME_THE_COMPILER, identity)]
    versions = {
        Vendor.GCC: _GCC_VERSIONS,
        Vendor.CLANG: {"__clang_major__": range(7, 24), "__clang_minor__": range(2)},
        Vendor.MICROSOFT: {"_MSC_VER": range(1910, 1960)},
    }[host.vendor]
    unknown = dict(list(versions.items())[len(host.version) :])
    return doubts + version_doubts("the host compiler", unknown)


def library_doubts(snapshot: Snapshot, host: Release) -> list[Doubt]:
    """Returns those of the libraries' macros that follow GCC's version."""
    usual = release_of(snapshot, on_path(snapshot, "gcc"))
    is_usual = host.version and host.version[:1] == usual.version[:1]
    names = ["__GNUC_PREREQ"] * (len(host.version) < 2)
    names += () if is_usual else ("_GLIBCXX_RELEASE", "__GLIBCXX__")
    doubt = Doubt("depends on the version of the host compiler", _NAME_THE_COMPILER, tuple(names))
    return [doubt] if names and host.vendor is Vendor.GCC else []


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


def version_doubts(program: str, versions: dict[str, range]) -> list[Doubt]:
    cause = f"depends on the version of {program}"
    return [
        Doubt(cause, _NAME_THE_COMPILER, tuple(names.split()), tuple(values))
        for names, values in versions.items()
    ]
