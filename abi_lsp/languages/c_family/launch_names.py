"""The functions that launch a kernel, and where a text seems to call one."""

from collections.abc import Iterator

from abi_lsp.languages.c_family import lexer

_OF_EACH_RUNTIME = """
    LaunchKernel LaunchCooperativeKernel LaunchKernelEx LaunchKernelExC GraphAddKernelNode
    LaunchCooperativeKernelMultiDevice GraphKernelNodeSetParams GraphExecKernelNodeSetParams
"""
_OTHERS = """
    cuLaunch cuLaunchGrid cuLaunchGridAsync hipModuleLaunchKernel hipModuleLaunchCooperativeKernel
    hipExtModuleLaunchKernel hipHccModuleLaunchKernel hipExtLaunchKernel hipExtLaunchKernelGGL
    hipDrvLaunchKernelEx hipLaunchKernelGGL hipLaunchByPtr clEnqueueNDRangeKernel clEnqueueTask
    enqueueNDRangeKernel enqueueTask optixLaunch
"""
LAUNCHERS = frozenset(
    [api + name for api in ("cuda", "hip", "cu") for name in _OF_EACH_RUNTIME.split()]
    + _OTHERS.split()
)
CHEVRONS = "<<<"
_MARKS = (b"Launch", b"KernelNode", b"nqueue", CHEVRONS.encode())


def launch_tokens(text: bytes) -> Iterator[lexer.Token]:
    """Yields each `<<<`, and each launcher's name where it is called, outside directives."""
    code = lexer.code_only(text) if any(mark in text for mark in _MARKS) else b""
    start = 0
    for line in code.splitlines(keepends=True):  # Few lines are worth lexing.
        if any(mark in line for mark in _MARKS):
            found = [*lexer.tokens(code, start, start + len(line))]
            found.append(lexer.first_token(code, start + len(line)))
            for before, token, after in zip([None, *found], found, found[1:], strict=False):
                spelling = token.text.decode(errors="replace")
                is_operator = before and before.text == b"operator"
                if (spelling == CHEVRONS and not is_operator and after.text != b"<") or (
                    spelling in LAUNCHERS and after.text == b"("
                ):
                    yield token
        start += len(line)
