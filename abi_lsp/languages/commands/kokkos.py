"""What Kokkos' `nvcc_wrapper` makes of its arguments before it calls nvcc."""

import re
from collections.abc import Sequence
from itertools import pairwise

from abi_lsp.languages.commands.context import Context

_DROPPED = re.compile(
    r"-A|-ansi|-\+|--?std=c\+\+98|--replace-pragma-ident|--(?:nvcc-wrapper-)?show"
)
_STANDARD = re.compile(r"--?(?:std=)?(?:c|gnu)(\+\+\d\d)")
_GPU_OPTIONS = ("-arch", "-gencode", "--gpu-architecture", "--generate-code")
_DEFAULT_GPU = re.compile(rb'^default_arch="(sm_\w+)"', re.MULTILINE)


def wrapped_arguments(context: Context, words: Sequence[str]) -> list[str]:
    """The script sets its own default GPU, which differs between Kokkos' releases."""
    kept = []
    for previous, word in pairwise(["", *words]):
        if "-x" in (previous, word) or _DROPPED.fullmatch(word):
            continue
        if standard := _STANDARD.fullmatch(word):
            kept.append(f"-std=c{standard[1]}")
        else:
            kept.append(word.replace("\\,", ",") if word.startswith("-D") else word)
    program = context.build.program or ""
    script = context.snapshot.read(program) if program.startswith("/") else None
    names_gpu = "--host-only" in words or any(word.startswith(_GPU_OPTIONS) for word in words)
    if not names_gpu and (default := _DEFAULT_GPU.search(script or b"")):
        kept.append(f"-arch={default[1].decode()}")
    return kept
