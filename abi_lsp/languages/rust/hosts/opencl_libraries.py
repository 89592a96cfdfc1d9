"""ocl and opencl3."""

from collections.abc import Callable
from dataclasses import replace

from abi_lsp.languages.rust.hosts.cuda_libraries import is_builder, push
from abi_lsp.languages.rust.hosts.host_types import argument_of, element_of, library_name
from abi_lsp.languages.rust.hosts.invocations import Call, fails_on_error
from abi_lsp.languages.rust.hosts.parts import unwrapped, write
from abi_lsp.languages.rust.hosts.signs import word_set
from abi_lsp.languages.rust.hosts.state import Reference
from abi_lsp.languages.rust.hosts.values import (
    NEVER,
    Builder,
    Entry,
    FileText,
    Items,
    Joined,
    Kernel,
    Program,
    String,
    Unknown,
    Value,
    force,
    leaves,
    lift,
    revealed,
)
from abi_lsp.languages.rust.terms import Kind
from abi_lsp.source.texts import Text
from gpu_abi.hosts.apis import OCL, OPENCL3
from gpu_abi.model.launches import Carrier
from gpu_abi.model.signatures import Language

# The methods that add an argument, with what they pass if the value does not tell.
PUSHING = {
    **dict.fromkeys(("arg", "arg_buf", "arg_scl", "arg_vec", "set_arg")),
    **dict.fromkeys(("arg_img", "arg_smp", "arg_sampler"), Carrier.HANDLE),
    **dict.fromkeys(("arg_local", "arg_loc", "set_arg_local_buffer"), Carrier.LOCAL),
    "set_arg_svm": Carrier.MEMORY,
}
_SETTING = {"set_arg_local_buffer": Carrier.LOCAL, "set_arg_svm_pointer": Carrier.MEMORY}
_BLOCKS = frozenset(("local_work_size", "lws", "set_local_work_size", "set_local_work_sizes"))
_IMMATERIAL = word_set(
    """queue gws gwo global_work_size global_work_offset disable_arg_type_check set_exec_info
    disable_mem_arg_retention set_global_work_size set_global_work_sizes
    set_global_work_offset set_global_work_offsets set_wait_event set_event_wait_list"""
)
_PROGRAM_SETTINGS = frozenset(
    ("platform", "context", "device", "devices", "dims", "queue_properties")
)
_BUFFER_SETTINGS = frozenset(("queue", "context", "flags", "len", "dims", "fill_event"))
_FILLING = frozenset(("copy_host_slice", "use_host_slice", "host_data", "fill_val"))


def method(call: Call) -> Value | None:
    """Returns None for a method that is not modelled."""
    name, types = call.name, call.state.machine.types
    if name in ("kernel_builder", "create_kernel") and len(call) == 1:
        kernel = call.kernel(OCL, 0, call.receiver)
        kernel.must_succeed &= name == "create_kernel"
        return call.builder(OCL, kernel)
    if name in ("create_buffer", "buffer_builder") and not len(call):
        own = "Buffer" if name == "create_buffer" else "BufferBuilder"
        return call.of_library(own, call.type_argument())
    if library_name(call.type) == "BufferBuilder":
        element = argument_of(call.type)
        if name in _FILLING:
            element = element or (
                call.type_at(0) if name == "fill_val" else element_of(call.type_at(0))
            )
        if name in (*_BUFFER_SETTINGS, *_FILLING, "build"):
            return call.of_library("Buffer" if name == "build" else "BufferBuilder", element)
    if call.type and library_name(call.type) == "Buffer":
        if name in ("as_core", "create_sub_buffer"):
            return call.unknown(call.type)
        if name == "get":  # Its `cl_mem`.
            return call.unknown(types.term(Kind.POINTER, "", call.type))
    if name.startswith("set_arg") and len(call) == 2:
        return _set_argument(call)
    if name in _BUILDER_METHODS and is_builder(call):
        return _of_builder(call)
    if name in _PROGRAM_METHODS and _is_program(call):
        return _of_program(call)
    return None


def function(call: Call) -> Value | None:
    key, count = (call.owner, call.name), len(call)
    if key in _PROGRAM_BUILDERS:
        return Program(Language.OPENCL)
    if key in (("Kernel", "builder"), ("KernelBuilder", "new")):
        return call.builder(OCL, Kernel(OCL, Unknown(), Unknown(), call.state.site(call.node)))
    if key == ("Kernel", "create") and count == 2:
        return call.kernel(OPENCL3, 1, call[0])
    if key == ("core", "create_kernel") and count == 2:
        return call.kernel(OCL, 1, call[0])
    if key == ("ExecuteKernel", "new") and count == 1:
        return call.builder(OPENCL3, call[0])
    if key == ("ProQue", "new") and count == 4:
        return call[2]
    if call.owner == "Program" and call.name.endswith(("_source", "_sources")):
        is_built = call.name.startswith("create_and_build") or call.name == "with_source"
        options = call[-1] if is_built else Unknown()
        given = force(revealed(call[1]))
        source = (
            Joined(tuple(e.value for e in given.entries)) if isinstance(given, Items) else given
        )
        return call.program(Program(Language.OPENCL, (source,), (options,)))
    if call.owner in ("Buffer", "BufferBuilder") and call.name in ("builder", "new", "create"):
        made = "BufferBuilder" if call.name == "builder" else call.owner
        return call.of_library(made, argument_of(call.type))
    if call.owner in ("Image", "Sampler") and call.name in ("builder", "create", "new"):
        return call.of_library(call.owner)
    if call.type and call.type.kind is Kind.ARRAY and call.name in ("new", "splat", "from", "zero"):
        return call.unknown(call.type)  # One of ocl's vectors.
    return None


