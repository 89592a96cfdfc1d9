"""What the functions of `std` and of common numeric crates return."""

from collections.abc import Callable
from dataclasses import replace

from abi_lsp.languages.rust.hosts.flow import UNIT
from abi_lsp.languages.rust.hosts.host_types import (
    MEMORY,
    argument_of,
    derives,
    element_of,
    is_integer,
    is_number,
    is_parameter,
    item_type,
    library_name,
    tuple_type,
)
from abi_lsp.languages.rust.hosts.invocations import Call, Given, call_closure
from abi_lsp.languages.rust.hosts.parts import (
    derived,
    element_at,
    forget,
    has_tag,
    tag_of,
    unwrapped,
    with_type,
    write,
)
from abi_lsp.languages.rust.hosts.signs import word_set
from abi_lsp.languages.rust.hosts.state import changed
from abi_lsp.languages.rust.hosts.values import (
    NEVER,
    TRUE,
    Address,
    Entry,
    FileText,
    Items,
    Joined,
    Kernel,
    Lazy,
    Number,
    Pool,
    Program,
    Replaced,
    String,
    Struct,
    Unknown,
    Value,
    appended,
    choose,
    force,
    leaves,
    lift,
    negated,
    revealed,
)
from abi_lsp.languages.rust.terms import Kind, Term
from abi_lsp.languages.syntax.trees import node_text
from abi_lsp.source.texts import Text

_SAME = word_set(
    """clone to_owned cloned copied map_err context with_context ok ok_or ok_or_else as_deref
    into_owned deref deref_mut wrap_err inspect_err"""
)
_VIEWS = word_set(
    """as_ref as_mut as_str as_slice as_mut_slice as_bytes as_c_str to_str borrow to_path_buf
    as_path into_boxed_str into_boxed_slice leak display"""
)
_KEEPING_NUMBERS = word_set(
    """min max clamp pow powi powf div_ceil div_euclid rem_euclid next_power_of_two abs sqrt
    recip next_multiple_of ceil floor round trunc exp ln log2 sin cos tanh signum mul_add
    to_radians"""
)
_MAKING_OWN_TYPE = word_set(
    "from try_from default zero one min max from_f32 from_f64 from_usize from_bits"
)
_ADAPTERS = word_set("iter_mut enumerate zip rev skip take step_by")
_COUNTS = frozenset(("len", "count", "capacity", "num_bytes"))
_WRAPPING = frozenset(("Arc", "Rc", "Box", "Cow", "CString", "CStr", "String", "Path", "PathBuf"))
_LOCKS = frozenset(("Mutex", "RwLock", "RefCell"))
_CELLS = frozenset(("OnceLock", "OnceCell"))
_SLASH = String(Text.of(b"/"))


def method(call: Call) -> Value | None:
    """Returns None for a method that is not modelled."""
    name, receiver, type_ = call.name, call.receiver, call.type
    if name in ("unwrap", "expect", "unwrap_unchecked"):
        return unwrapped(receiver)
    if name == "as_ref" and derives(type_, "AsRef"):
        return call.unknown()
    if name in _SAME:
        return call.target if name == "deref_mut" else receiver
    if library_name(type_) in _LOCKS and name in ("lock", "read", "write", "borrow", "borrow_mut"):
        return _part(call, receiver, argument_of(type_), lambda _: Unknown())
    if type_ and type_.kind is Kind.POINTER and name in (*_VIEWS, "read"):
        return call.unknown(argument_of(type_))
    if name == "as_mut" and any(tag_of(each) == "Some" for each in leaves(receiver)):
        forget(call.state, call.target)  # A `Reference` cannot lead into it.
        return receiver
    if name in _VIEWS and not is_parameter(type_):
        return call.target if "mut" in name else receiver
    if name in (*_VIEWS, "to_string", "into"):
        is_kept = isinstance(force(receiver), (Items, String, Program)) or element_of(type_)
        return _as_vector(call) if is_kept and name == "into" else Joined((receiver,))
    if is_number(type_) and (name in _KEEPING_NUMBERS or name.startswith(_CHECKED)):
        return call.of_primitive("u32") if "ilog" in name else call.unknown(type_)
    if name in ("to_f32", "to_f64") and is_number(type_):
        return call.of_primitive(name[3:])
    if name in ("sum", "product", "parse", "collect") and (written := call.type_argument()):
        is_list = name == "collect" and isinstance(force(receiver), (Items, Pool))
        return with_type(call.state.machine, receiver if is_list else Unknown(), written)
    return _of_option(call) or _of_string(call) or _of_collection(call)


_CHECKED = ("wrapping_", "saturating_", "checked_")


