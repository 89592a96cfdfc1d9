"""Compares our answer for one function with the function in an artifact."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from abi_lsp.artifacts.model import Form, Function, LlvmValue, Value
from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.compare import Aspect, compare_layouts
from gpu_abi.model import ir
from gpu_abi.model.layouts import FunctionLayout, Kind, TypeLayout, ValueLayout
from gpu_abi.model.passing import Direct, Extend, Ignore, InMemory, SRet, Unknown, llvm_values

_RESULT = "the result"


class Mismatch(NamedTuple):
    subject: str  # A parameter or the result, as a message names it. Empty for the function.
    aspect: str
    ours: int | str
    theirs: int | str


class Comparison(NamedTuple):
    mismatches: list[Mismatch]
    doubt: str  # Why a part could not be compared, if there is one.


class _Expected(NamedTuple):
    subject: str
    value: Value | None  # None if nothing is known, not even that it is one value.


def compare_function(ours: FunctionAbi, theirs: Function, form: Form) -> Comparison:
    if ours.signature.is_kernel != theirs.is_kernel:
        kinds = ("kernel", "device function")[:: 1 if ours.signature.is_kernel else -1]
        return Comparison([Mismatch("", "kind", *kinds)], "")
    if form is Form.LLVM_IR and ours.convention is None:
        return Comparison([], f"the LLVM IR of {ours.toolchain.compiler.title} is not modelled")
    doubt = next((v.passing.reason for v in ours.values if isinstance(v.passing, Unknown)), "")
    expected, result = _expected(ours, form)
    found, mismatches = list(theirs.parameters), []
    if len(expected) != len(found):
        # An unknown argument may be split or left out, so those after it cannot be paired.
        known = next((i for i, each in enumerate(expected) if each.value is None), None)
        if doubt and ours.result and isinstance(ours.result.passing, Unknown):
            known = 0
        if known is None:
            mismatches.append(Mismatch("", "parameters", len(expected), len(found)))
        expected = expected[: len(found) if known is None else min(known, len(found))]
    pairs = list(zip(expected, found, strict=False))
    if result and theirs.result:
        pairs.append((result, theirs.result))
    elif (result and result.value) or theirs.result:
        mismatches.append(Mismatch("", "results", int(bool(result)), int(bool(theirs.result))))
    if form is Form.LLVM_IR:
        mismatches += _llvm_mismatches(pairs)
        if ours.signature.is_variadic != theirs.is_variadic:
            mismatches.append(Mismatch("", "`...`", 1 - theirs.is_variadic, +theirs.is_variadic))
        if ours.convention != theirs.convention:
            conventions = ours.convention or "C", theirs.convention or "C"
            mismatches.append(Mismatch("", "calling convention", *conventions))
    else:
        mismatches += _slot_mismatches(pairs)
    return Comparison(mismatches, doubt or next(_doubts(pairs), ""))


def _expected(function: FunctionAbi, form: Form) -> tuple[list[_Expected], _Expected | None]:
    """Returns the parameters and the result that the artifact should declare."""
    signature, result = function.signature, function.result
    expected = [
        _Expected(signature.describe_parameter(index), value)
        for index, argument in enumerate(function.arguments)
        for value in _values(argument, form)
    ]
    if signature.is_variadic and form is Form.PTX:
        expected.append(_Expected("`...`", Value(size=function.toolchain.target.pointer_size)))
    if result and isinstance(result.passing, SRet):
        hidden = _values(result._replace(location=function.hidden_result or result.location), form)
        return [_Expected(_RESULT, hidden[0]), *expected], None
    returned = _values(result, form) if result else []
    if result and form is Form.PTX and isinstance(result.passing, Direct):
        returned = returned if result.location.size is not None else []  # PTX drops an empty one.
    return expected, _Expected(_RESULT, returned[0]) if returned else None


def _values(argument: Argument, form: Form) -> Sequence[Value | None]:
    passing, location = argument.passing, argument.location
    if isinstance(passing, Unknown):
        return [None]
    if form is not Form.LLVM_IR:
        slots = () if isinstance(passing, Ignore) else location.parts or (location,)
        return [Value(slot.offset, slot.size, slot.align) for slot in slots]
    if isinstance(passing, InMemory):
        return [Value(llvm=LlvmValue(passing.pointer, passing.name, passing.type, passing.align))]
    if isinstance(passing, Extend):
        return [Value(llvm=LlvmValue(passing.type, "signext" if passing.signed else "zeroext"))]
    return [Value(llvm=LlvmValue(type_)) for type_ in llvm_values(passing)]


def _doubts(pairs: Sequence[tuple[_Expected, Value]]) -> Iterator[str]:
    """Yields each fact that the artifact has and we do not, and each value without a size."""
    for (subject, ours), theirs in pairs:
        if ours is None or subject == "`...`":
            continue
        if ours.llvm:
            if not ir.is_modelled(ours.llvm.type):
                yield f"the LLVM type of {subject} is not known"
        elif ours.size is None or theirs.size is None:
            yield f"the size of {subject} is not known"
        elif ours.offset is None and theirs.offset is not None:
            yield f"the offset of {subject} is not known"
        elif ours.align is None and theirs.align is not None:
            yield f"the alignment of {subject} is not known"


def _slot_mismatches(pairs: Sequence[tuple[_Expected, Value]]) -> Iterator[Mismatch]:
    ours = _as_layout([expected.value or Value() for expected, _ in pairs])
    words = {Aspect.OFFSET: "offset", Aspect.WIDTH: "size", Aspect.ALIGN: "alignment"}
    for aspect, left, right, place in compare_layouts(ours, _as_layout([v for _, v in pairs])):
        if aspect in words and isinstance(left, int) and isinstance(right, int):
            yield Mismatch(pairs[place.position or 0][0].subject, words[aspect], left, right)


def _as_layout(values: Sequence[Value]) -> FunctionLayout:
    """Returns the values as a kernel's arguments: bytes at an offset, with nothing inside."""
    arguments = []
    for offset, size, align, *_ in values:
        held = TypeLayout(Kind.OTHER, size or 0, align) if align else None
        arguments.append(ValueLayout("", Direct.name, held, offset, size))
    return FunctionLayout(True, tuple(arguments), None, None)


