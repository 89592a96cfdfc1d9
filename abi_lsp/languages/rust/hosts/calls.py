"""Calls. One of the project's functions is run only if it launches, or its result is needed."""

from collections.abc import Iterator, Sequence
from functools import partial

from tree_sitter import Node

from abi_lsp.languages.rust.hosts import (
    cuda_libraries,
    cuda_oxide,
    opencl_libraries,
    standard_library,
)
from abi_lsp.languages.rust.hosts.declared_wrappers import call_wrapper
from abi_lsp.languages.rust.hosts.host_types import (
    BUILDERS,
    MEMORY,
    SMART_POINTERS,
    UNKNOWN_TYPE,
    argument_of,
    bare,
    declaration_of,
    head,
    is_parameter,
    library_name,
    type_arguments,
    unify,
)
from abi_lsp.languages.rust.hosts.invocations import (
    Call,
    Given,
    call_closure,
    call_function,
    dereferenced,
    is_borrowed_mutably,
    parameter_type,
    parameters_of,
)
from abi_lsp.languages.rust.hosts.members import Instance, Member
from abi_lsp.languages.rust.hosts.mutation import READING_METHODS
from abi_lsp.languages.rust.hosts.parts import forget, read, type_of
from abi_lsp.languages.rust.hosts.paths import among, meaning_of, owner_of
from abi_lsp.languages.rust.hosts.state import Closure, Reference, State
from abi_lsp.languages.rust.hosts.values import (
    Builder,
    Items,
    Joined,
    Kernel,
    Lazy,
    Pool,
    Program,
    String,
    Struct,
    Unknown,
    Value,
    force,
    leaves,
)
from abi_lsp.languages.rust.items import FUNCTIONS, Item, identifier, name_of
from abi_lsp.languages.rust.terms import Argument, Kind, Scope, Term
from abi_lsp.languages.syntax.trees import children, words_in

_METHODS = (cuda_libraries.method, opencl_libraries.method, standard_library.method)
_FUNCTIONS = (cuda_libraries.function, opencl_libraries.function, standard_library.function)
_OF_ANY_TYPE = ("clone", "into", "as_ref", "to_owned", "borrow", "as_kernel_param")
_FOLLOWED = (Builder, Items, Joined, Program, String)  # Through a `&mut`.


def call_expression(state: State, node: Node) -> Value:
    """Takes a chain of methods from its start, so that its length costs no depth."""
    chain = []
    inner: Node | None = node
    while inner and inner.type == "call_expression" and (method := _method_of(inner)):
        chain.append((inner, method))
        inner = method.child_by_field_name("value")
    if not chain:
        return _function_call(state, node)
    value = place_of(state, inner)
    if any(isinstance(each, _FOLLOWED) for each in leaves(value)):
        if identifier(chain[-1][1].child_by_field_name("field")) not in READING_METHODS:
            forget_indexed(state, inner)
    for each, method in reversed(chain):
        state.machine.spend()
        value = _method_call(state, each, method, value) if state.is_alive else value
    return value


def place_of(state: State, node: Node | None) -> Value:
    """Returns a `Reference` if the node names a variable or a field of one, and else its value."""
    fields: list[str] = []
    inner = node
    while inner and (
        inner.type in _TRANSPARENT or (inner.children[:1] and inner.children[0].type == "*")
    ):
        if inner.type == "field_expression":
            fields.append(identifier(inner.child_by_field_name("field")))
        inner = inner.child_by_field_name("value") or inner.named_children[-1]
    slot = state.variable(inner) if inner and inner.type in ("identifier", "self") else None
    place = Reference(slot, tuple(reversed(fields))) if slot else None
    if place and node and node.type == "unary_expression":
        type_ = type_of(state.machine, read(state, place))
        if type_ and (type_.kind is Kind.POINTER or dereferenced(state, node, read(state, place))):
            place = None  # What it leads to is not the variable.
    return place or state.evaluate(node)


def forget_indexed(state: State, node: Node | None) -> None:
    """Makes a list unknown if the node is in an element of it, where no `Reference` can lead."""
    whole = None
    while node and node.type in ("index_expression", "unary_expression", *_TRANSPARENT):
        is_indexed, node = node.type == "index_expression", next(iter(children(node)), None)
        whole = node if is_indexed else whole
    if whole:
        place = place_of(state, whole)
        if any(isinstance(each, (Items, Pool)) for each in leaves(read(state, place))):
            forget(state, place)


_TRANSPARENT = ("field_expression", "parenthesized_expression")


def _method_of(call: Node) -> Node | None:
    callee = _without_generics(call.child_by_field_name("function") or call)
    return callee if callee.type == "field_expression" else None


def _without_generics(callee: Node) -> Node:
    inner = callee.child_by_field_name("function") if callee.type == "generic_function" else None
    return inner or callee


def _call(state: State, node: Node, name: str) -> Call:
    listed = children(node.child_by_field_name("arguments"))
    nodes = [each for each in listed if each.type != "attribute_item"]
    callee = node.child_by_field_name("function") or node
    return Call(state, node, name, callee, nodes, [state.defer(each) for each in nodes])


