"""cuda-oxide's launches: its macros, and the typed methods of a `#[cuda_module]`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tree_sitter import Node

from abi_lsp.languages.rust.hosts.host_crates import Search
from abi_lsp.languages.rust.hosts.host_types import element_of
from abi_lsp.languages.rust.hosts.invocations import Call
from abi_lsp.languages.rust.hosts.macro_tokens import entries_of, span_of, split
from abi_lsp.languages.rust.hosts.parts import type_of
from abi_lsp.languages.rust.hosts.state import Launch, State
from abi_lsp.languages.rust.hosts.values import (
    Address,
    Builder,
    Entry,
    Kernel,
    Place,
    String,
    Unknown,
    Value,
)
from abi_lsp.languages.rust.items import Item, Namespace
from abi_lsp.languages.rust.terms import Kind
from abi_lsp.languages.rust.tokens import Token, text_of, written_span
from abi_lsp.source.texts import Text
from gpu_abi.hosts.apis import CUDA_OXIDE, TYPED
from gpu_abi.model.source import Span

MACROS = ("cuda_launch", "cuda_launch_async")


def module_kernels(search: Search) -> dict[str, list[Item]]:
    """Returns the kernels for which a `#[cuda_module]` writes methods, by name."""
    found: dict[str, list[Item]] = {}
    for crate in search.crates:
        for module in search.files_spelling(crate, "cuda_module"):
            for item in search.items_in(module, frozenset([b"fn"])):
                owners = (each.item for each in item.module.lineage() if each.item)
                if _has_mark(item, "kernel") and any(_has_mark(e, "cuda_module") for e in owners):
                    found.setdefault(item.name, []).append(item)
    return found


def method(call: Call) -> Value | None:
    """Reads `module.kernel(stream, configuration, arguments...)`, which the compiler checks."""
    is_async = call.name.endswith(("_async", "_async_owned"))
    name = call.name.removesuffix("_owned").removesuffix("_async") if is_async else call.name
    first = 2 - is_async
    fitting = [
        item
        for item in call.state.machine.module_kernels.get(name, ())
        if len(call) == first + len(_parameters(item))
    ]
    if not fitting:
        return None
    span = written_span(call.state.tree, call.callee)
    kernel = _kernel(name, span, fitting) if len(fitting) == 1 else Unknown()
    call.launch(TYPED, Builder(TYPED, kernel, is_own=True), configuration=call.entry(first - 1))
    return call.unknown()


def launch_macro(state: State, node: Node, tokens: Sequence[Token]) -> Value | None:
    fields = {part[0].text: part[2:] for part in split(tokens) if len(part) > 2}
    path, listed = fields.get(b"kernel"), fields.get(b"args")
    if not path or not listed:
        return None
    written, _, generics = (
        text_of(path).replace(b" ", b"").decode(errors="replace").partition("::<")
    )
    item = state.machine.types.names.resolve(
        written.split("::"), state.scope.module, Namespace.VALUES
    )
    name = written.rpartition("::")[2] + f"<{generics}" * bool(generics)
    kernel = _kernel(name, span_of(path), [item] if isinstance(item, Item) else [])
    entries, is_open = list[Entry](), False
    for part in split(listed[0].inner):
        # A closure is as many values as it captures.
        if is_open := part[0].text in (b"move", b"|", b"||"):
            break
        entries += _values(state, node, part)
    builder = Builder(CUDA_OXIDE, kernel, tuple(entries), is_open)
    launch = Launch(state.site(node), CUDA_OXIDE, builder, state.path, bool(state.frame.site))
    configuration = next(iter(entries_of(state, node, fields.get(b"config", ()))), None)
    state.frame.run.launches.append(launch._replace(configuration=configuration))
    state.frame.run.seen.add(written_span(state.tree, node.children[0]))
    return state.unknown(node)


def _values(state: State, node: Node, tokens: Sequence[Token]) -> Iterator[Entry]:
    types = state.machine.types
    is_slice = len(tokens) == 2 and tokens[0].text in (b"slice", b"slice_mut")
    for entry in entries_of(state, node, tokens[1].inner if is_slice else tokens)[:1]:
        if is_slice:
            place = Place(entry.place.span, is_in_place=False)
            memory = types.library("DeviceBuffer", element_of(type_of(state.machine, entry.value)))
            for type_ in (memory, types.primitive("u64")):
                yield replace(entry, value=Unknown(type_), place=place)
        elif tokens[0].text == b"&":
            pointer = types.term(Kind.POINTER, "", types.library("_"))
            yield replace(
                entry,
                value=Address(
                    entry, pointer, is_hosts=len(tokens) == 2 + (tokens[1].text == b"mut")
                ),
            )
        else:
            yield entry


def _kernel(name: str, span: Span, items: Sequence[Item]) -> Kernel:
    declared = next(iter(items), None)
    return Kernel(CUDA_OXIDE, String(Text.of(name.encode())), Unknown(), span, declared=declared)


def _parameters(item: Item) -> list[Node]:
    listed = item.node.child_by_field_name("parameters")
    return [each for each in (listed.named_children if listed else ()) if each.type == "parameter"]


def _has_mark(item: Item, name: str) -> bool:
    return any(each.name.rpartition("::")[2] == name for each in item.attributes.active)