def function(call: Call) -> Value | None:
    name, owner, type_ = call.name, call.owner, call.type
    if name in ("Some", "Ok", "Err") and len(call) == 1:
        return Struct(None, name, {"0": call.given[0]})
    if (is_number(type_) or is_parameter(type_)) and name in _MAKING_OWN_TYPE:
        return call.unknown(type_)
    if name in ("size_of", "size_of_val", "align_of"):
        return call.of_primitive("usize")
    if name in ("null", "null_mut"):
        pointee = call.type_argument() or call.state.machine.types.library("_")
        return Number(call.state.machine.types.term(Kind.POINTER, "", pointee), 0)
    if name in ("read_to_string", "read") and len(call) == 1 and owner in ("fs", ""):
        return FileText(call[0], call.state.tree.path)
    if name == "drop":
        return UNIT
    if owner in ("Lazy", "LazyLock", "LazyCell") and len(call) == 1:
        return call_closure(call.state, call[0], ())
    if owner in ("Vec", "String") and name in ("new", "with_capacity"):
        empty = Items((), "vector") if owner == "Vec" else String(Text())
        return replace(empty, type=type_) if isinstance(empty, Items) else empty
    if owner in _WRAPPING and len(call) == 1:
        if name in ("new", "clone", "make_mut", "get_mut", "as_ref", "Borrowed", "Owned", "leak"):
            return call[0] if name == "clone" else call.given[0]
        if name.startswith("from"):
            return call[0]
    if owner == "Default":
        return Struct(None, "Default")
    return None


def _part(call: Call, value: Value, type_: Term | None, take: Callable[[Value], Value]) -> Value:
    def of_leaf(leaf: Value) -> Value:
        if not isinstance(leaf, Unknown):
            return call.unknown(type_)
        return derived(leaf, (call.name, call.node), type_, take)

    return lift(of_leaf, value)


def _as_vector(call: Call) -> Value:
    def convert(leaf: Value) -> Value:
        if isinstance(leaf, Items):
            return leaf if leaf.kind == "tuple" else replace(leaf, kind="vector")
        if element := element_of(leaf.type):
            source = leaf.source if isinstance(leaf, Unknown) else None
            return call.unknown(call.state.machine.types.library("Vec", element), source)
        return leaf

    return lift(convert, call.receiver)


def _of_option(call: Call) -> Value | None:
    name, receiver = call.name, call.receiver
    if name in ("is_some", "is_ok", "is_none", "is_err"):
        is_present = has_tag(receiver, "Some")
        return is_present if name in ("is_some", "is_ok") else negated(is_present)
    if name in ("unwrap_or", "unwrap_or_else", "unwrap_or_default"):
        other: Value | None = call[0] if name == "unwrap_or" else None
        if name == "unwrap_or_else":
            other = _called_or_not(call)
        arms = [(has_tag(receiver, "Some"), unwrapped(receiver)), (TRUE, other or Unknown())]
        return choose(arms)
    if name in ("get_or_init", "get_or_try_init", "get_or_insert_with", "or_insert_with"):
        made = _called_or_not(call)
        return made and call.unknown(argument_of(call.type), made)
    first = next(leaves(receiver), NEVER)
    is_optional = library_name(call.type).endswith(("Option", "Result")) or (
        isinstance(first, (Kernel, Program)) or getattr(first, "name", "") in ("Some", "Ok", "None")
    )
    if name in ("map", "and_then") and is_optional:
        return _called_or_not(call, Given(unwrapped(receiver)))
    return None


def _called_or_not(call: Call, *given: Given) -> Value | None:
    """Returns the result of a closure that the method need not call."""
    own = call.state.fork()
    result = call_closure(own, call[0], given)
    forget(call.state, call[0])
    return result


def _of_string(call: Call) -> Value | None:
    name, receiver = call.name, call.receiver
    if name == "replace" and len(call) == 2:
        return Replaced(receiver, call[0], call[1])
    if name in ("trim", "trim_start", "trim_end") and not len(call):
        return receiver if _is_source(receiver) else None
    if name == "push_str" or (name == "push" and isinstance(force(receiver), (String, Joined))):
        added = call[0]
        write(call.state, call.target, lambda old: appended(old, added))
        return UNIT
    if name in ("join", "concat") and len(call) == (name == "join"):
        separator = call[0] if len(call) else String(Text())

        def join(leaf: Value) -> Value:
            if isinstance(leaf, Items) and not any(element_of(e.type) for e in _values(leaf)):
                return Joined(tuple(p for e in leaf.entries for p in (separator, e.value))[1:])
            if isinstance(leaf, Items):
                return call.of_library("Vec", element_of(_values(leaf)[0].type))
            is_list = element_of(leaf.type) or library_name(leaf.type) == "Vec" or not len(call)
            is_path = not is_list and not _is_separator(separator)
            return Joined((leaf, _SLASH, separator)) if is_path else call.unknown()

        return lift(join, receiver)
    return None


def _values(items: Items) -> list[Value]:
    return [force(each.value) for each in items.entries]


def _is_source(value: Value) -> bool:
    """Returns whether white space around it cannot matter, as it would in a name."""
    return any(isinstance(each, String) and b"{" in each.text.data for each in leaves(value))


