"""What the classes of `opencl.hpp` and its forerunners do."""

from __future__ import annotations

from abi_lsp.languages.c_family.hosts.events import Launch
from abi_lsp.languages.c_family.hosts.gpu_calls import GpuCalls
from abi_lsp.languages.c_family.hosts.nodes import Node
from abi_lsp.languages.c_family.hosts.strings import Call
from abi_lsp.languages.c_family.hosts.values import (
    LENGTH,
    UNKNOWN,
    UNSET,
    Address,
    Object,
    Reference,
    Site,
    Status,
    Unknown,
    Value,
    joined,
    options,
)
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from gpu_abi.hosts.apis import OPENCL

_FUNCTORS = ("cl::KernelFunctor", "cl::make_kernel")
_HOLDERS = ("cl::Kernel", "cl::Program", *_FUNCTORS)
NAMES = frozenset(
    {"Kernel", "Program", "KernelFunctor", "make_kernel", "setArg", "build", "operator()"}
)


def opencl_call(machine: GpuCalls, call: Call) -> Value | None:
    """Returns None, before it has evaluated anything, for a call that it does not model."""
    if call.callee and call.callee.kind == CursorKind.CONSTRUCTOR:
        return _constructed(machine, call)
    holder, arguments, name = call.holder, call.arguments, call.name
    type_ = holder and (holder.bare.type if holder.bare.type.record else holder.type)
    type_ = type_.inner if type_ and type_.kind == TypeKind.POINTER else type_
    is_own = name in ("setArg", "build")  # Also for a class that derives from the library's.
    if not type_ or not (type_.name in _HOLDERS or is_own):
        return None
    places = machine.objects(holder)
    held = joined(machine.load(each.place, None) for each in places)
    site = Site(call.node, machine.frame)
    if name == "setArg" and len(arguments) == 2:
        _set(machine, held, machine.value(arguments[0]), arguments[1], site)
    elif name == "setArg" and len(arguments) == 3:
        index, size, pointer = map(machine.value, arguments)
        size = size if isinstance(size, int) else -1
        machine.set_argument(held, index, size, pointer, arguments[2], site)
    elif name == "operator()" and type_.name in _FUNCTORS and arguments:
        local = machine.value(arguments[0])
        given = list(
            filter(_is_written, arguments[1 : 1 + cx.template_argument_count(type_.canonical)])
        )
        for index, each in enumerate(given):
            _set(machine, held, index, each, site)
        block = (
            (machine.site(arguments[0]), machine.extent(local))
            if isinstance(local, Object)
            else None
        )
        machine.enqueue(Launch(site, OPENCL, held, block=block))
    elif name == "build":
        values = [(each, machine.value(each)) for each in arguments]
        strings = (pair for pair in values if _is_string(pair[0]) and _is_written(pair[0]))
        machine.build(held, *next(strings, (None, 0)))
    elif name == "operator=" and len(arguments) == 1:
        machine.store_at(places, machine.value(arguments[0]))
    elif name in ("operator()", "get", "getKernel"):
        return Reference(places)
    else:
        for pointer in (each for node in arguments for each in options(machine.value(node))):
            if isinstance(pointer, Address):
                machine.forget(pointer.place)
    return Unknown()


def _set(machine: GpuCalls, kernel: Value, index: Value, node: Node, call: Site) -> None:
    # Since OpenCL 2.0 a pointer is taken for shared memory.
    is_pointer = node.type.kind == TypeKind.POINTER and not node.type.inner.name.startswith("_cl_")
    is_shared = is_pointer or node.type.name in (
        "std::vector",
        "std::unique_ptr",
        "std::shared_ptr",
    )
    site = machine.site(node)
    pointer = joined(each._replace(site=site) for each in machine.addresses(node))
    machine.set_argument(kernel, index, None, pointer, node, call, is_shared)


def _constructed(machine: GpuCalls, call: Call) -> Value | None:
    name, given = call.node.type.name, list(filter(_is_written, call.arguments))
    if name not in (*_HOLDERS, "cl::NDRange", "cl::EnqueueArgs"):
        return None
    values = list(map(machine.value, given))
    if name == "cl::NDRange":
        return Object(dict(enumerate(values)), 1) if values else UNKNOWN
    if name == "cl::EnqueueArgs":
        ranges = [
            v for node, v in zip(given, values, strict=True) if node.type.name == "cl::NDRange"
        ]
        return ranges[-1] if len(ranges) > 1 else UNKNOWN
    if not given:
        return UNSET
    if name == "cl::Program":
        return _program(machine, call, given, values)
    if len(given) > 1 and _is_string(given[1]):
        kernel = machine.look_up(OPENCL, given[1], values[1], values[0])
        machine.store_at([each for each in values[2:] if isinstance(each, Address)], Status(kernel))
        return kernel
    return values[0]


def _program(machine: GpuCalls, call: Call, given: list[Node], values: list[Value]) -> Value:
    at = int(given[0].type.name == "cl::Context" and len(given) > 1)
    node, source = given[at], values[at]
    if node.type.name == "std::vector" and isinstance(source, Object):
        length = source.members.get(LENGTH)
        indexes = range(length) if isinstance(length, int) else ()
        parts = [machine.texts(source.members.get(index, source.rest), node) for index in indexes]
        source = machine.concatenated(parts, call.node) if parts else UNKNOWN
    elif not _is_string(node):
        return source if node.type.inner.name == "_cl_program" else Unknown()
    program = machine.program(call.node, OPENCL, source, node, is_built=False)
    if values[at + 1 : at + 2] == [1]:
        machine.build(program, None, 0)
    return program


def _is_string(node: Node) -> bool:
    is_pointer = node.type.kind == TypeKind.POINTER or node.type.is_array
    return node.type.inner.size == 1 if is_pointer else node.type.name == "std::basic_string"


def _is_written(argument: Node) -> bool:
    """Returns False for a default."""
    return argument.kind != CursorKind.IMPLICIT or bool(argument.children)
