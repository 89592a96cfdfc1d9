"""The fixes that reorder a function's parameters, in all its declarations and calls."""

from collections.abc import Iterable, Iterator, Sequence

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.rewrite import effects
from abi_lsp.languages.c_family.rewrite.function_change import (
    FunctionChange,
    owner_of,
    parameters_of,
    written_parameters,
)
from abi_lsp.languages.c_family.rewrite.lists import item_spans, permuted_items
from abi_lsp.languages.c_family.rewrite.parameter_passing import ByConstReference
from abi_lsp.languages.c_family.rewrite.tokenized import Tokenized
from abi_lsp.languages.c_family.rewrite.tree import Node
from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.source.edits import Edit
from gpu_abi.classify import FunctionAbi, classify
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.source import Span
from gpu_abi.model.types import Pointer, Record, Unresolved
from gpu_abi.rules.finding import Finding
from gpu_abi.rules.padding import best_parameter_order

_LAUNCH_MACRO = b"hipLaunchKernelGGL"


def fit_budget(finding: Finding, context: Context) -> Iterator[Offer]:
    if not isinstance(parameter := finding.cause, Parameter):
        return
    if not (owner := owner_of(parameter, context)):
        return
    function, signature = owner[0], owner[0].signature
    written = written_parameters(signature)
    # Only aggregates of more than 8 bytes can fail to fit, and the smaller leave room for more.
    needs = [
        each.budget.needed if each.budget else 0 for each in function.arguments[-len(written) :]
    ]
    at_risk = [
        i for i, each in enumerate(written) if isinstance(each.type, Record) and each.type.size > 8
    ]
    order = sorted(at_risk, key=needs.__getitem__)
    order += [index for index in range(len(written)) if index not in at_risk]
    before, after = _in_memory(function), _in_memory(_with(function, [written[i] for i in order]))
    if after == 0 < before:
        title = f"Reorder parameters: {before} → 0 bytes through memory"
        yield Offer(title, lambda: _Reordering(context, signature, order).edits())
    if context.language not in (Language.C, Language.OPENCL) and isinstance(parameter.type, Record):
        reference = parameter._replace(type=Pointer(8, 8, is_reference=True))
        changed = _with(function, [reference if each is parameter else each for each in written])
        effect = f"{before} → {_in_memory(changed)} bytes through memory"
        title = f"Pass `{parameter.name}` by `const &`: {effect}"
        yield Offer(title, lambda: ByConstReference(context, parameter).edits())


def move_first(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(parameter := finding.cause, Parameter) and (
        owner := owner_of(parameter, context)
    ):
        function, position = owner
        order = sorted(range(len(function.arguments)), key=lambda index: index != position)
        offset = function.arguments[position].location.offset
        title = f"Move `{parameter.name}` first: offset {offset} → 0"
        yield Offer(title, lambda: _Reordering(context, function.signature, order).edits())


def remove_padding(function: FunctionAbi, context: Context) -> Iterator[Offer]:
    if better := best_parameter_order(function):
        title = f"Reorder parameters: {function.buffer_size} → {better.size} bytes"
        yield Offer(title, lambda: _Reordering(context, function.signature, better.order).edits())


def remove_reported_padding(finding: Finding, context: Context) -> Iterator[Offer]:
    for function in context.functions:
        if function.signature is finding.cause:
            yield from remove_padding(function, context)


class _Reordering(FunctionChange):
    def __init__(self, context: Context, signature: Signature, order: Sequence[int]) -> None:
        super().__init__(context, signature, ())
        self._order = order
        self._ranks = [order.index(index) for index in range(len(order))]

    def edits_of_parameters(self, code: Tokenized, spans: Sequence[Span]) -> Iterable[Edit]:
        return permuted_items(code, spans, self._order)

    def refuse_function(self, function: Node) -> None:
        parameters = parameters_of(function)
        if function.kind == CursorKind.FUNCTION_TEMPLATE or cx.is_variadic(function.type):
            raise function.refusal("the function is a template or variadic")
        if any(parameter.operands for parameter in parameters):
            raise function.refusal("the function has default arguments or array parameters")
        lifetimes = [effects.effect_of_lifetime(each.type, function.tree) for each in parameters]
        effects.refuse_reordering(lifetimes, self._ranks, function)

    def edits_of_call(self, call: Node, name: Node) -> Iterable[Edit]:
        arguments, code = call.arguments, name.tokens
        is_packed = b"..." in code.spellings(call.span.start, call.span.end)
        if is_packed or len(arguments) != len(self._order):
            raise call.refusal("a call passes a parameter pack")
        effects.refuse_reordering(list(map(effects.effect_of, arguments)), self._ranks, call)
        spans = item_spans(arguments, name)
        index, first = code.index(name.place[1]), code.index(spans[0].start)
        # Another macro may hand the same arguments to a second function.
        is_direct = code[index + 1].text in (b"(", b"<<<") and code[first - 1].text == b"("
        is_launch = any(code[index - back].text == _LAUNCH_MACRO for back in (2, 3, 4))
        is_closed = code[code.index(spans[-1].end)].text == b")"
        if not (name.is_written_out and is_closed and (is_direct or is_launch)):
            raise name.refusal("a call comes from a macro")
        return permuted_items(code, spans, self._order)

    def refuse_unresolved_use(self, name: Node) -> None:
        if not (name.parent and name.parent.kind == CursorKind.USING):
            raise name.refusal("a template calls it with types that are not known yet")


def _with(function: FunctionAbi, written: Sequence[Parameter]) -> FunctionAbi:
    hidden = function.signature.parameters[: -len(written)]
    return classify(function.signature._replace(parameters=(*hidden, *written)), function.toolchain)


def _in_memory(function: FunctionAbi) -> int:
    types = (a.parameter.type for a in function.arguments if a.budget and a.budget.is_exceeded)
    return sum(t.size for t in types if not isinstance(t, Unresolved)) + (function.stack_bytes or 0)
