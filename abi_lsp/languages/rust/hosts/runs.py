"""Runs functions from their start, and finds where their parameters and fields come from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from tree_sitter import Node

from abi_lsp.languages.rust.hosts.cases import Cases
from abi_lsp.languages.rust.hosts.host_types import (
    argument_of,
    declaration_of,
    element_of,
    library_name,
)
from abi_lsp.languages.rust.hosts.invocations import Given, enter, parameter_type, parameters_of
from abi_lsp.languages.rust.hosts.mutation import READING_METHODS
from abi_lsp.languages.rust.hosts.parts import field_of, field_type
from abi_lsp.languages.rust.hosts.state import Frame, Machine, Run, State, Use
from abi_lsp.languages.rust.hosts.values import (
    TRUE,
    Among,
    Choice,
    Context,
    Kernel,
    Lazy,
    Path,
    Program,
    Same,
    TooIntricateError,
    Unknown,
    Value,
    all_of,
    leaves,
    revealed,
    roots_in,
)
from abi_lsp.languages.rust.items import Item, identifier
from abi_lsp.languages.rust.parsing import matching
from abi_lsp.languages.rust.terms import Term
from abi_lsp.languages.syntax.trees import spelling, words_in
from abi_lsp.resources import limits

_FIELDS = "(field_expression field: (_) @name)"


class Runs:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._done: dict[tuple[Item, frozenset[bytes]], Run] = {}
        self._callers, self._made = cache(self._find_callers), cache(self._find_made)
        self._changes, self._inserted = cache(self._find_changes), cache(self._find_inserted)
        machine.field_source, machine.stored_under = self._field_source, self._stored_under
        machine.is_made_one_way = cache(self._is_made_one_way)

    def of(self, function: Item, *sought: str) -> Run:
        """Returns what the function does, with its uses of those names."""
        key = function, frozenset(map(str.encode, sought))
        if key not in self._done:
            machine, run = self._machine, Run(*key)
            self._done[key] = run
            scope = machine.types.open_scope(function)
            state = State(machine, Frame(run, function), scope, function.module.tree)
            state.watched = run.sought
            listed = enumerate(parameters_of(function))
            try:
                enter(state, function, [self._parameter(state, function, *each) for each in listed])
                state.evaluate(function.node.child_by_field_name("body"))
            except (TooIntricateError, RecursionError):
                del self._done[key]
                raise
        return self._done[key]

    def functions_with(self, near: Item | None, *words: str) -> list[Item]:
        """Returns those that spell the first word, in the files that spell them all."""
        search = self._machine.search
        crates = dict.fromkeys([search.main.crate, *([near.module.crate] if near else ())])
        found = [
            item
            for crate in crates
            for item in search.spelling(crate, *words)
            if item.kind == "function_item" and words[0].encode() in words_in(item.node.text or b"")
        ]
        self._machine.spend(len(found))
        return found if len(found) <= limits.RUST_CALLERS else []

    def _uses(self, functions: Sequence[Item], target: Item | str, *sought: str) -> list[Use]:
        runs = [self.of(each, *sought) for each in dict.fromkeys(functions)]
        return [use for run in runs for use in run.uses if use.target == target]

    def _parameter(self, state: State, function: Item, index: int, node: Node) -> Given:
        roots = roots_in((function, index))
        label = spelling(node.child_by_field_name("pattern")) or "self"

        def source() -> Value:
            context, uses = self._callers(function)
            given = (use.values[index] if index < len(use.values) else Unknown() for use in uses)
            return _among(context, uses, list(given))

        type_ = parameter_type(state, node, state.scope)
        return Given(Unknown(type_, label, roots, Lazy(source), True, True), roots)

    def _find_callers(self, function: Item) -> tuple[Context, list[Use]]:
        others = [each for each in self.functions_with(function, function.name) if each != function]
        uses = self._uses(others, function, function.name)
        roots = roots_in(*((function, n) for n in range(len(parameters_of(function)))))
        return Context([use.bindings for use in uses], roots), uses

    def _field_source(self, whole: Unknown, name: str) -> Value:
        item = declaration_of(whole.type)
        assert item
        made = self._made(item)
        type_ = field_type(self._machine, whole.type, name)
        is_changed_in_place, assigned = self._changes(item, name, _is_collection(type_))
        if is_changed_in_place:
            return Unknown()
        structs = _among(
            Context([{}] * len(made), whole.roots, is_loose=True), made, [u.values[0] for u in made]
        )
        first = field_of(self._machine, whole.parts.setdefault(("made",), structs), name)
        if not assigned:
            return first
        options = [first, *(_on_path(use.path, use.values[0]) for use in assigned)]
        return Among(Context([{}] * len(options), whole.roots, is_loose=True), options)

    def _is_made_one_way(self, item: Item) -> bool:
        """Returns whether one function makes the struct, and is given no name or handle for it."""
        made = self._made(item)
        listed = parameters_of(made[0].user) if len(made) == 1 and made[0].user else None
        words = frozenset[bytes]().union(*(words_in(each.text or b"") for each in listed or ()))
        return listed is not None and words.isdisjoint(_NAMES_AND_HANDLES)

    def _find_made(self, item: Item) -> list[Use]:
        functions = self.functions_with(item, item.name)
        for each in self.functions_with(item, "Self", item.name):
            own = each.owner and self._machine.members.open_scope(each).bound["Self"]
            functions += [each] * (isinstance(own, Term) and own.item is item)
        makers = [each for each in functions if _may_make(each.node.text or b"", item.name)]
        return self._uses(makers, item, item.name, "Self")

    def _find_changes(self, item: Item, name: str, is_collection: bool) -> tuple[bool, list[Use]]:
        """Returns whether a field of that name is changed in place, and what is assigned to one."""
        assigning = []
        for function in self.functions_with(item, name) if not name.isdigit() else ():
            for field in matching(function.node, _FIELDS):
                user = field.parent and field.parent.parent
                if identifier(field) != name or not user:
                    continue
                is_left = user.child_by_field_name("left") == field.parent
                method = identifier(user.child_by_field_name("field"))
                if is_left and user.type == "assignment_expression":
                    assigning.append(function)
                elif (
                    (is_left and user.type == "compound_assignment_expr")
                    or (is_collection and method and method not in READING_METHODS)
                    or (is_collection and (user.text or b"").startswith(b"&mut"))
                ):
                    return True, []
        return False, self._uses(assigning, name, name)

    def _stored_under(self, container: Term | None, key: Value) -> Value:
        """Returns what the crate puts in a map under that key, if it holds kernels or modules."""
        held = argument_of(container, 1)
        if not declaration_of(held) and library_name(held) not in _HANDLES:
            return Unknown()
        uses = [each for each in self._inserted() if _may_have_type(each.values[1], held)]
        arms = ((Same(use.values[0], key), use.values[1]) for use in uses)
        named = filter(None, (self._named_as_its_key(use) for use in uses))
        other = next((replace(e, name=key, program=Unknown()) for e in named), None)
        return Choice((*arms, (TRUE, other or Unknown(held, is_stored=True))))

    def _named_as_its_key(self, insertion: Use) -> Kernel | None:
        """Returns the kernel, if its name is known only at run time and is its key too."""
        key, value = insertion.values
        kernel = next((each for each in leaves(revealed(value)) if isinstance(each, Kernel)), None)
        cases = Cases(self._machine, follows_inputs=False)
        texts = [cases.texts(each, {}, 1)[:1] for each in (key, kernel.name)] if kernel else []
        found = {text.data for each in texts for text, _ in each if text.has_holes}
        return kernel if len(found) == 1 and all(e and e[0][0].has_holes for e in texts) else None

    def _find_inserted(self) -> list[Use]:
        words = self._machine.loading
        found = [
            each
            for word in sorted(words)
            for each in self.functions_with(None, "insert", word.decode())
            if not words.isdisjoint(words_in(each.node.text or b""))
        ]
        return self._uses(found, "insert", "insert")


_NAMES_AND_HANDLES = frozenset(b"str String CudaFunction Function Kernel".split())
_HANDLES = ("CudaFunction", "Function", "Kernel", "CudaModule", "Module", "Program")


def _may_have_type(value: Value, type_: Term | None) -> bool:
    first = next(leaves(revealed(value)), value)
    if declaration_of(type_):
        return declaration_of(first.type) is declaration_of(type_)
    is_kernel = library_name(type_).endswith(("Function", "Kernel"))
    return isinstance(first, Kernel if is_kernel else Program)


def _is_collection(type_: Term | None) -> bool:
    return bool(element_of(type_)) or library_name(type_) in ("String", "Vec", "LaunchArgs")


def _may_make(text: bytes, name: str) -> bool:
    tight = b"".join(text.split())
    return any(
        f"{word}{after}".encode() in tight for word in (name, "Self") for after in ("{", "(", "::<")
    )


def _among(context: Context, uses: Sequence[Use], values: Sequence[Value]) -> Value:
    options = [_on_path(use.path, value) for use, value in zip(uses, values, strict=True)]
    return Among(context, options) if options else Unknown()


def _on_path(path: Path, value: Value) -> Value:
    branches = [each.holds for each in path if each.selects_launch]
    return Choice(((all_of(branches), value),)) if branches else value
