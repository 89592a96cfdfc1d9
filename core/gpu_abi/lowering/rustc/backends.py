"""The back ends that replace rustc's own: Rust-CUDA, cuda-oxide and rust-gpu."""

from gpu_abi.layout.rust.values import Layout, Pair, RustRecord, Scalar, Shape
from gpu_abi.lowering.rustc import forms
from gpu_abi.lowering.rustc.details import RustFunction, RustValue
from gpu_abi.model import ir
from gpu_abi.model.locations import Location, Placed
from gpu_abi.model.passing import Direct, Lowered, Passing, Unknown
from gpu_abi.model.signatures import Signature
from gpu_abi.model.types import Unresolved

_SLICES = (Shape.SLICE_REFERENCE, Shape.SLICE_POINTER, Shape.DISJOINT_SLICE)
_DECLARED = (Shape.STRUCT, Shape.UNION, Shape.ENUM)
_SPLIT_SLICE = "a slice is passed as its address, then its length"
_UNCERTAIN_ALIGN = Unknown(
    "this back end passes an LLVM struct, whose alignment may differ from that of the Rust type"
)


def rust_cuda(layout: Layout, usual: Passing, is_result: bool) -> Passing:
    """`usual` is how rustc itself would pass the value to an `extern "C"` function."""
    if layout.shape is Shape.SLICE_REFERENCE and isinstance(layout.form, Pair) and not is_result:
        return Direct(tuple(map(forms.scalar_type, layout.form)), _SPLIT_SLICE, is_flattened=True)
    is_declared = layout.shape in _DECLARED
    if is_declared and layout.align == forms.MAX_UNIT:
        reason = "a type aligned to 16 is recast as 128-bit integers, in one parameter"
        return Direct((forms.units_type(layout.size, forms.MAX_UNIT),), reason)
    if layout.shape is Shape.ARRAY or (is_declared and not isinstance(layout.form, Scalar)):
        return _whole(layout)
    return usual


def oxide_kernel(layout: Layout, is_result: bool) -> Passing:
    if layout.shape in _SLICES and not is_result:
        return _fields(layout, _SPLIT_SLICE)
    return _oxide_value(layout)


def oxide_call(layout: Layout, is_result: bool) -> Passing:
    if layout.shape is Shape.STRUCT and not is_result:
        return _fields(layout, "between device functions a struct is split into its fields")
    return oxide_kernel(layout, is_result)


def lower_shader(signature: Signature, function: RustFunction) -> Lowered:
    """Lowers an entry point, each of whose parameters is a global variable of the shader."""
    known = Direct((), "its `#[spirv]` attribute and its type say where the shader finds it")
    unknown = Unknown("its `#[spirv]` attribute could not be read")
    notes = [
        "A rust-gpu entry point has no argument buffer. Offsets count from each binding's start."
    ]
    places = []
    for index, parameter in enumerate(signature.parameters):
        value, type_ = parameter.details, parameter.type
        value = value if isinstance(value, RustValue) else RustValue()
        name = signature.describe_parameter(index)
        if value.layout and value.is_repeated:
            notes.append(f"{name} is an array of any length, and the size shown is its stride.")
        elif isinstance(type_, Unresolved) and not type_.is_dependent:
            notes.append(f"The layout of {name} is unknown: {type_.cause}.")
        size = value.layout.size if value.layout else None
        places.append(Location(size=size, binding=value.binding, is_alone=True))
    return Lowered(
        tuple(known if place.binding else unknown for place in places),
        None,
        has_llvm_ir=False,
        notes=(*notes, *filter(None, [function.caveat])),
        placed=Placed(tuple(places)),
    )


def _oxide_value(layout: Layout) -> Passing:
    record = layout.type
    if layout.shape in (Shape.ENUM, Shape.UNION, Shape.OBJECT_POINTER):
        return Unknown(f"how cuda-oxide passes this {layout.shape.value} is not modelled")
    is_transparent = isinstance(record, RustRecord) and record.repr and record.repr.is_transparent
    if isinstance(layout.form, Scalar) and (layout.shape is Shape.PRIMITIVE or is_transparent):
        return Direct((forms.scalar_type(layout.form),), "a single scalar is passed directly")
    return _whole(layout)


def _whole(layout: Layout) -> Passing:
    if not layout.has_natural_align or layout.align > forms.MAX_UNIT:
        return _UNCERTAIN_ALIGN
    reason = "an aggregate is passed by value, in one parameter"
    return Direct((forms.units_type(layout.size, layout.align),), reason)


def _fields(layout: Layout, reason: str) -> Passing:
    assert isinstance(layout.type, RustRecord)
    placed = zip(layout.type.fields, layout.parts, strict=True)
    values: list[ir.Type] = []
    for _, part in sorted(placed, key=lambda each: each[0].bit_offset):
        if part.size:
            passing = _oxide_value(part)
            if not isinstance(passing, Direct):
                return passing
            values += passing.parts
    return Direct(tuple(values), reason, is_flattened=True)
