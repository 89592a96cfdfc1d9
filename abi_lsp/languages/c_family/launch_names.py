"""The functions of the launch APIs, and where a text seems to call one."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.project.wrappers import Role, Wrapper
from gpu_abi.hosts import apis
from gpu_abi.model.launches import Api


class Action(Enum):
    LAUNCH = auto()
    UNREAD_LAUNCH = auto()  # It is only counted.
    SET = auto()  # One argument of an OpenCL kernel.
    LOOK_UP = auto()
    CREATE = auto()  # A program, from its source.
    LOAD = auto()  # A module, from a file or from what a compiler has made.
    BUILD = auto()
    NAME = auto()  # It adds a name expression.
    PASS_ON = auto()  # Its result stands for the same kernel, program or name as its input.
    COPY_SYMBOL = auto()


class Entry(NamedTuple):
    action: Action
    api: Api
    roles: tuple[str, ...]  # Of its parameters. Without `out`, the result is returned.
    is_declared: bool = False  # By the settings.


_SIZES = "grid.x grid.y grid.z block.x block.y block.z _ _"
# `@` is each of the runtimes' prefixes.
_TABLE = {
    (Action.LAUNCH, apis.DRIVER): {
        "cuLaunchKernel hipModuleLaunchKernel": f"kernel {_SIZES} arguments extra",
        "cuLaunchCooperativeKernel hipModuleLaunchCooperativeKernel": f"kernel {_SIZES} arguments",
        "hipExtModuleLaunchKernel hipHccModuleLaunchKernel": (
            "kernel _ _ _ block.x block.y block.z _ _ arguments extra"
        ),
        "cuLaunchKernelEx hipDrvLaunchKernelEx": "config kernel arguments extra",
        "cuGraphAddKernelNode": "_ _ _ _ config",
        "cuGraphKernelNodeSetParams": "_ config",
        "cuGraphExecKernelNodeSetParams": "_ _ config",
    },
    (Action.LAUNCH, apis.RUNTIME): {
        "@LaunchKernel @LaunchCooperativeKernel hipExtLaunchKernel": "kernel grid block arguments",
        "@LaunchKernelExC": "config kernel arguments",
        "@GraphAddKernelNode": "_ _ _ _ config",
        "@GraphKernelNodeSetParams": "_ config",
        "@GraphExecKernelNodeSetParams": "_ _ config",
    },
    (Action.LAUNCH, apis.TYPED): {
        "@LaunchKernelEx": "config kernel ...",
        "hipLaunchKernelGGL __abi_lsp_ggl_": "kernel grid block _ _ ...",
        "hipExtLaunchKernelGGL": "kernel grid block _ _ _ _ _ ...",
    },
    (Action.LAUNCH, apis.OPENCL): {
        "clEnqueueNDRangeKernel": "_ kernel dimensions _ _ block _ _ _",
        "clEnqueueTask": "_ kernel _ _ _",
        "enqueueNDRangeKernel": "kernel _ _ block",
        "enqueueTask": "kernel",
    },
    (Action.UNREAD_LAUNCH, apis.DRIVER): {
        "cuLaunch cuLaunchGrid cuLaunchGridAsync hipLaunchByPtr optixLaunch": "",
        "@LaunchCooperativeKernelMultiDevice cuLaunchCooperativeKernelMultiDevice": "",
    },
    (Action.SET, apis.OPENCL): {
        "clSetKernelArg": "kernel index size value",
        "clSetKernelArgSVMPointer clSetKernelArgMemPointerINTEL": "kernel index pointer",
    },
    (Action.LOOK_UP, apis.OPENCL): {"clCreateKernel": "module name status"},
    (Action.LOOK_UP, apis.DRIVER): {
        "cuModuleGetFunction hipModuleGetFunction": "out module name",
        "cuLibraryGetKernel @LibraryGetKernel": "out module name",
    },
    (Action.CREATE, apis.OPENCL): {"clCreateProgramWithSource": "_ count sources lengths _"},
    (Action.CREATE, apis.DRIVER): {
        "nvrtcCreateProgram hiprtcCreateProgram": "out source _ count headers header_names"
    },
    (Action.LOAD, apis.OPENCL): {"clCreateProgramWithBinary": "_ _ _ _ sources _ _"},
    (Action.LOAD, apis.DRIVER): {
        "cuModuleLoad cuModuleLoadData cuModuleLoadDataEx cuModuleLoadFatBinary": "out source",
        "hipModuleLoad hipModuleLoadData hipModuleLoadDataEx": "out source",
        "cuLibraryLoadData cuLibraryLoadFromFile": "out source",
        "@LibraryLoadData @LibraryLoadFromFile": "out source",
    },
    (Action.BUILD, apis.OPENCL): {"clBuildProgram": "module _ _ options _ _"},
    (Action.BUILD, apis.DRIVER): {"nvrtcCompileProgram hiprtcCompileProgram": "module count words"},
    (Action.NAME, apis.DRIVER): {"nvrtcAddNameExpression hiprtcAddNameExpression": "module name"},
    (Action.PASS_ON, apis.DRIVER): {
        "nvrtcGetPTX nvrtcGetCUBIN hiprtcGetCode": "in out",
        "nvrtcGetLoweredName hiprtcGetLoweredName": "_ in out",
        "cuKernelGetFunction cuLibraryGetModule @GetFuncBySymbol cudaGetKernel": "out in",
    },
    (Action.COPY_SYMBOL, apis.RUNTIME): {
        "@MemcpyToSymbol @MemcpyToSymbolAsync": "symbol host size offset",
        "@MemcpyFromSymbol @MemcpyFromSymbolAsync": "host symbol size offset",
    },
}
ENTRIES = {
    name.replace("@", prefix): Entry(action, api, tuple(roles.split()))
    for (action, api), group in _TABLE.items()
    for names, roles in group.items()
    for name in names.split()
    for prefix in ("cuda", "hip")
}
LAUNCHING = (Action.LAUNCH, Action.UNREAD_LAUNCH)
LAUNCHERS = frozenset(name for name, entry in ENTRIES.items() if entry.action in LAUNCHING)
CHEVRONS = "<<<"
# clang turns `<<<...>>>` into a call of one of these.
CONFIGURING = frozenset(
    name
    for api in ("cuda", "hip")
    for name in (f"__{api}PushCallConfiguration", f"{api}ConfigureCall")
)
# A text that uses any of the APIs holds one of these.
MARKS = (
    *(b"Launch", b"KernelNode", b"NDRangeKernel", b"nqueueTask", b"SetKernelArg", b"CreateKernel"),
    *(b"GetFunction", b"GetKernel", b"CreateProgram", b"ModuleLoad", b"cl::", b"namespace cl"),
    *(b"setArg", b"BuildProgram", b"CompileProgram"),
)
_LAUNCH_MARKS = (*MARKS[:4], CHEVRONS.encode())
_VERSIONS = ("_ptsz", "_v2")


def entry_named(name: str) -> Entry | None:
    for version in _VERSIONS:
        name = name.removesuffix(version)
    return ENTRIES.get(name)


def entry_behind(name: str, count: int) -> Entry | None:
    """Returns the one that a pointer or a function is named after, as in `p_clBuildProgram`."""
    starts = (at for at in range(len(name)) if name.startswith(("cl", "cu", "hip", "nvrtc"), at))
    entry = next(filter(None, (entry_named(name[at:]) for at in (0, *starts))), None)
    if entry == ENTRIES["hipLaunchKernel"] and count == len(ENTRIES["cuLaunchKernel"].roles):
        return ENTRIES["hipModuleLaunchKernel"]
    is_shifted = entry and count != len(entry.roles) and entry_named(name) is None
    return None if is_shifted else entry


def declared_entry(wrapper: Wrapper) -> Entry:
    roles = tuple(role.value for role in wrapper.parameters)
    given = set(wrapper.parameters)
    if Role.VALUE in given:
        action = Action.SET
    elif given.isdisjoint((Role.ARGUMENTS, Role.REST, Role.GRID, Role.BLOCK)):
        action = Action.LOOK_UP
        roles = tuple("name" if role == Role.KERNEL.value else role for role in roles)
    else:
        action = Action.LAUNCH
    return Entry(action, wrapper.api, roles, is_declared=True)


def launch_tokens(text: bytes) -> Iterator[lexer.Token]:
    """Yields each `<<<`, and each launcher's name where it is called, outside directives."""
    code = lexer.code_only(text) if any(mark in text for mark in _LAUNCH_MARKS) else b""
    start = 0
    for line in code.splitlines(keepends=True):  # Few lines are worth lexing.
        if any(mark in line for mark in _LAUNCH_MARKS):
            found = [*lexer.tokens(code, start, start + len(line))]
            found.append(lexer.first_token(code, start + len(line)))
            for before, token, after in zip([None, *found], found, found[1:], strict=False):
                spelling = token.text.decode(errors="replace")
                word = before.text if before and before.kind is lexer.TokenKind.WORD else b""
                is_declared = word and word not in (b"return", b"else", b"do")
                if (spelling == CHEVRONS and word != b"operator" and after.text != b"<") or (
                    spelling in LAUNCHERS and after.text == b"(" and not is_declared
                ):
                    yield token
        start += len(line)
