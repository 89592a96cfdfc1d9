"""abi-lsp's answers, in the form in which `compilers.py` gives the compilers'."""

import tempfile
from pathlib import Path

from abi_lsp.analysis.jobs import Job
from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.project.settings import Settings, parse_compiler, parse_target
from abi_lsp.project.settings_file import Layer
from abi_lsp.project.surroundings import Surroundings
from gpu_abi.llvm_signature import llvm_signature
from gpu_abi.model.passing import Direct, Ignore, InMemory, SRet, Unknown, llvm_values
from gpu_abi.model.targets import Family
from gpu_abi.model.types import Unresolved
from tests.oracles.listings import STRUCT_NAME, struct_bodies

UNKNOWN = ...  # Agrees with anything, unlike None.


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
    """Every reason for which a part of the answer is left out."""
    return [reason for value in function.values if (reason := _unknown_reason(value, function))]


def unshown_unknowns(function):
    """The same for what is compared although no user sees it."""
    bodies = struct_bodies(_llvm_types(function) if llvm_signature(function) else ())
    return ["the body of an LLVM struct is not known"] * any("?" in body for body in bodies)


def facts_of(function):
    """Every fact that a compiler may give. Only an unknown value makes any of them `UNKNOWN`."""
    signature, family = function.signature, function.toolchain.target.family
    result = function.result

    def if_complete(fact):
        return fact if function.is_complete or fact is not None else UNKNOWN

    llvm = llvm_signature(function)
    structs = struct_bodies(_llvm_types(function)) if llvm else None
    facts = {
        "llvm": if_complete(llvm and STRUCT_NAME.sub("%S", llvm)),
        "structs": if_complete(structs and [UNKNOWN if "?" in body else body for body in structs]),
    }
    slots, declarations, is_after_unknown = [], [], False
    is_bank_open = family is Family.NVPTX and any(
        _unknown_reason(a, function) for a in function.arguments
    )
    for argument in function.arguments:
        is_unknown = bool(_unknown_reason(argument, function))
        # Before sm_90, where the buffer starts depends on its whole size.
        is_after_unknown |= is_unknown or (is_bank_open and (argument.location.align or 0) > 32)
        if not isinstance(argument.passing, Ignore):
            for slot in argument.location.parts or [argument.location]:
                slots.append(
                    [_or_unknown(slot.offset, is_after_unknown), _or_unknown(slot.size, is_unknown)]
                )
                declarations.append(_or_unknown(slot.ptx, is_unknown))
    if signature.is_kernel:
        facts |= {
            "slots": slots,
            "buffer_size": _or_unknown(function.buffer_size, is_after_unknown),
        }
    elif family is Family.AMDGPU:
        returned = result and result.location.registers
        facts["vgprs"] = if_complete(function.vgprs)
        facts["stack_bytes"] = if_complete(function.stack_bytes)
        facts["result_vgprs"] = returned.length if returned else 0
    if family is Family.NVPTX:
        hidden = [function.hidden_result.ptx] if function.hidden_result else []
        # The compiler's own pointer to the variable arguments is not shown.
        facts["ptx"] = [*hidden, *declarations, *[UNKNOWN] * signature.is_variadic]
        facts["ptx_result"] = result and result.location.ptx
    if result and _unknown_reason(result, function):
        facts["ptx_result"] = facts["result_vgprs"] = UNKNOWN
        if isinstance(result.passing, Unknown):  # It may add a first argument.
            facts["ptx"] = UNKNOWN
    return facts


def _or_unknown(fact, is_excused):
    return UNKNOWN if fact is None and is_excused else fact


def _unknown_reason(value, function):
    if isinstance(value.passing, Unknown):
        return value.passing.reason
    if isinstance(value.parameter.type, Unresolved):
        return value.parameter.type.cause
    places = value.location.parts or [value.location]
    is_ptx = function.toolchain.target.family is Family.NVPTX
    if is_ptx and any(place.size and not place.ptx for place in places):
        return "its alignment in PTX is not known"
    return None


def _llvm_types(function):
    passings = [argument.passing for argument in function.arguments]
    if function.result and isinstance(function.result.passing, (SRet, Direct)):
        passings.insert(0, function.result.passing)
    for passing in passings:
        yield from [passing.type] if isinstance(passing, InMemory) else llvm_values(passing)
