"""Rewrites the options of cl and clang-cl as those of clang."""

import re
from collections.abc import Iterable, Iterator

from abi_lsp.languages.commands import gnu_options
from abi_lsp.languages.commands.context import Context

_WITH_VALUE = {
    "D": "-D",
    "U": "-U",
    "I": "-I",
    "FI": "-include",
    "imsvc": "-isystem",
    "external:I": "-isystem",
}
_EQUIVALENTS = {
    "J": "-funsigned-char",
    "Zp": "-fpack-struct=1",
    **{f"Zp{bytes_}": f"-fpack-struct={bytes_}" for bytes_ in (1, 2, 4, 8, 16)},
    "MT": "-D_MT",
    "MD": "-D_MT -D_DLL",
    "MTd": "-D_MT -D_DEBUG",
    "MDd": "-D_MT -D_DLL -D_DEBUG",
    "Od": "-O0",
    "O1": "-Os",
    "O2": "-O2",
    "Ox": "-O2",
    "GR": "-frtti",
    "GR-": "-fno-rtti",
    "Zc:char8_t": "-fchar8_t",
    "Zc:char8_t-": "-fno-char8_t",
    "arch:AVX": "-mavx",
    "arch:AVX2": "-march=haswell",
    "arch:AVX512": "-march=skylake-avx512",
    "std:c++latest": "-std=c++2c",
    "std:c++23preview": "-std=c++23",
    "std:clatest": "-std=c23",
    "TP": "-x c++",
    "TC": "-x c",
}
# The start of each option that changes only macros, and those macros.
_MACROS = {
    "openmp": "_OPENMP*",
    "fsanitize": "__SANITIZE_ADDRESS__",
    "await": "_RESUMABLE_FUNCTIONS_SUPPORTED __cpp_coroutines __cpp_impl_coroutine",
    "RTC": "__MSVC_RUNTIME_CHECKS",
    "fp:": "_M_FP_* __FAST_MATH__ __FINITE_MATH_ONLY__",
    "EH": "_CPPUNWIND __cpp_exceptions",
    "arch:": " ".join(gnu_options.CPU_MACROS),
    "guard:": "_CONTROL_FLOW_GUARD",
    "analyze": "_PREFAST_",
    "volatile:": "_ISO_VOLATILE",
    "Zl": "_VC_NODEFAULTLIB",
    "LD": "_WINDLL",
    "Zc:preprocessor": "_MSVC_TRADITIONAL",
}
_IRRELEVANT = re.compile(
    r"""c | nologo | bigobj | utf-8 | permissive-? | sdl-? | showIncludes.* | MP\d* | FS | FC
    | hotpatch | homeparams | doc.* | cgthreads\d | options:strict | dynamicdeopt.* | ifc.* | Ze
    | T[pc].* | vctools.* | G[AdFHhLmrSsTvwyz]\d*-? | JMC-? | d[12].*
    | F[aAdeimopRr].* | Y[cudl-].* | Z[7iIfoH].* | Zm\d+ | [Ww].* | O[bgisty].*
    | Zc:(?!wchar_t-|enumTypes).* | Q.* | external:.* | diagnostics:.* | errorReport:.* | Brepro
    | (?:source|execution)-charset:.* | validate-charset-? | constexpr:.* | favor:.* | vmb
    | (?:source|scan)Dependencies.* | pathmap:.* | experimental:(?:deterministic|external)""",
    re.VERBOSE,
)


def as_gnu(context: Context, words: Iterable[str]) -> Iterator[str]:
    """Yields what clang would be given. A word that is no option of cl stays as it is."""
    pending = context.expanded(words)
    for word in pending:
        name = word[1:]
        prefix = next(filter(name.startswith, _WITH_VALUE), None)
        if not word.startswith(("/", "-")) or _is_input(context, word):
            continue
        if name in ("link", "-"):
            return
        if name.startswith("clang:"):
            yield name.removeprefix("clang:")
        elif name in _EQUIVALENTS:
            yield from _EQUIVALENTS[name].split()
        elif word in gnu_options.WITH_VALUE or word.startswith("-Xarch_"):
            yield from (word, next(pending, ""))
        elif prefix:
            value = name.removeprefix(prefix) or next(pending, "")
            # cl lets `#` stand for `=`, which its environment variables cannot hold.
            is_hashed = prefix == "D" and "=" not in value
            yield from (_WITH_VALUE[prefix], value.replace("#", "=", is_hashed))
        elif name.startswith("std:"):
            yield f"-std={name.removeprefix('std:')}"
        elif start := next(filter(name.startswith, _MACROS), None):
            context.doubt_macros(word, _MACROS[start].split())
        elif word.startswith("-") and (word.startswith("-Wp,") or not _IRRELEVANT.fullmatch(name)):
            yield word
        elif not _IRRELEVANT.fullmatch(name):
            context.doubt_everything(word)


def _is_input(context: Context, word: str) -> bool:
    """Returns whether it is a file's path, such as `/Users/me/a.cpp`, and not `/U` with a value."""
    return word.startswith("/") and context.snapshot.is_file(word)
