"""Macros in a function's body: the project's own are expanded, and the well-known ones modelled."""

import os
from collections.abc import Sequence
from pathlib import PurePath

from tree_sitter import Node

from abi_lsp.languages.rust.attributes import NO_ATTRIBUTES
from abi_lsp.languages.rust.hosts import cuda_oxide
from abi_lsp.languages.rust.hosts.flow import UNIT, Arm, branch
from abi_lsp.languages.rust.hosts.host_types import item_type, tuple_type
from abi_lsp.languages.rust.hosts.inner_items import hide_variables
from abi_lsp.languages.rust.hosts.invocations import look_up
from abi_lsp.languages.rust.hosts.literals import format_parts
from abi_lsp.languages.rust.hosts.macro_tokens import entries_of, evaluate_tokens, span_of, split
from abi_lsp.languages.rust.hosts.parts import forget, read, type_of, write
from abi_lsp.languages.rust.hosts.signs import word_set
from abi_lsp.languages.rust.hosts.state import Launch, Reference, State
from abi_lsp.languages.rust.hosts.values import (
    NEVER,
    TRUE,
    Builder,
    Entry,
    Joined,
    Lazy,
    Place,
    String,
    Unknown,
    Value,
    appended,
    force,
)
from abi_lsp.languages.rust.items import (
    MACRO_CALL,
    MACRO_DEFINITION,
    Import,
    Item,
    Namespace,
    path_of,
)
from abi_lsp.languages.rust.tokens import (
    ExpansionError,
    Token,
    group_at,
    text_of,
    written_span,
)
from abi_lsp.source.texts import Text
from gpu_abi.hosts.apis import CUST
from gpu_abi.model.source import Span

DIVERGING = frozenset(("panic", "unreachable", "unimplemented", "todo", "bail"))
ASSERTING = frozenset(("assert", "ensure"))
_SILENT = word_set(
    """print println eprint eprintln assert_eq assert_ne debug_assert debug_assert_eq info debug
    trace warn error"""
)
_MAX_NESTING = 32