_PROGRAM_BUILDERS = (
    *(("Program", "builder"), ("ProgramBuilder", "new")),
    *(("ProQue", "builder"), ("ProQueBuilder", "new")),
)
_BUILDER_METHODS = frozenset(
    (*PUSHING, *(f"{each}_named" for each in PUSHING), *_BLOCKS, *_IMMATERIAL)
) | {"name", "program", "build", "enqueue_nd_range"}
_PROGRAM_METHODS = _PROGRAM_SETTINGS | word_set(
    "src source src_file source_file cmplr_def cmplr_opt bo prog_bldr build program"
)


def _update(call: Call, change: Callable[[Value], Value]) -> Value:
    """Changes the receiver, and returns it as such a method does."""
    if any(isinstance(each, Reference) for each in leaves(call.target)):
        write(call.state, call.target, lambda old: lift(change, revealed(old)))
        return call.target
    return lift(change, revealed(call.receiver))


def _of_builder(call: Call) -> Value | None:
    name, bare_name = call.name, call.name.removesuffix("_named")
    if bare_name in PUSHING and len(call) == 1 + (name != bare_name):
        entry = replace(call.entry(-1), carrier=PUSHING[bare_name])
        if call.type_argument() and not entry.carrier:
            entry.value = call[-1]  # The literal's type is not the default one.
        if bare_name in ("arg_scl", "arg_vec"):  # In old versions, `None` keeps a place.
            entry.value = unwrapped(entry.value)
        return push(call, replace(entry, name=call[0]) if len(call) == 2 else entry)
    if name in ("build", "enqueue_nd_range"):
        builder = revealed(call.receiver)
        call.launch(OCL if name == "build" else OPENCL3, builder)
        for leaf in leaves(builder) if name == "build" else ():
            if isinstance(leaf, Builder) and isinstance(kernel := force(leaf.kernel), Kernel):
                kernel.must_succeed = fails_on_error(call.state, call.node)
        if name != "build":  # It may be used again, from the first argument.
            _update(call, lambda b: replace(b, arguments=()) if isinstance(b, Builder) else b)
        return lift(_built, builder) if name == "build" else call.unknown()

    def change(leaf: Value) -> Value:
        if not isinstance(leaf, Builder) or not len(call):
            return leaf
        if name in _BLOCKS:
            # opencl3 adds one dimension with each call.
            is_added = leaf.block and name == "set_local_work_size"
            return replace(
                leaf, block=replace(call.entry(0), value=Unknown()) if is_added else call.entry(0)
            )
        if name in ("name", "program") and isinstance(old := force(leaf.kernel), Kernel):
            if name == "name":
                return replace(leaf, kernel=call.kernel(OCL, 0, old.program))
            kernels = call.state.frame.run.kernels
            new = replace(old, program=call[0])
            kernels[:] = [new if each is old else each for each in kernels]
            return replace(leaf, kernel=new)
        return leaf

    return _update(call, change)


def _built(builder: Value) -> Value:
    """Returns the kernel, which keeps the names of its arguments."""
    if not isinstance(builder, Builder) or not isinstance(kernel := force(builder.kernel), Kernel):
        return Unknown()
    return replace(kernel, arguments=builder.arguments)


def _set_argument(call: Call) -> Value | None:
    if call.name.removesuffix("_named") not in ("set_arg", *_SETTING, *_OLD_SETTERS):
        return None
    entry = replace(call.entry(1), carrier=_SETTING.get(call.name))
    if call.type_argument():
        entry.value = call[1]
    if api := next((e for e in (OPENCL3, OCL) if e.name in call.state.machine.libraries), None):
        call.launch(api, Builder(api, call.receiver, (entry,)), position=call.entry(0))
    return call.unknown()


_OLD_SETTERS = ("set_arg_buf", "set_arg_scl", "set_arg_vec")


def _is_program(call: Call) -> bool:
    first = next(leaves(revealed(call.receiver)), NEVER)
    return isinstance(first, Program) and first.language is Language.OPENCL


def _of_program(call: Call) -> Value:
    name, place = call.name, call.state.place(call.node)

    def words(*parts: bytes | Value) -> Value:
        return Joined(tuple(String(Text.of(e)) if isinstance(e, bytes) else e for e in parts))

    def change(leaf: Value) -> Value:
        if not isinstance(leaf, Program):
            return leaf
        sources, options = leaf.sources, leaf.options
        if name in ("src", "source"):
            sources += (call[0],)
        elif name in ("src_file", "source_file"):
            sources = (FileText(call[0], call.state.tree.path), *sources)  # Files come first.
        elif name == "cmplr_def":
            options += (Items((Entry(words(b"-D", call[0], b"=", call[1]), place),), "vector"),)
        elif name == "cmplr_opt":
            options += (call[0],)
        elif name == "bo":
            options += (Unknown(),)
        elif name == "prog_bldr":
            return force(revealed(call[0]))
        elif name == "build" and len(call) == 2:  # opencl3 builds it in place, with the options.
            leaf.options = (call[1],) if not call.state.path else leaf.options
        return replace(leaf, sources=sources, options=options)

    if name in ("build", "program"):
        built = lift(change, revealed(call.receiver))
        for each in leaves(built) if name == "build" and len(call) < 2 else ():
            if isinstance(each, Program):
                call.program(each)
        return built
    return _update(call, change)
