"""Calls of the wrappers that the settings declare."""

from abi_lsp.languages.rust.hosts.cuda_libraries import listed_builder
from abi_lsp.languages.rust.hosts.host_types import library_name
from abi_lsp.languages.rust.hosts.invocations import Call
from abi_lsp.languages.rust.hosts.values import (
    Builder,
    FileText,
    Joined,
    String,
    Unknown,
    Value,
    leaves,
    revealed,
)
from abi_lsp.project.wrappers import Role


def call_wrapper(call: Call) -> Value | None:
    """Returns None if the call is of no such function."""
    wrapper = next(
        (w for w in call.state.machine.request.wrappers if w.function == call.name), None
    )
    if not wrapper or len(call) < len(wrapper.parameters) - (Role.REST in wrapper.parameters):
        return None
    api, at = wrapper.api, {role: index for index, role in enumerate(wrapper.parameters)}
    kernel: Value = call.receiver
    if Role.KERNEL in at:
        kernel = call[at[Role.KERNEL]]
        if _is_string(call, at[Role.KERNEL]):
            kernel = call.kernel(api, at[Role.KERNEL], _module(call, at.get(Role.MODULE)))
    grid, block = (call.entry(at[each]) if each in at else None for each in (Role.GRID, Role.BLOCK))
    if Role.ARGUMENTS in at:
        builder = listed_builder(call, api, kernel, call.entry(at[Role.ARGUMENTS]).value)
        call.launch(api, builder, grid=grid, block=block)
    elif Role.REST in at:
        entries = tuple(map(call.entry, range(at[Role.REST], len(call))))
        call.launch(api, Builder(api, kernel, entries), grid=grid, block=block)
    elif Role.INDEX in at and Role.VALUE in at:
        builder = Builder(api, kernel, (call.entry(at[Role.VALUE]),))
        call.launch(api, builder, position=call.entry(at[Role.INDEX]))
    else:
        return kernel
    return call.unknown()


def _is_string(call: Call, index: int) -> bool:
    is_text = any(isinstance(each, (String, Joined)) for each in leaves(revealed(call[index])))
    return is_text or library_name(call.type_at(index)) in ("str", "String")


def _module(call: Call, index: int | None) -> Value:
    if index is None:
        return Unknown()
    found = next(leaves(revealed(call[index])), None)
    is_name = isinstance(found, String) and not found.file and b"\n" not in found.text.data
    return FileText(call[index], call.state.tree.path) if is_name else call[index]
