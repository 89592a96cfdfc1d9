"""abi-lsp's answers, in the form in which `compilers.py` gives the compilers'."""

import tempfile
from pathlib import Path

from abi_lsp.analysis.jobs import Job
from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.project.settings import Settings, parse_compiler, parse_target
from abi_lsp.project.settings_file import Layer
from abi_lsp.project.surroundings import Surroundings
from gpu_abi.llvm_signature import llvm_signature
from gpu_abi.model import ir
from gpu_abi.model.passing import Direct, Ignore, InMemory, SRet, Unknown, llvm_values
from gpu_abi.model.targets import Family
from tests.oracles.listings import STRUCT_NAME


def predict(configuration, text):
    """For each function: its classification, and the facts to compare."""
    settings = Settings(
        targets=(parse_target(configuration.target),),
        compiler=parse_compiler(configuration.compiler),
        hosts=(configuration.host,),
        sdk="none",
        flags=tuple(configuration.family.flags(configuration)),
    )
    folder = Path(tempfile.gettempdir(), "abi-lsp-judge")
    path = str(folder / configuration.file_name)
    around = Surroundings(command_line=Layer(settings, "the judge", folder))
    report = Analysis(Job(path, text.encode(), around, is_named=True)).report()
    more = getattr(configuration.family, "more_facts", lambda _: {})
    return [(function, facts_of(function) | more(function)) for function in report.functions]


def unknown_reasons(function):
    values = filter(None, (*function.arguments, function.result))
    reasons = [value.passing.reason for value in values if isinstance(value.passing, Unknown)]
    is_ptx = function.toolchain.target.family is Family.NVPTX
    places = [value.location for value in (*function.arguments, function.result) if value]
    if is_ptx and not reasons and any(place.size and not place.ptx for place in places):
        return ["its alignment in PTX is not known"]
    return reasons


def facts_of(function):
    """Only what is known: a fact that is left out is not compared."""
    facts = {}
    if llvm := llvm_signature(function):
        facts["llvm"] = STRUCT_NAME.sub("%S", llvm)
        structs = [_expanded(struct) for struct in _named_structs(function)]
        facts["structs"] = [None if "?" in body else body for body in structs]
    passed = [a.location for a in function.arguments if not isinstance(a.passing, Ignore)]
    locations = [slot for location in passed for slot in location.parts or [location]]
    if function.signature.is_kernel:
        facts["slots"] = [[location.offset, location.size] for location in locations]
    family = function.toolchain.target.family
    if family is Family.AMDGPU and not function.signature.is_kernel:
        facts |= {"vgprs": function.vgprs, "stack_bytes": function.stack_bytes}
        if function.is_complete:
            returned = function.result and function.result.location.registers
            facts["result_vgprs"] = returned.length if returned else 0
    elif family is Family.NVPTX and not (function.result and _is_unknown(function.result)):
        hidden = [function.hidden_result] if function.hidden_result else []
        facts["ptx"] = [location.ptx for location in (*hidden, *locations)]
        facts["ptx"] += [None] * function.signature.is_variadic
        if not unknown_reasons(function):
            facts["ptx_result"] = function.result and function.result.location.ptx
    return facts


def _is_unknown(value):
    return isinstance(value.passing, Unknown)


def _named_structs(function):
    passings = [argument.passing for argument in function.arguments]
    if function.result and isinstance(function.result.passing, (SRet, Direct)):
        passings.insert(0, function.result.passing)
    for passing in passings:
        for type_ in [passing.type] if isinstance(passing, InMemory) else llvm_values(passing):
            while isinstance(type_, ir.Array):
                type_ = type_.element
            if type_.text.startswith("%"):
                yield type_


def _expanded(type_):
    if isinstance(type_, ir.Array):
        return f"[{type_.count} x {_expanded(type_.element)}]"
    if not isinstance(type_, ir.Struct):
        return type_.text
    if type_.elements is None:
        return "?"
    body = f"{{ {', '.join(map(_expanded, type_.elements))} }}" if type_.elements else "{}"
    return f"<{body}>" if type_.is_packed else body
