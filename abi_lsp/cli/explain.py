"""`abi-lsp explain`: a card for every function."""

import json
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Sequence

from abi_lsp.cli.batch import Batch, Result
from abi_lsp.cli.options import UsageError
from abi_lsp.cli.terminal import complain, faint, strong, with_code_marked
from abi_lsp.languages.reading import SwitchedOffKernel
from abi_lsp.present import phrases
from abi_lsp.present.card import Card, Table
from abi_lsp.present.comparisons import (
    differing_positions,
    group_by_function,
    group_by_text,
    target_names,
    targets_card,
)
from abi_lsp.present.hovers import switched_off_card
from abi_lsp.present.json_output import VERSION, Json, function_json, place_json, symbol_json
from abi_lsp.present.names import short_name
from abi_lsp.present.render import plain_block, printable, table_lines
from abi_lsp.workers.client import Worker
from gpu_abi.classify import FunctionAbi
from gpu_abi.llvm_signature import llvm_signature
from gpu_abi.model.passing import Unknown
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record

_INDENT = "  "
_NO_FUNCTIONS = "no kernels or device functions; `abi-lsp doctor` shows how the file was read"
_NOT_GPU = "not GPU code; to compile plain C or C++ for a GPU, name a --target"
_NO_DIFFERENCES = "nothing is known to differ between targets; name several with --target"


def run(options: Namespace, worker: Worker) -> int:
    batch = Batch(options, worker, wants_links=options.format == "json")
    results = batch.results()
    selected = [
        (result, [f for f in result.report.functions if _is_named(f, options.function)])
        for result in results
    ]
    switched_off = [
        (result, kernel)
        for result in results
        for kernel in result.report.switched_off
        if options.function in (None, kernel.name) and not options.differences
    ]
    is_found = switched_off or any(found for _, found in selected)
    if options.function and not batch.has_failed and not is_found:
        raise UsageError(f"no kernel or device function is named `{options.function}`")
    selected = [(result, _narrowed(found, options)) for result, found in selected]
    if options.format == "json":
        print(
            json.dumps(explanation_json(selected) | _unlisted_json(results, switched_off), indent=1)
        )
    elif cards := [
        *(card for result, found in selected for card in _cards(result, found)),
        *(_switched_off_card(*each) for each in switched_off),
    ]:
        print("\n\n".join(cards))
    elif any(result.report.functions for result in results):
        complain(_NO_DIFFERENCES if options.differences else "no kernels", "note")
    for result in results:
        report = result.report
        if result.is_named and not (report.functions or report.switched_off):
            complain(f"{result.name}: {_NO_FUNCTIONS if report.has_gpu_code else _NOT_GPU}", "note")
        if report.gaps and options.format != "json":
            reasons = "; ".join(gap.reason for gap in report.gaps)
            complain(f"{result.name}: the list may be partial: {reasons}", "note")
    return 2 if batch.has_failed else 0


def explanation_json(selected: Sequence[tuple[Result, Sequence[FunctionAbi]]]) -> Json:
    entries, symbols = [], []
    for result, functions in selected:
        lines = result.lines
        ordered = (function for same in group_by_function(functions) for function in same)
        pointees = {links.toolchain: links.pointees for links in result.report.links}
        entries += [
            function_json(f, result.name, lines, pointees.get(f.toolchain)) for f in ordered
        ]
        for toolchain, own, *_ in result.report.links:
            if toolchain:
                facts = (toolchain, result.name, lines, pointees[toolchain])
                symbols += [symbol_json(symbol, *facts) for symbol in own]
    return {"version": VERSION, "functions": entries, "symbols": symbols}


def _is_named(function: FunctionAbi, wanted: str | None) -> bool:
    return wanted is None or function.signature.is_called(wanted)


def _narrowed(functions: Sequence[FunctionAbi], options: Namespace) -> list[FunctionAbi]:
    return [
        function
        for same in group_by_function(functions)
        if same[0].signature.is_kernel or not options.kernels
        if not options.differences or differing_positions(same)
        for function in same
    ]