def _method_call(state: State, node: Node, method: Node, target: Value) -> Value:
    machine = state.machine
    call = _call(state, node, identifier(method.child_by_field_name("field")))
    call.target, call.receiver = target, read(state, target)
    call.type = type_of(machine, call.receiver)
    if found := call_wrapper(call) or cuda_oxide.method(call):
        return found
    is_ours = declaration_of(call.type) or is_parameter(call.type)
    member = _member(call) if is_ours or not call.type else None
    may_deref = not member and declaration_of(call.type) and call.name not in _OF_ANY_TYPE
    if may_deref and (inner := dereferenced(state, node, call.receiver)):
        if call.name not in READING_METHODS:
            forget(state, target)
        call.target = call.receiver = inner
        call.type = type_of(machine, inner)
        member = _member(call) if declaration_of(call.type) else None
    if not member:
        for model in _METHODS:
            if (found := model(call)) is not None:
                return found
        if _maps_errors(call):
            return call.receiver
        member = _extension(call)
    if member:
        call.mark_understood()
        receiver = method.child_by_field_name("value") or node
        given = [Given(call.target, state.roots_of(receiver))]
        return _user_call(call, member, [*given, *_given(call)])
    if call.name not in READING_METHODS:
        forget(state, target)
    return _opaque(call)


def _member(call: Call) -> Member | None:
    state, machine = call.state, call.state.machine
    if call.type:
        found = machine.members.find(call.type, call.name, state.frame.function)
        return found if found and found.declared.item.kind in FUNCTIONS else None
    return _only_wrapper(call) if isinstance(force(call.receiver), Unknown) else None


def _only_wrapper(call: Call) -> Member | None:
    """Without the receiver's type, only a name that one wrapper alone has tells what is called."""
    state, machine = call.state, call.state.machine
    if call.name in machine.wrappers:
        named = [
            item
            for crate in machine.search.crates
            for item in machine.search.spelling(crate, call.name)
            if item.name == call.name and item.kind == "function_item" and item.owner
        ]
        is_fitting = len(named) == 1 and len(parameters_of(named[0])) == len(call) + 1
        if is_fitting and all(named[0] is not each.function for each in state.frame.lineage()):
            return Member.only(Instance(named[0], {}))
    return None


def _extension(call: Call) -> Member | None:
    """Finds a method that the project adds to a library's type."""
    machine, first, type_ = call.state.machine, next(leaves(call.receiver), None), call.type
    if isinstance(first, Builder):
        type_ = machine.types.library(BUILDERS[first.api])
    elif call.name not in machine.wrappers:
        return None
    elif not type_:
        return _only_wrapper(call)
    found = type_ and machine.members.find(type_, call.name, call.state.frame.function)
    return found if found and found.declared.item.kind in FUNCTIONS else None


def _maps_errors(call: Call) -> bool:
    """Returns whether the project adds the method to every `Result`, whose value it keeps."""
    machine = call.state.machine
    first = next(leaves(call.receiver), None)
    is_error = isinstance(first, Struct) and first.name == "Err"
    if (
        not is_error
        and not isinstance(first, (Kernel, Program))
        and library_name(call.type) not in _FALLIBLE
    ):
        return False
    for crate in machine.search.crates:
        for item in machine.search.spelling(crate, call.name, "Result"):
            if item.name == call.name and item.owner and item.owner.kind == "impl_item":
                bound = machine.members.open_scope(item).bound
                returned = item.node.child_by_field_name("return_type")
                both = (bare(bound["Self"]), machine.types.of(returned, Scope(item.module, bound)))
                held = {argument_of(each) if head(each) == "Result" else None for each in both}
                return len(held) == 1 and is_parameter(held.pop())
    return False


_FALLIBLE = ("Result", *MEMORY)


def _function_call(state: State, node: Node) -> Value:
    callee = _without_generics(node.child_by_field_name("function") or node)
    call = _call(state, node, name_of(callee) or identifier(callee))
    if callee.type not in ("identifier", "scoped_identifier") or state.variable(callee):
        found = call_closure(state, read(state, state.evaluate(callee)), list(_given(call)))
        return found or _opaque(call)
    if found := call_wrapper(call):
        return found
    call.type = owner_of(state, callee)
    meaning = meaning_of(state, callee, call.type)
    if isinstance(meaning, Member) and meaning.declared.item.kind in FUNCTIONS:
        call.mark_understood()
        return _user_call(call, meaning, list(_given(call)))
    if isinstance(meaning, Struct):
        made = Struct(meaning.type, meaning.name, {str(n): v for n, v in enumerate(call.given)})
        if item := declaration_of(made.type):
            state.note(item, made)
        return made
    if declaration_of(call.type):
        return call.unknown(call.type) if call.name == "default" else _opaque(call)
    path = callee.child_by_field_name("path")
    path = path and (path.child_by_field_name("type") or path)
    call.owner = (name_of(path) or identifier(path)) if path else ""
    if head(call.type) and call.owner not in SMART_POINTERS:
        call.owner = head(call.type)
    for model in _FUNCTIONS:
        if (found := model(call)) is not None:
            return found
    return _opaque(call)