def _is_separator(value: Value) -> bool:
    found = force(value)
    return isinstance(found, String) and not any(map(str.isalnum, found.text.shown))


def _of_collection(call: Call) -> Value | None:
    name, receiver, type_, machine = call.name, call.receiver, call.type, call.state.machine
    first = next(leaves(receiver), NEVER)
    if name in _COUNTS and not len(call) and _counts_as_usual(call):
        if isinstance(only := force(receiver), Items):
            return Number(machine.types.primitive("usize"), len(only.entries))
        return call.of_primitive("usize")
    if name == "is_empty":
        return call.of_primitive("bool")
    if name in ("iter", "into_iter", "collect", "collect_vec") and isinstance(first, Pool):
        return receiver
    if name == "map" and (library_name(type_) in ("Iter", "Range") or isinstance(first, Pool)):
        element = element_at(machine, receiver, Unknown()) if isinstance(first, Pool) else None
        forget(call.state, call.given[0] if len(call) else NEVER)
        given = [Given(element or call.unknown(argument_of(type_)))]
        return (made := call_closure(call.state.fork(), call[0], given)) and Pool((made,))
    if name in _ADAPTERS and (item := item_type(type_)):
        if name == "iter_mut":
            forget(call.state, call.target)
        other = item_type(call.type_at(0)) if name == "zip" else None
        pairs = {"enumerate": (machine.types.primitive("usize"), item), "zip": (item, other)}
        return call.of_library(
            "Iter", tuple_type(machine.types, pairs[name]) if name in pairs else item
        )
    if name in ("iter", "into_iter") and (isinstance(first, Items) or element_of(type_)):
        listed = force(revealed(receiver))
        if isinstance(listed, Items):
            return replace(listed, kind="iterator")
        return call.of_library("Iter", element_of(type_))
    if name == "to_vec":
        return _as_vector(call)
    if name == "map" and isinstance(listed := force(receiver), Items):
        found = (call_closure(call.state, call[0], [Given(e.value)]) for e in listed.entries)
        place = call.state.place(call.node)._replace(is_in_place=False)
        return replace(listed, entries=tuple(Entry(each or Unknown(), place) for each in found))
    if name == "collect" and isinstance(listed := force(receiver), Items):
        return replace(listed, kind="vector")
    if name in ("as_ptr", "as_mut_ptr"):
        pointer = machine.types.term(
            Kind.POINTER, "", element_of(type_) or machine.types.library("_")
        )
        if isinstance(first, (String, Joined, Items)) or library_name(type_) in ("Vec", "CString"):
            return Address(Entry(receiver, call.state.place(call.node)), pointer, True, True)
        return None
    is_list = any(isinstance(each, (Items, Pool)) for each in leaves(receiver))
    if name in ("push", "extend", "extend_from_slice") and len(call) == 1 and is_list:
        added = force(Items((call.entry(0),), "vector") if name == "push" else call[0])
        if name == "push":  # The vector's other elements may decide a literal's type.
            added = Items((replace(call.entry(0), value=call[0]),), "vector")

        def extend(old: Value) -> Value:
            if isinstance(old, Items) and isinstance(added, Items):
                return replace(old, entries=(*old.entries, *added.entries))
            if isinstance(old, Pool) and isinstance(added, Items):
                return replace(old, elements=(*old.elements, *(e.value for e in added.entries)))
            return changed(old, call.state.roots_of(call.node))

        write(call.state, call.target, lambda old: lift(extend, old))
        return UNIT
    if name == "insert" and len(call) == 2:
        call.state.note("insert", call[0], call[1])
    if name in ("get", "get_mut") and library_name(type_) in _CELLS:
        return call.unknown(argument_of(type_), Lazy(lambda: _stored(call, String(Text()))))
    if name in ("get", "get_mut", "remove") and len(call) == 1 and is_map(type_):
        return call.unknown(argument_of(type_, 1), Lazy(lambda: _stored(call, call[0])))
    if name == "get" and len(call) == 1 and is_integer(call.type_at(0)):
        return element_at(machine, receiver, call[0])
    return None


def _counts_as_usual(call: Call) -> bool:
    """Returns whether the result is a `usize`, and not what some other type's method gives."""
    machine, name = call.state.machine, library_name(call.type)
    if item_type(call.type) or name in (*MEMORY, "Vec", "Iter", "String", "str"):
        return True
    if call.name != "len" or name == "Metadata":
        return False
    # The search costs time, and only OpenCL minds an integer that is too wide.
    is_open = not call.type and not machine.libraries.isdisjoint(("ocl", "opencl3"))
    crates = machine.search.crates if is_open else ()
    return all(
        node_text(item.node.child_by_field_name("return_type")) == "usize"
        for crate in crates
        for item in machine.search.spelling(crate, "len")
        if item.name == "len" and item.owner
    )


def is_map(type_: Term | None) -> bool:
    return library_name(type_).endswith("Map")


def _stored(call: Call, key: Value) -> Value:
    return call.state.machine.stored_under(call.type, key)
