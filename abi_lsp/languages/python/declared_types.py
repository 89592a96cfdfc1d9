"""Finds the types that `prepare` or `set_scalar_arg_dtypes` has declared for a kernel."""

from collections.abc import Iterator

from abi_lsp.languages.python.containers import items_of
from abi_lsp.languages.python.dtypes import dtype_of
from abi_lsp.languages.python.launch_calls import Start
from abi_lsp.languages.python.options import UNKNOWN, Options, Unknown, one_of, only, sole, under
from abi_lsp.languages.python.scopes import call_of, name_of, parameters_of, scope_of
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import Dtype, External, Frame, Kernel, Str, string_of
from gpu_abi.hosts import pycuda
from gpu_abi.hosts.apis import PYOPENCL
from gpu_abi.hosts.python_values import ADDRESS
from gpu_abi.model.types import Record, Type, Vector

Declared = Type | None | Unknown  # For one argument. With None it is passed as usual.
_OPENCL_METHODS = ("set_scalar_arg_dtypes", "set_arg_types")


def declarations(kernel: object, start: Start) -> Options:
    """Returns the lists that may have been given for it, or None for each way in which none was."""
    if start.api is not PYOPENCL and not start.is_prepared:
        return only(None)
    if not isinstance(kernel, Kernel):
        return UNKNOWN
    if kernel.prepared:
        return kernel.prepared.get()
    exact, alike, is_open = list[Options](), list[Options](), False
    for call, frame in _declaring_calls(kernel, start):
        owners = frame.evaluate(call.children[0].children[0])
        for arguments, _, _ in frame.reader.arguments(call, frame):
            for owner, choices, _ in owners:
                is_open |= isinstance(owner, Unknown) or (
                    isinstance(owner, Kernel) and owner.name.has_holes
                )
                if isinstance(owner, Kernel) and owner.name.data == kernel.name.data:
                    found = under(choices, arguments.options(0, "arg_types"))
                    if owner == kernel:
                        exact.append(found)
                    elif owner.site is kernel.site:  # It may be the same, reached in another way.
                        alike.append(found)
                    elif not (owner.program and kernel.program) or start.is_prepared:
                        alike.append(UNKNOWN)
    if exact or alike:
        return one_of(exact or alike)
    # Without its program, we may not have seen where it was made.
    return UNKNOWN if is_open or start.is_prepared or not _is_fresh(kernel, start) else only(None)


def declared_types(listed: object, start: Start) -> list[Declared] | None:
    """Returns one for each argument, or None if not even their number is known."""
    frame, node = start.given.frame, start.given.node
    items = items_of(listed) if not isinstance(listed, Str) else None
    values = [sole(each.get()) for each in items.items] if items else [listed]
    if items and items.rest:
        return None
    found: list[Declared] = []
    for value in values:
        dtype = dtype_of(value, node, frame)
        if start.api is PYOPENCL:
            if not dtype and value is not None:
                return None  # A `VectorArg` may fill two parameters.
            found.append(None if isinstance(dtype, Record | Vector) else dtype)
        elif isinstance(value, Str):
            letters = string_of(value)
            if (
                letters is None
                or (types := pycuda.format_types(letters, frame.reader.long_size)) is None
            ):
                return None
            found += types
        elif isinstance(value, Dtype) and not value.is_ctypes:
            found.append(dtype or Unknown())
        elif value is None or value in (External("int"), External("float")):
            found.append(ADDRESS)
        else:
            return None
    return found


def _is_fresh(kernel: Kernel, start: Start) -> bool:
    """Returns whether every file that it has passed through was searched."""
    return kernel.program is not None or not start.given.node.file.spells(b"arg_dtypes")


def _declaring_calls(kernel: Kernel, start: Start) -> Iterator[tuple[Node, Frame]]:
    reader = kernel.frame.reader
    known = [*kernel.frame.callers(), *start.given.frame.callers()]
    own = dict.fromkeys((reader.file, *(frame.scope.file for frame in known)))
    for name in _OPENCL_METHODS if start.api is PYOPENCL else ("prepare",):
        calls = [call_of(each) for file in own for each in file.root.identifiers(name)]
        for file in (
            reader.files.mentioning(name, ("def ",), reader.file) if name != "prepare" else ()
        ):
            # A helper elsewhere may be given the kernel.
            for call in filter(None, map(call_of, file.root.identifiers(name))):
                helper = name_of(scope := scope_of(call))
                if file not in own and call.children[0].children[0].text in parameters_of(scope):
                    calls += [call] * any(each.root.offsets_of(helper) for each in own)
        for call in filter(None, calls):
            if call.children[0].kind == "attribute" and call.children[-1].children:
                scope = scope_of(call)
                frames = (frame for frame in known if frame.scope is scope)
                frame = next(frames, None) or reader.frame_of(scope, 0)
                while frame.base and frame.loop and not frame.loop.contains(call):
                    frame = frame.base
                yield call, frame