def _given(call: Call) -> Iterator[Given]:
    for node, value in zip(call.nodes, call.given, strict=True):
        yield Given(value, call.state.roots_of(node), call.state.place(node))


def _opaque(call: Call) -> Value:
    """Returns the result of code that is not followed, which may call a closure at any time."""
    state = call.state
    for each in call.given:
        if not isinstance(each, Lazy):
            forget(state, each)
        if isinstance(each, Closure) and each.state.is_watched(each.node):
            call_closure(state.fork(), each, ())
    return call.unknown()


def _user_call(call: Call, member: Member, given: Sequence[Given]) -> Value:
    state, machine, item = call.state, call.state.machine, member.declared.item
    parameters = parameters_of(item)
    before = state.fork()
    # What the callee cannot change is taken as it is now.
    given = [
        each
        if is_borrowed_mutably(parameter) or not isinstance(each.value, Reference)
        else each._replace(value=read(state, each.value))
        for parameter, each in zip(parameters, given, strict=False)
    ]
    values = [each._replace(value=Lazy(partial(read, before, each.value))) for each in given]
    generics = _generic_arguments(call, member.declared, values)

    def scope_of(instance: Instance) -> Scope:
        return machine.members.scope_of(_with_generics(state, instance, generics))

    result = machine.types.of(
        item.node.child_by_field_name("return_type"), scope_of(member.declared)
    )
    if call.name.encode() in state.frame.run.sought:
        for each in member.definitions().instances:
            bindings = _with_generics(state, each, generics).bindings
            state.note(each.item, *(value for value, _, _ in values), bindings=bindings)
    is_urgent = (
        call.name in machine.wrappers
        or library_name(result) in BUILDERS.values()
        or _holds_builder(call.type)
        or any(_is_followed(state, each.value) for each in given)
    )
    instances, blocks = member.definitions() if is_urgent else ((), None)
    if len(instances) == 1 and not blocks:
        (only,) = instances
        found = call_function(state, call.node, scope_of(only), only.item, given)
        is_kept = not result or any(isinstance(e, (Builder, Reference)) for e in leaves(found))
        return found if is_kept else call.unknown(result, found)
    _opaque(call)
    if given and parameters[0].type == "self_parameter" and isinstance(given[0].value, Reference):
        forget(state, given[0].value)

    def run(instance: Instance) -> Value:
        own = before.fork()
        return Lazy(
            lambda: read(
                own, call_function(own, call.node, scope_of(instance), instance.item, values)
            )
        )

    return call.unknown(result, among(state, member, run))


def _is_followed(state: State, value: Value) -> bool:
    if isinstance(value, Closure):
        return value.state.is_watched(value.node)
    is_reference = isinstance(value, Reference)
    held = list(leaves(read(state, value))) if is_reference else []
    return any(isinstance(each, _FOLLOWED) or _holds_builder(each.type) for each in held)


def _holds_builder(type_: Term | None) -> bool:
    item = declaration_of(type_)
    words = words_in(item.node.text or b"") if item else frozenset()
    return any(each.encode() in words for each in BUILDERS.values())


def _generic_arguments(call: Call, declared: Instance, given: Sequence[Given]) -> list[Argument]:
    """Returns what the function's own generic parameters are: as written, or by its arguments."""
    state, item = call.state, declared.item
    if not item.generics:
        return []
    machine = state.machine
    bound = machine.members.open_scope(item).bound
    own = [bound[name_of(each)] for each in item.generics]
    found: dict[Term, Argument] = {}
    for parameter, node, term in zip(item.generics, type_arguments(call.callee), own, strict=False):
        written = machine.types.argument(parameter, node, state.scope)
        if isinstance(term, Term) and (isinstance(written, int) or bare(written)):
            found[term] = written
    scope = Scope(item.module, bound)
    for parameter, (value, _, _) in zip(parameters_of(item), given, strict=False):
        words = parameter.text or b""
        if any(
            t not in found and name_of(n).encode() in words
            for n, t in zip(item.generics, own, strict=True)
        ):
            inferred: dict[Term, Argument] = {}
            unify(parameter_type(state, parameter, scope), type_of(machine, value), inferred)
            found = inferred | found
    return [found.get(each, UNKNOWN_TYPE) if isinstance(each, Term) else each for each in own]


def _with_generics(state: State, instance: Instance, generics: Sequence[Argument]) -> Instance:
    item: Item = instance.item
    bound = state.machine.members.open_scope(item).bound
    pairs = zip((bound[name_of(each)] for each in item.generics), generics, strict=False)
    own = {term: given for term, given in pairs if isinstance(term, Term)}
    return Instance(item, {**instance.bindings, **own})
