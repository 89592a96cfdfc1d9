"""cudarc, with a builder or a tuple, and cust."""

from abi_lsp.languages.rust.hosts.host_types import (
    BUILDERS,
    MEMORY,
    argument_of,
    element_of,
    library_name,
    unify,
)
from abi_lsp.languages.rust.hosts.invocations import (
    Call,
    Given,
    call_function,
    look_up,
    parameter_type,
    parameters_of,
    pushed,
)
from abi_lsp.languages.rust.hosts.members import Instance
from abi_lsp.languages.rust.hosts.parts import element_at, forget, write
from abi_lsp.languages.rust.hosts.signs import word_set
from abi_lsp.languages.rust.hosts.state import Reference, Slot
from abi_lsp.languages.rust.hosts.values import (
    Address,
    Builder,
    Entry,
    FileText,
    Items,
    Joined,
    Lazy,
    Number,
    Program,
    String,
    Struct,
    Unknown,
    Value,
    force,
    leaves,
    lift,
    revealed,
)
from abi_lsp.languages.rust.terms import Argument, Kind, Term
from abi_lsp.source.texts import Text
from gpu_abi.hosts.apis import CUDARC, CUST
from gpu_abi.model.launches import Api
from gpu_abi.model.signatures import Language

# With a tuple: the number of arguments, of which the last two are the configuration and the tuple.
TUPLE_LAUNCHES = {"launch": 2, "launch_async": 2, "launch_on_stream": 3, "launch_cooperative": 2}

_ALLOCATING = frozenset(("alloc", "alloc_zeros", "null", "alloc_async", "alloc_zeros_async"))
_UPLOADING = word_set(
    "htod_copy htod_sync_copy memcpy_stod clone_htod clone_dtod take_async sync_copy"
)
_VIEWING = word_set("slice slice_mut try_slice try_slice_mut as_view as_view_mut try_clone index")
_MODULE_MAKERS = frozenset(
    ("from_ptx", "from_cubin", "from_fatbin", "load_from_string", "from_str")
)


def method(call: Call) -> Value | None:
    """Returns None for a method that is not modelled."""
    name, count = call.name, len(call)
    if name == "launch_builder" and count == 1:
        return call.builder(CUDARC, call[0])
    if name == "builder" and not count and any(map(_is_kernel, leaves(revealed(call.receiver)))):
        return call.builder(CUDARC, call.receiver)
    if name in ("arg", "record_kernel_launch") and is_builder(call):
        if name != "arg" or count != 1:
            return call.target
        return _push_own_way(call) or push(call, call.entry(0))
    if name in TUPLE_LAUNCHES and (found := _launch(call)):
        return found
    if name == "as_kernel_param":
        receiver = call.callee.child_by_field_name("value") or call.node
        entry = Entry(call.receiver, call.state.place(receiver), not call.state.frame.site)
        return Address(entry)
    return _loaded(call) or _memory(call)


def function(call: Call) -> Value | None:
    name, owner, count = call.name, call.owner, len(call)
    if name in ("compile_ptx", "compile_ptx_with_opts") and count == 1 + name.endswith("opts"):
        options = (Lazy(lambda: lift(lambda leaf: _options(call, leaf), revealed(call[1]))),)
        return call.program(Program(Language.CUDA, (call[0],), options * (count - 1)))
    if owner in ("Ptx", "Module") and name == "from_file" and count == 1:
        return FileText(call[0], call.state.tree.path)
    if (owner, name) in (("Ptx", "from_src"), ("Ptx", "from_binary")):
        return call[0]
    if (owner == "Module" and name in _MODULE_MAKERS) or (owner, name) == ("module", "load_data"):
        return Program(None, (call[0],))
    if (owner, name, count) == ("module", "get_function", 2):
        return call.kernel(CUDARC, 1, call[0])
    if name in ("launch_kernel", "launch_cooperative_kernel") and count == 6:
        builder = listed_builder(call, CUDARC, call[0], call[5])
        call.launch(CUDARC, builder, grid=call.entry(1), block=call.entry(2))
        return call.unknown()
    if (owner, name) == ("LaunchConfig", "for_num_elems"):
        sizes = (Entry(Number(None, each), call.state.place(call.node)) for each in (1024, 1, 1))
        return Struct(None, owner, {"block_dim": Items(tuple(sizes), "tuple")})
    if owner in MEMORY and owner != "Buffer":
        element = argument_of(call.type)
        if name.startswith(("from_slice", "from_host")):
            element = element or element_of(call.type_at(name.startswith("from_host")))
        elif name == "new" and not element:
            element = call.type_at(0)
        return call.of_library(owner, element)
    return None


