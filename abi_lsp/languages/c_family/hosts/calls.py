"""Follows a call into its function where that is of use, and otherwise allows for its effects."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise, zip_longest

from abi_lsp.languages.c_family.hosts import library, opencl_classes
from abi_lsp.languages.c_family.hosts.callees import Callees, is_output, parameter_types
from abi_lsp.languages.c_family.hosts.memory import (
    addresses_in,
    is_handle,
    is_worth_following,
    leaves,
    whole_of,
)
from abi_lsp.languages.c_family.hosts.nodes import Entity, Node
from abi_lsp.languages.c_family.hosts.statements import Exits
from abi_lsp.languages.c_family.hosts.strings import REWRITTEN, Call
from abi_lsp.languages.c_family.hosts.values import (
    OUTSIDE,
    UNKNOWN,
    UNSET,
    Address,
    Frame,
    Kernel,
    Object,
    Program,
    Reference,
    Unknown,
    Value,
    joined,
)
from abi_lsp.languages.c_family.launch_names import (
    Entry,
)
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import is_device_only
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.resources import limits
from abi_lsp.source.texts import Text
from gpu_abi.model.source import Span

_MAX_DEPTH = 40  # A variadic wrapper may call itself once for each argument.
_MAX_TYPED_DEPTH = 5
_SMALL_FUNCTION = 3000  # Bytes of text.
_QUICK_CALL = 500  # Steps.
_API_PREFIXES = ("cl", "cu", "hip", "nvrtc", "__builtin_")


class Calls(Callees):
    def __init__(
        self,
        path: str,
        declared: Mapping[str, Entry],
        find_definition: Callable[[Entity], Entity | None],
        *,
        is_typed_only: bool,
    ) -> None:
        super().__init__(declared, find_definition, is_typed_only=is_typed_only)
        self.path = path
        self.entered: Counter[Entity] = Counter()  # The steps that calls of each have taken.
        self.skipped: dict[Entity, None] = {}  # Some call of each was not followed.
        self.exposed: set[object] = set()  # Roots whose address unknown code may have seen.
        self.reached: dict[Entity | None, set[Span]] = defaultdict(set)  # Its calls of APIs.
        self._calls: Counter[Entity] = Counter()
        self._open_closures: list[Node] = []

    def run(self, function: Entity) -> None:
        """Runs it as if for any caller."""
        self.resume({})
        self.is_quiet, self.guarded = False, set()
        values = [Unknown(each) for each in function.parameters]
        self._enter(Frame(function, this=Unknown()), values)

    def call(self, node: Node) -> Value:
        call = self._shape(node)
        callee = call.callee
        configuration, entry = self._configuration(node), self._entry(call)
        if configuration or entry:
            self._note_reached(node)
        if configuration:
            self.typed_launch(call, node.operands[0], configuration)
            return UNKNOWN
        if entry:
            return self.api_call(call, entry)
        if library.is_plain_copy(call) or (
            not callee and len(node.operands) == 1 and node.type.record
        ):
            value = self.value(node.operands[-1])
            if callee and callee.kind != CursorKind.CONSTRUCTOR:
                self.store_at(places := self.objects(call.holder), value)
                return Reference(places)
            return value
        if not callee and node.operands and node.type.kind == TypeKind.DEPENDENT:
            return self.unparsed_call(node)
        if not callee or callee.is_library:
            model = (
                opencl_classes.opencl_call
                if callee and callee.namespace == "cl"
                else library.library_call
            )
            if (result := model(self, call)) is not None:
                return result
        elif callee.kind not in kinds.FUNCTIONS and isinstance(
            held := self.value(node.operands[0]), Entity
        ):
            call = call._replace(callee=held)
        return self._ordinary_call(call)

    def unparsed_call(self, node: Node) -> Value:
        first, *arguments = node.operands
        inner = first.bare
        references = [each for each in inner.children if each.kind == CursorKind.OVERLOADED_REF]
        name = cx.spelling((references[0] if references else inner).cursor)
        name = name or b"".join(inner.spellings[-1:]).decode(errors="replace")
        holder = (
            inner.operands[0] if inner.kind == CursorKind.MEMBER_REF and inner.operands else None
        )
        call = Call(node, None, name, holder, arguments)
        if entry := self._entry(call):
            self._note_reached(node)
            return self.api_call(call, entry)
        if holder and holder.type.name.startswith("cl::"):
            if (result := opencl_classes.opencl_call(self, call)) is not None:
                return result
        elif holder:
            for each in self.objects(holder):
                self.escape(self.peek(each.place))
                self.forget(each.place, OUTSIDE)
        elif function := node.source.only_function(name, len(arguments)):
            # A parameter's type is missing, so clang has given up on the call.
            return self._ordinary_call(call._replace(callee=function))
        is_api = _is_api_name(name)
        operands = arguments if holder else node.operands
        values = list(map(self.value, operands))
        for operand, value in zip(operands, values, strict=True):
            if not is_api:  # It may be a macro.
                self.escape(value)
                self.doubt_operand(operand)
            for each in addresses_in(value):
                self.forget(whole_of(each))
                self.exposed.update([each.place[0]] * (not is_api))
        file = self.files_in(values, is_exact=False)
        return Unknown() if file is UNSET else file

    def _note_reached(self, call: Node) -> None:
        for frame in self.frame.stack[-2:]:  # A lambda's are its function's too.
            self.reached[frame.function].add(call.span)

    def _ordinary_call(self, call: Call) -> Value:
        callee, node = call.callee, call.node
        is_function = bool(callee and callee.kind in kinds.FUNCTIONS)
        is_constructor = bool(callee and callee.kind == CursorKind.CONSTRUCTOR)
        this: Value = UNKNOWN
        if is_constructor:
            self.state[node] = UNSET
            this = Address((node,), node.type, self.site(node))
        elif callee and callee.kind in kinds.METHODS and not cx.is_static_method(callee.cursor):
            this = joined(self.objects(call.holder))
        elif not is_function and node.operands:
            self.value(node.operands[0])
        types = parameter_types(callee) if callee and is_function else []
        pairs = list(zip_longest(call.arguments, types[: len(call.arguments)]))
        values = [
            self.initial_value(each, t) if t and t.is_reference else self.value(each)
            for each, t in pairs
        ]
        defined = self._definition(callee) if callee and is_function else None
        if defined and self._is_worth_entering(defined, [this, *values]):
            is_closure = bool(call.holder and call.holder.type.name.startswith("(lambda"))
            frame = Frame(defined, self.frame, node, self.frame.this if is_closure else this)
            frame.forwards = _takes_handle(defined) or any(map(self._is_of_use, values))
            frame.rest = tuple(values[len(defined.parameters) :])
            for parameter, argument in zip(defined.parameters, call.arguments, strict=False):
                type_ = parameter.type
                is_generic = type_.is_deduced or (
                    type_.is_reference and cx.template_of(defined.cursor).node
                )
                if is_generic or is_worth_following(type_) or not self._is_own(defined):
                    frame.sites[parameter] = self.site(argument)
            result = self._enter(frame, values)
            if is_constructor:
                return self.state.pop(node, UNSET)
            file = self.files_in(values, is_exact=False) if isinstance(result, Unknown) else UNSET
            return Unknown() if result is UNSET else result if file is UNSET else file
        if defined:
            self.skipped[defined] = None
        if callee and cx.is_virtual_method(callee.cursor):
            defined = None  # An override may do anything.
        if node.type.kind == TypeKind.BOOL:
            self.compared += (each for each in values if isinstance(each, int))
        is_const = bool(callee and cx.is_const_method(callee.cursor))
        given = [(this, is_const)] * (not is_constructor)
        given += [
            (v, (t or each.type).inner.is_const) for v, (each, t) in zip(values, pairs, strict=True)
        ]
        return self._pass_by(call, defined, given)

    def _pass_by(
        self, call: Call, defined: Entity | None, given: Sequence[tuple[Value, bool]]
    ) -> Value:
        """Allows for what a function may do to its arguments, each of which may be constant."""
        callee = call.callee
        is_library = bool(callee and callee.is_library) or (not defined and _is_api_name(call.name))
        may_do_anything, keys = (
            self.effects_of(defined) if defined else (not is_library, frozenset())
        )
        contents = [joined(v.addresses) if isinstance(v, Reference) else v for v, _ in given]
        is_standard = is_library and not _is_api_name(call.name)
        file = UNSET if self._is_typed_only else self.files_in(contents, is_exact=is_standard)
        has_unknown_object = False
        # The standard library hands a kernel to containers and callbacks.
        is_keeper = bool(callee and callee.namespace == "std")
        for value, (_, is_const) in zip(contents, given, strict=True):
            if is_keeper or (not is_library and (not defined or self._may_keep_handle(defined))):
                self.escape(value)
            for each in leaves(value):
                has_unknown_object = has_unknown_object or isinstance(each, Unknown)
                if isinstance(each, Node):
                    self._run_closure(each)
                elif isinstance(each, Entity) and each.kind in kinds.FUNCTIONS:
                    self.skipped[each] = None
                elif isinstance(each, Address):
                    self.escape(self.peek(each.place) if is_keeper else UNSET)
                    is_rewritten = not is_const and self.is_source(each, call.name)
                    self._expose(each, is_const, is_library, file)
                    if is_rewritten:
                        self.store(whole_of(each), REWRITTEN)
                    self.exposed.update([each.place[0]] * may_do_anything)
                    has_unknown_object = has_unknown_object or isinstance(each.place[0], Unknown)
        if not is_library:
            for root, held in list(self.state.items()):
                if isinstance(root, str):
                    is_stale = root in keys or (may_do_anything and self.globals[root].is_external)
                elif isinstance(root, Unknown) and isinstance(held, Object):
                    is_stale = (may_do_anything and has_unknown_object) or not keys.isdisjoint(
                        held.members
                    )
                else:
                    continue
                if is_stale:
                    del self.state[root]
        type_ = call.node.type
        if type_.name == "std::basic_string" or type_.inner.kind in kinds.CHARACTER_TYPES:
            if any(self.is_source(each, call.name) for each in contents):
                return REWRITTEN
        return UNKNOWN if type_.is_integer else Unknown() if file is UNSET else file

    def _expose(self, pointer: Address, is_const: bool, is_library: bool, file: Value) -> None:
        type_, place = pointer.type, whole_of(pointer)
        held = self.peek(place)
        is_own_record = bool(type_ and type_.record and not type_.record.is_library)
        if not is_library and not is_own_record:
            self.escape(held)
        if isinstance(held, Node):
            self._run_closure(held)
        if is_const or (type_ and type_.is_const) or (is_library and self.holds_file(held)):
            return
        if is_own_record or (not type_ and isinstance(place[0], Unknown)):
            self.forget(place, OUTSIDE if not is_library else None)
        else:
            takes_text = not type_ or type_.size == 1 or type_.record or is_worth_following(type_)
            self.forget(place, file if takes_text and file is not UNSET else None)

    def _run_closure(self, closure: Node) -> None:
        """Runs a lambda that other code may call, any number of times."""
        body = closure.children[-1]
        if len(self.frame.stack) < _MAX_DEPTH and closure not in self._open_closures:
            outer = self.exits

            def turn() -> None:
                start, self.exits = self.fork(), Exits()
                self.execute(body)
                self.merge(self.exits.returned)
                self.merge(start)

            self._open_closures.append(closure)
            self.forget_counters(body)
            self.repeat(turn)
            self._open_closures.pop()
            self.exits = outer

    def _enter(self, frame: Frame, values: Sequence[Value]) -> Value:
        function, steps, count = frame.function, self.steps, len(self.locals)
        assert function and function.definition and function.body
        saved = self.frame, self.exits
        returns = function.source.type(cx.declared_result_type(function.cursor))
        self.frame, self.exits = frame, Exits(returns.is_reference)
        for parameter, value in zip_longest(
            function.parameters, values[: len(function.parameters)]
        ):
            self.state[parameter] = Unknown() if value is None else value
        if function.kind == CursorKind.CONSTRUCTOR:
            self._initialize(function)
        self.execute(function.body)
        self.merge(self.exits.returned)
        result = self.exits.result
        self.locals += function.parameters
        self.end_locals(count)
        self._calls[function] += 1
        self.frame, self.exits = saved
        self.entered[function] += self.steps - steps + 1
        return result

    def _initialize(self, constructor: Entity) -> None:
        """Sets the fields. What the bases have set is left to the summary."""
        assert constructor.definition and constructor.owner
        pairs = pairwise(constructor.definition.children)
        named = {name.target: node for name, node in pairs if name.kind == CursorKind.FIELD_REF}
        (this, *_) = self.objects(None)
        self.state[this.place[0]] = OUTSIDE
        for field in constructor.owner.type.fields:
            node = named.get(field) or field.initializer
            if node and node.kind in kinds.EXPRESSIONS:
                self.globals.setdefault(field.key, field)
                self.store((*this.place, field.key), self.initial_value(node, field.type))

    def _is_worth_entering(self, function: Entity, values: Sequence[Value]) -> bool:
        stack = self.frame.stack
        depth = _MAX_TYPED_DEPTH if self._is_typed_only else _MAX_DEPTH
        if len(stack) >= depth or any(frame.function is function for frame in stack):
            return False
        if cx.is_virtual_method(function.cursor) or is_device_only(function.cursor):
            return False
        assert function.body
        is_small = function.body.span.end - function.body.span.start < _SMALL_FUNCTION
        is_cheap = self.entered[function] < limits.HOST_LOOP_STEPS
        is_given = _takes_handle(function) or any(map(self._is_of_use, values))
        if self.leads_to_api(function):
            allowed = max(10 * limits.HOST_LOOP_STEPS, _QUICK_CALL * self._calls[function])
            return is_cheap or (is_small and is_given and self.entered[function] < allowed)
        result = function.source.type(cx.declared_result_type(function.cursor))
        kept = (Kernel, Program, Node) if self._may_keep_handle(function) else (Node,)
        if any(isinstance(leaf, kept) for each in values for leaf in leaves(each)):
            return is_small
        if self._is_typed_only or not (is_small and is_cheap):
            return False
        types = (result, *(each.type for each in function.parameters if is_output(each.type)))
        is_method = isinstance(values[0], Address)
        return any(map(is_worth_following, types)) or (
            is_method and (is_given or result.is_reference)
        )

    def _is_own(self, function: Entity) -> bool:
        return function.body is not None and function.body.span.path == self.path

    def _is_of_use(self, value: Value) -> bool:
        """Returns whether it is or points to a kernel, a program, a string or an argument list."""
        for each in leaves(value):
            held = leaves(self.peek(whole_of(each))) if isinstance(each, Address) else ()
            if isinstance(each, _OF_USE) or any(isinstance(e, (Address, *_OF_USE)) for e in held):
                return True
        return False


_OF_USE = (Kernel, Program, Text, Entity, Node)


def _takes_handle(function: Entity) -> bool:
    return any(is_handle(each.type) for each in function.parameters)


def _is_api_name(name: str) -> bool:
    """Returns whether it is named like a function of a GPU's API, which our headers may lack."""
    rests = (name[len(each) :] for each in _API_PREFIXES if name.startswith(each))
    return any(rest[:1].isupper() or rest.startswith("da") for rest in rests)