def macro_invocation(state: State, node: Node) -> Value:
    name = (path_of(node.child_by_field_name("macro")) or ("",))[-1]
    if name in DIVERGING:
        state.is_alive = False
        return NEVER
    if name in _SILENT:
        return UNIT
    try:
        brackets = node.children[-1]
        state.machine.spend(20 + len(brackets.text or b"") // 16)
        tokens = group_at(state.tree, brackets.start_byte, brackets.end_byte)
        if (found := _known_macro(state, node, name, tokens)) is not None:
            return found
        if len(state.macros) < _MAX_NESTING and (definition := _definition(state, node, name)):
            return _expanded(state, node, definition, tokens)
    except ExpansionError:
        pass
    for slot in state.changed_slots(node):
        forget(state, Reference(slot))
    hide_variables(state, node)
    return state.unknown(node)


def _known_macro(state: State, node: Node, name: str, tokens: Sequence[Token]) -> Value | None:
    span, parts = written_span(state.tree, node), list(split(tokens))
    if name == "vec":
        marked = [Token(b"[", "group", span, inner=tuple(tokens))]
        more = [Token(b".", "punctuation", span), Token(b"to_vec", "ident", span)]
        return evaluate_tokens(state, node, [*marked, *more, Token(b"(", "group", span)])
    if name in ("format", "format_args", "formatcp", "formatdoc"):
        return _formatted(state, node, parts)
    if name in ("write", "writeln") and parts:
        first, *rest = parts
        borrow = [Token(b"&", "punctuation", span), Token(b"mut", "ident", span)]
        is_borrowed = first[0].text == b"&"
        target = evaluate_tokens(state, node, first if is_borrowed else [*borrow, *first])
        added = (_formatted(state, node, rest), String(Text.of(b"\n" * (name == "writeln"))))
        write(state, target, lambda old: appended(old, *added))
        return state.unknown(node)
    if name in ("concat", "concatcp", "indoc"):
        return Joined(tuple(each.value for each in entries_of(state, node, tokens)))
    if name == "izip":
        machine, zipped = state.machine, entries_of(state, node, tokens)
        for slot in state.changed_slots(node) if b"mut" in (node.text or b"") else ():
            forget(state, Reference(slot))
        item = tuple_type(machine.types, (item_type(type_of(machine, e.value)) for e in zipped))
        return state.unknown(node, machine.types.library("Iter", item))
    if name == "stringify":
        only = span_of(tokens) if tokens else None
        return String(Text.of(text_of(tokens).strip(), only))
    if name == "env":
        return Unknown(label=text_of(tokens).decode(errors="replace").strip('" '))
    if name in ("include_str", "include_bytes"):
        return _included(state, next(iter(entries_of(state, node, tokens)), None))
    if name in ASSERTING and parts:
        holds = evaluate_tokens(state, node, parts[0])
        return branch(state, [Arm(holds, state.variables, lambda _: UNIT), Arm(TRUE, {}, _stop)])
    if name == "matches" and parts:
        subject, *pattern = parts
        arms = [*(pattern[0] if pattern else ()), *_words(span, b"=> true , _ => false")]
        body = Token(b"{", "group", span, inner=tuple(arms))
        return evaluate_tokens(state, node, [*_words(span, b"match"), *subject, body])
    if name == "launch" and b"<<<" in text_of(tokens).replace(b" ", b""):
        return _triple_chevrons(state, node, tokens)
    return cuda_oxide.launch_macro(state, node, tokens) if name in cuda_oxide.MACROS else None


def _words(span: Span, text: bytes) -> list[Token]:
    return [Token(each, "ident", span) for each in text.split()]


def _stop(state: State) -> Value:
    state.is_alive = False
    return NEVER


def _formatted(state: State, node: Node, parts: Sequence[Sequence[Token]]) -> Value:
    template = force(evaluate_tokens(state, node, parts[0])) if parts else String(Text())
    if isinstance(template, Joined):
        pieces = [force(each) for each in template.parts]
        if all(isinstance(each, String) for each in pieces):
            template = String(Text.joined(e.text for e in pieces if isinstance(e, String)))
    if not isinstance(template, String):
        return state.unknown(node)
    given: dict[str | int, Sequence[Token]] = {}
    for index, part in enumerate(parts[1:]):
        is_named = len(part) > 2 and part[1].text == b"="
        given[index] = part[2:] if is_named else part
        if is_named:
            given[part[0].text.decode(errors="replace")] = part[2:]
    now, known = state.fork(), dict[str | int, Value]()

    def argument(key: str | int, options: bytes, place: Span | None) -> Value:
        span = place or written_span(state.tree, node)
        tokens = given.get(key) or _words(span, str(key).encode())
        if options:
            return Unknown(label=text_of(tokens).decode(errors="replace").strip())
        return known.setdefault(key, Lazy(lambda: _read_tokens(now.fork(), node, tokens)))

    found = format_parts(template.text, argument)
    return Joined(tuple(each if isinstance(each, Value) else String(each) for each in found))


def _read_tokens(state: State, node: Node, tokens: Sequence[Token]) -> Value:
    try:
        return read(state, evaluate_tokens(state, node, tokens))
    except ExpansionError:
        return Unknown()


def _included(state: State, name: Entry | None) -> Value:
    """Returns the text of a source file, or else a `String` that only names a build's output."""

    def text_of_name(value: Value) -> Text:
        if isinstance(value := force(value), Joined):
            return Text.joined(map(text_of_name, value.parts))
        package = state.scope.module.crate.package
        if isinstance(value, Unknown) and value.label == "CARGO_MANIFEST_DIR" and package:
            return Text.of(os.fsencode(package.folder))
        return value.text if isinstance(value, String) else Text.hole(getattr(value, "label", ""))

    text, snapshot = text_of_name(name.value if name else Unknown()), state.machine.request.snapshot
    path = PurePath(state.tree.path).parent / os.fsdecode(text.data)
    is_built = text.has_holes or path.suffix in (".ptx", ".cubin", ".fatbin", ".bin", ".spv")
    if is_built or (data := snapshot.read(str(path))) is None:
        return String(text, state.tree.path)
    return String(Text.of(data, Span(snapshot.real_path(str(path)), 0, len(data))))


def _triple_chevrons(state: State, node: Node, tokens: Sequence[Token]) -> Value | None:
    """Reads cust's `launch!(kernel<<<grid, block, shared, stream>>>(arguments))`."""
    opening = next(n for n, each in enumerate(tokens) if each.text.startswith(b"<"))
    head, inside = tokens[:opening], list(tokens[opening:-1])
    while inside and inside[0].text.startswith(b"<"):
        del inside[0]
    shapes = [entries_of(state, node, each) for each in list(split(inside))[:2]]
    if not head or len(shapes) < 2 or not all(shapes) or tokens[-1].text != b"(":
        return None
    if len(head) == 3 and head[1].text == b".":
        word = head[2]
        name = Entry(String(Text.of(word.text, word.span)), Place(word.span))
        module = read(state, evaluate_tokens(state, node, head[:1]))
        kernel: Value = look_up(state, node, CUST, name, module)
    else:
        kernel = read(state, evaluate_tokens(state, node, head))
    builder = Builder(CUST, kernel, entries_of(state, node, tokens[-1].inner))
    launch = Launch(state.site(node), CUST, builder, state.path, bool(state.frame.site))
    state.frame.run.launches.append(launch._replace(grid=shapes[0][0], block=shapes[1][0]))
    state.frame.run.seen.add(written_span(state.tree, node.children[0]))
    return state.unknown(node)


def _definition(state: State, node: Node, name: str) -> Item | None:
    module, machine = state.scope.module, state.machine
    last, here = module.last_macro_item, state.macro_call or written_span(state.tree, node)
    while last and not last.module.tree.origin and last.module.tree.path == here.path:
        if last.node.start_byte <= here.start:
            break
        last = last.previous
    call = Item(name, MACRO_CALL, node, module, NO_ATTRIBUTES, previous=last)
    if (key := (module, last, node.children[0].text)) not in machine.definitions:
        found = machine.graph.macro_scopes.definition(call)
        if not found:
            # One that is exported from deep in a crate is found by its name alone.
            scopes = (each.named(name, Namespace.MACROS) for each in module.lineage())
            imports = (e.path[-1] for named in scopes for e in named if isinstance(e, Import))
            real = next(imports, name)
            crates = dict.fromkeys((module.crate, *machine.search.crates))
            items = (e for c in crates for e in machine.search.spelling(c, real, "macro_rules"))
            named = [each for each in items if (each.kind, each.name) == (MACRO_DEFINITION, real)]
            found = named[0] if len(named) == 1 else None
        if found and found.attributes.doubt and len(found.module.named(name, Namespace.MACROS)) > 1:
            found = None
        machine.definitions[key] = found
    return machine.definitions[key]


def _expanded(state: State, node: Node, definition: Item, tokens: Sequence[Token]) -> Value:
    result = state.machine.graph.macro_scopes.tokens_of(
        definition, tokens, state.scope.module.crate
    )
    outer = state.macros
    state.macros = (*outer, written_span(definition.module.tree, definition.node))
    try:
        return evaluate_tokens(state, node, result)
    finally:
        state.macros = outer