def is_builder(call: Call) -> bool:
    if library_name(call.type) in BUILDERS.values():
        return True
    return not call.type and any(isinstance(e, Builder) for e in leaves(revealed(call.receiver)))


def push(call: Call, entry: Entry) -> Value:
    if any(isinstance(each, Reference) for each in leaves(call.target)):
        write(call.state, call.target, lambda old: pushed(old, entry))
        return call.target
    return pushed(call.receiver, entry)


def listed_builder(call: Call, api: Api, kernel: Value, listed: Value) -> Value:
    """Returns the kernel with a tuple of arguments, or with a list of their addresses."""

    def target_of(entry: Entry) -> Value:
        def of_leaf(leaf: Value) -> Value:
            is_address = isinstance(leaf, Address) and not leaf.is_of_elements
            value = leaf.entry if is_address and isinstance(leaf, Address) else None
            return value or Entry(Unknown(), entry.place, entry.is_own)

        return lift(of_leaf, entry.value)

    def build(leaf: Value) -> Value:
        if isinstance(leaf, Address) and leaf.is_of_elements:
            return lift(build, leaf.entry.value)
        if not isinstance(leaf, Items):
            is_forwarded = isinstance(leaf, Unknown) and leaf.is_parameter
            return leaf if is_forwarded else Builder(api, kernel, is_open=True)
        entries = leaf.entries if leaf.kind == "tuple" else tuple(map(target_of, leaf.entries))
        # A null pointer may mark the end of a list of addresses.
        last = force(leaf.entries[-1].value) if entries and leaf.kind != "tuple" else None
        is_marked = isinstance(last, Number)
        return Builder(api, kernel, entries[: len(entries) - is_marked], is_open=is_marked)

    return lift(build, revealed(listed))


def _push_own_way(call: Call) -> Value | None:
    """Runs the project's own `PushKernelArg`, which may push any number of values."""
    state, members = call.state, call.state.machine.members
    for method in members.overriding("PushKernelArg", "arg"):
        if any(each.function is method for each in state.frame.lineage()):
            continue
        type_, bindings = call.type_at(0), dict[Term, Argument]()
        taken = parameter_type(state, parameters_of(method)[-1], members.open_scope(method))
        if not unify(taken, type_, bindings) or isinstance(force(call[0]), Number):
            continue
        scope = members.scope_of(Instance(method, bindings))
        value = Given(call[0], place=call.entry(0).place)
        if type_:
            return call_function(state, call.node, scope, method, [Given(call.target), value])
        # It may be of that type, which is harmless if that takes one place too.
        trial, empty = state.fork(), Slot(Builder(CUDARC, Unknown()), frozenset(), is_mutable=True)
        call_function(trial, call.node, scope, method, [Given(Reference(empty)), value])
        results = leaves(trial.load(empty))
        if any(not isinstance(e, Builder) or e.is_open or len(e.arguments) != 1 for e in results):
            forget(state, call.target)
            return call.target if isinstance(call.target, Reference) else Unknown()
    return None


def _is_kernel(value: Value) -> bool:
    return getattr(value, "api", None) is CUDARC


def _launch(call: Call) -> Value | None:
    if len(call) == 1 and call.name != "launch_async" and is_builder(call):
        call.launch(CUDARC, revealed(call.receiver), configuration=call.entry(0))
    elif len(call) == 5 and call.name == "launch":
        builder = listed_builder(call, CUST, call[0], call[4])
        call.launch(CUST, builder, grid=call.entry(1), block=call.entry(2))
    elif len(call) == TUPLE_LAUNCHES[call.name] and _takes_tuple(call):
        builder = listed_builder(call, CUDARC, call.receiver, call.entry(-1).value)
        call.launch(CUDARC, builder, configuration=call.entry(-2))
    else:
        return None
    return call.unknown()