def _llvm_mismatches(pairs: Sequence[tuple[_Expected, Value]]) -> Iterator[Mismatch]:
    for (subject, expected), found in pairs:
        if not (expected and (ours := expected.llvm) and (theirs := found.llvm)):
            continue
        is_alike = ours.attribute == theirs.attribute and _is_alike(ours.type, theirs.type)
        # The half of a Rust pair has its extension in its type's text.
        if not is_alike and (not isinstance(ours.type, ir.Scalar) or ours.text != theirs.text):
            texts = (f"{v.text}{_contents(v.type)}" for v in (ours, theirs))
            yield Mismatch(subject, "LLVM type", *texts)
        elif ours.pointee and theirs.pointee:
            if ours.pointee.size != theirs.pointee.size:
                yield Mismatch(subject, "size", ours.pointee.size, theirs.pointee.size)
            if ours.align != (align := theirs.align or theirs.pointee.align):
                yield Mismatch(subject, "alignment", ours.align or 0, align)


def _contents(type_: ir.Type) -> str:
    """Returns what tells two structs of one name apart."""
    if isinstance(type_, ir.Struct) and type_.text.startswith("%") and type_.elements is not None:
        return f" = {ir.struct(type_.elements).text}, {type_.size} bytes"
    return ""


@cache
def _is_alike(ours: ir.Type | None, theirs: ir.Type | None) -> bool:
    """Returns whether two types are the same but for the names of structs."""
    if isinstance(ours, ir.Array) and isinstance(theirs, ir.Array):
        return ours.count == theirs.count and _is_alike(ours.element, theirs.element)
    if isinstance(ours, ir.Struct) and isinstance(theirs, ir.Struct):
        elements = zip_longest(ours.elements or (), theirs.elements or ())
        is_same_inside = ours.elements is None or all(_is_alike(*pair) for pair in elements)
        return ours.size == theirs.size and is_same_inside
    return ours is not None and theirs is not None and ours.text == theirs.text
