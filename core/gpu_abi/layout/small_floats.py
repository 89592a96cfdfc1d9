"""The 16-bit floats that libraries define as structs. Only a name tells them from an integer."""

from gpu_abi.model.types import Record

_HALVES = "__half __nv_half half_t Half f16", "__half2 __nv_half2"
_BFLOATS = (
    "__nv_bfloat16 __hip_bfloat16 hip_bfloat16 bfloat16_t BFloat16 bf16",
    "__nv_bfloat162 __hip_bfloat162",
)
_FORMATS = {
    (name, size): format_
    for format_, groups in (("half", _HALVES), ("bfloat", _BFLOATS))
    for size, names in zip((2, 4), groups, strict=True)
    for name in names.split()
}


def small_float_of(record: Record) -> str:
    """Returns the format of the one or two floats that it is, as `Float` spells it, or nothing."""
    name = record.bare_name
    is_libraries = not record.span or "::" in record.name or name.startswith("__")
    return _FORMATS.get((name, record.size), "") if is_libraries else ""