def _cards(result: Result, functions: Sequence[FunctionAbi]) -> Iterator[str]:
    """Yields one card for all the functions that it is true of."""
    lines = result.lines

    def place(function: FunctionAbi) -> str:
        signature = function.signature
        line = lines.position(signature.place.start if signature.place else 0)[0] + 1
        if signature.span and signature.emitted_at:
            defined = place_json(signature.span)
            return f"{result.name}:{line}, defined at {defined['file']}:{defined['line']}"
        return f"{result.name}:{line}"

    groups: dict[object, tuple[Card, list[list[FunctionAbi]]]] = {}
    for same in group_by_function(functions):
        card, reasons = targets_card(same), (tuple(_reasons(function)) for function in same)
        key = (phrases.kind_name(same[0].signature), *card.title[1:], *card.blocks, *reasons)
        groups.setdefault(key, (card, []))[1].append(same)
    for card, (same, *others) in groups.values():
        subject, *facts, verdict = map(printable, card.title)
        title = " · ".join([strong(subject), *facts, strong(verdict, "cyan")])
        blocks = []
        for block in card.blocks:
            if isinstance(block, Table):
                blocks.append("\n".join(table_lines(block, faint)))
            else:
                blocks.append(with_code_marked(plain_block(block)))
        name = same[0].signature.qualified_name
        blocks += [faint(printable(name))] if short_name(name) != name else []
        blocks += _details_by_target(same)
        if others:
            alike = [f"`{each[0].signature.qualified_name}` ({place(each[0])})" for each in others]
            listed = "".join(f"\n{_INDENT}{printable(line)}" for line in alike)
            blocks.append(with_code_marked(f"The same layout:{listed}"))
        body = textwrap.indent("\n\n".join(blocks), _INDENT)
        yield f"{faint(printable(place(same[0])))}\n{title}\n\n{body}".rstrip()


def _unlisted_json(
    results: Sequence[Result], switched_off: Sequence[tuple[Result, SwitchedOffKernel]]
) -> Json:
    return {
        "switched_off": [
            {"name": kernel.name, **_place(result, kernel.span), "condition": kernel.condition}
            for result, kernel in switched_off
        ],
        "partial": [
            _place(result, gap.span) | {"reason": gap.reason}
            for result in results
            for gap in result.report.gaps
        ],
    }


def _switched_off_card(result: Result, kernel: SwitchedOffKernel) -> str:
    place = "{file}:{line}".format(**_place(result, kernel.span))
    subject, verdict = map(printable, switched_off_card(kernel).title)
    return f"{faint(printable(place))}\n{strong(subject)} · {strong(verdict, 'cyan')}"


def _place(result: Result, span: Span) -> Json:
    line, column = result.lines.position(span.start)
    return {"file": result.name, "line": line + 1, "column": column + 1}


def _details_by_target(functions: Sequence[FunctionAbi]) -> Iterator[str]:
    for details, agreeing in group_by_text(
        functions, lambda f: filter(None, [_details(f)])
    ).items():
        if len(agreeing) == len(functions):
            yield details
        else:
            yield f"On {target_names(agreeing)}:\n{textwrap.indent(details, _INDENT)}"


def _details(function: FunctionAbi) -> str:
    lines = [with_code_marked(plain_block(r).replace("\n", "\n  ")) for r in _reasons(function)]
    if llvm := llvm_signature(function):
        lines.append(faint(printable(llvm)))
    return "\n".join(lines)


def _reasons(function: FunctionAbi) -> Iterator[str]:
    """Yields why each struct is passed as it is. Scalars hold no surprises."""
    names: dict[str, list[str]] = {}
    for name, value in phrases.labelled_values(function):
        if isinstance(value.parameter.type, Record) and not isinstance(value.passing, Unknown):
            names.setdefault(value.passing.reason, []).append(name)
    return (f"{', '.join(alike)}: {reason}" for reason, alike in names.items())
