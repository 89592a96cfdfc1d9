"""Fixes to a C or C++ function's parameters, in all its declarations and calls."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.rewrite import calls
from abi_lsp.languages.c_family.rewrite.survey import Survey
from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.source.edits import Edit, Refusal, edited
from gpu_abi.classify import FunctionAbi, classify
from gpu_abi.model.signatures import Language, Parameter
from gpu_abi.model.types import Pointer, Record, Unresolved

Change = Callable[[bytes, bytes], bytes]


def owner_of(parameter: Parameter, context: Context) -> tuple[FunctionAbi, int] | None:
    """The function, and the parameter's position as it is written, without `this`."""
    for function in context.functions:
        written = _written(function)
        for position, each in enumerate(written):
            if each is parameter:
                return function, position
    return None


def retype(parameter: Parameter, context: Context, change: Change) -> Callable[[], list[Edit]]:
    def edits() -> list[Edit]:
        if not (owner := owner_of(parameter, context)):
            raise Refusal("the function is declared in another file")
        return _everywhere(
            owner[0],
            context,
            lambda parsed, usr: calls.retyped_parameter(parsed, usr, owner[1], change),
        )

    return edits


def fit_budget(parameter: Parameter, context: Context) -> Iterator[Offer]:
    if not (owner := owner_of(parameter, context)):
        return
    function, written = owner[0], _written(owner[0])
    # Only aggregates of more than 8 bytes can fail to fit, and the smaller leave room for more.
    needs = [
        argument.budget.needed if argument.budget else 0
        for argument in function.arguments[-len(written) :]
    ]
    at_risk = [
        i for i, each in enumerate(written) if isinstance(each.type, Record) and each.type.size > 8
    ]
    front = sorted(at_risk, key=needs.__getitem__)
    order = front + [index for index in range(len(written)) if index not in at_risk]
    before, after = _in_memory(function), _in_memory(_with(function, [written[i] for i in order]))
    if after == 0 < before:
        yield Offer(
            f"Reorder parameters: {before} → 0 bytes through memory",
            _reorder(function, order, context),
        )
    if context.language not in (Language.C, Language.OPENCL) and isinstance(parameter.type, Record):
        reference = parameter._replace(type=Pointer(8, 8, is_reference=True))
        changed = _with(function, [reference if each is parameter else each for each in written])
        title = (
            f"Pass `{parameter.name}` by `const &`: {before} → {_in_memory(changed)} bytes through "
            "memory"
        )
        yield Offer(title, retype(parameter, context, _as_const_reference))


def move_first(parameter: Parameter, context: Context) -> Iterator[Offer]:
    if owner := owner_of(parameter, context):
        function, position = owner
        order = [
            position,
            *(index for index in range(len(function.arguments)) if index != position),
        ]
        title = (
            f"Move `{parameter.name}` first: offset {function.arguments[position].location.offset} "
            "→ 0"
        )
        yield Offer(title, _reorder(function, order, context))


def _as_const_reference(type_: bytes, name: bytes) -> bytes:
    return b"const " + without_const(type_).rstrip() + b" &" + name


def without_const(type_: bytes) -> bytes:
    """One among the template arguments stays."""
    for found in re.finditer(rb"\bconst\b\s*", type_):
        if type_.count(b"<", 0, found.start()) == type_.count(b">", 0, found.start()):
            return type_[: found.start()] + type_[found.end() :]
    return type_


def _written(function: FunctionAbi) -> Sequence[Parameter]:
    parameters = function.signature.parameters
    return parameters[1:] if parameters and parameters[0].name == "this" else parameters


def _with(function: FunctionAbi, written: Sequence[Parameter]) -> FunctionAbi:
    hidden = function.signature.parameters[: -len(written)]
    return classify(function.signature._replace(parameters=(*hidden, *written)), function.toolchain)


def _in_memory(function: FunctionAbi) -> int:
    types = (a.parameter.type for a in function.arguments if a.budget and a.budget.is_exceeded)
    return sum(t.size for t in types if not isinstance(t, Unresolved)) + (function.stack_bytes or 0)


def _reorder(
    function: FunctionAbi, order: Sequence[int], context: Context
) -> Callable[[], list[Edit]]:
    name = function.signature.name.partition("<")[0]
    return lambda: _everywhere(
        function, context, lambda parsed, usr: calls.reordered_parameters(parsed, usr, name, order)
    )


def _everywhere(
    function: FunctionAbi, context: Context, rewrite: Callable[[Parsed, str], Iterable[Edit]]
) -> list[Edit]:
    signature = function.signature
    assert signature.span
    seen = (parsed.unit for parsed in Survey(context, [context.path]).units())
    unit = next((unit for unit in seen if unit.text(signature.span.path)), None)
    if not unit:
        raise Refusal("no source file includes this one")
    usr, declared_in = calls.identify(unit, signature.span)
    # Another file may declare it for itself, with no header in common.
    name = None if signature.is_internal else signature.name.partition("<")[0]
    survey = Survey(context, declared_in, name)
    edits = [edit for parsed in survey.units() for edit in rewrite(parsed, usr)]
    survey.verify(edited({edit.span.path: survey.text(edit.span.path) for edit in edits}, edits))
    return edits