def _takes_tuple(call: Call) -> bool:
    if call.type:
        return library_name(call.type) == "CudaFunction"
    return b"LaunchAsync" in call.state.tree.text or any(
        _is_kernel(each) or isinstance(each, Items)
        for each in (*leaves(revealed(call.receiver)), *leaves(call[-1]))
    )


def _loaded(call: Call) -> Value | None:
    name, count, state = call.name, len(call), call.state
    if name in ("load_module", "load_module_from_ptx_src") and count == 1:
        return Program(None, (call[0],))
    if name in ("load_function", "get_function") and count == 1:
        return call.kernel(CUDARC if name == "load_function" else CUST, 0, call.receiver)
    if name == "get_func" and count == 2:
        return call.kernel(CUDARC, 1, Program(None, key=call[0]))
    if name in ("load_ptx", "load_ptx_from_file") and count == 3:
        loaded = call[0] if name == "load_ptx" else FileText(call[0], state.tree.path)
        state.frame.run.loads.append((call[1], loaded, state.path))
        names = call.entry(2)
        each = Lazy(lambda: element_at(state.machine, revealed(names.value), Unknown()))
        look_up(state, call.node, CUDARC, Entry(each, names.place), loaded)
        return call.unknown()
    # Crates that extend candle reach cudarc through these, and its source need not be there.
    if (name, count) in (("get_or_load_func", 2), ("get_or_load_custom_func", 3)):
        return call.kernel(CUDARC, 0, call[-1])
    return None


def _options(call: Call, options: Value) -> Value:
    """Returns the words of a `CompileOptions` that can change a kernel's parameters."""
    if not isinstance(options, Struct):
        return Unknown()
    rest = force(options.rest) if options.rest else None
    is_default = options.name == "Default" or not rest or getattr(rest, "name", "") == "Default"
    if not is_default:
        return Unknown()
    place, words = call.state.place(call.node), list[Entry]()
    for name, prefix in (("options", b""), ("include_paths", b"-I")):
        listed = force(options.fields.get(name, Items((), "vector")))
        if not isinstance(listed, Items):
            words += [Entry(Unknown(), place)] * (not prefix)
            continue
        words += (Entry(Joined((String(Text.of(prefix)), e.value)), place) for e in listed.entries)
    return Items(tuple(words), "vector")


def _memory(call: Call) -> Value | None:
    name, type_, types = call.name, call.type, call.state.machine.types
    is_memory = library_name(type_) in MEMORY
    if name in _ALLOCATING and (call.type_argument() or name != "alloc" or _is_device(call)):
        return call.of_library("CudaSlice", call.type_argument())
    if name in _UPLOADING and len(call) == 1:
        return call.of_library("CudaSlice", call.type_argument() or element_of(call.type_at(0)))
    if name in _VIEWING and is_memory:
        return call.unknown(type_)
    if name in ("transmute", "transmute_mut") and is_memory:
        return call.of_library("CudaView", call.type_argument())
    if name in ("split_at", "split_at_mut") and is_memory and type_:
        return call.unknown(types.term(Kind.TUPLE, "", type_, type_))
    if name in ("device_ptr", "device_ptr_mut", "cu_deviceptr"):
        address, guard = types.primitive("u64"), types.library("SyncOnDrop")
        return call.unknown(types.term(Kind.TUPLE, "", address, guard) if len(call) else address)
    if name in ("as_device_ptr", "as_unified_ptr"):
        return call.of_library("DevicePointer", element_of(type_))
    if name in ("as_dbuf", "as_unified_buf", "as_dbox"):
        element = type_ if name == "as_dbox" else element_of(type_)
        return call.of_library("DeviceBuffer", element)
    if library_name(type_) == "DevicePointer" and name in ("add", "offset", "sub", "as_raw"):
        return call.of_primitive("u64") if name == "as_raw" else call.unknown(type_)
    return None


def _is_device(call: Call) -> bool:
    return library_name(call.type) in ("CudaDevice", "CudaStream")
