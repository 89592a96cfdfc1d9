"""What PyCUDA packs into its one buffer for each argument."""

import re

from gpu_abi.hosts.python_values import (
    ADDRESS,
    BOOL,
    DTYPES,
    Holder,
    Memory,
    Number,
    PythonValue,
    Scalar,
    as_bytes,
    as_memory,
    by_value,
    dtype_name,
    refused,
)
from gpu_abi.model.launches import UNKNOWN, Carrier, Sent
from gpu_abi.model.types import Array, Integer, Pointer, Record, Type, Vector

_LETTERS = {
    **dict(zip("bhiqn", ("int8", "int16", "int32", "int64", "int64"), strict=True)),
    **dict(zip("BHIQN", ("uint8", "uint16", "uint32", "uint64", "uint64"), strict=True)),
    **dict(zip("fdFD", ("float32", "float64", "complex64", "complex128"), strict=True)),
    "?": "bool",
    "c": "int8",
}
_MAX_REPEAT = 4096


def sent(value: PythonValue) -> Sent:
    """For a direct call."""
    match value:
        case None | Number() | Scalar(is_ctypes=True):
            return refused(value, "PyCUDA")
        case Scalar(dtype=dtype) if dtype == BOOL:
            return refused(value, "PyCUDA")
        case Scalar(dtype=dtype) if dtype == DTYPES["float16"]:
            return refused(value, "PyCUDA", "a struct.error")
        case Scalar(dtype=Record() | Vector()):
            return as_bytes(value)._replace(align=1)
        case Scalar():
            return as_bytes(value)._replace(may_be_several=value.may_be_array)
        case Memory(holder=Holder.NUMPY_ARRAY):
            return by_value(value)._replace(align=1)
        case Memory(holder=Holder.PYCUDA_ARRAY | Holder.PYCUDA_MEMORY | Holder.CUPY_ARRAY):
            return as_memory(value)
    return UNKNOWN


def format_types(letters: str, long_size: int) -> list[Type] | None:
    """Returns one type for each value that a format of `prepare` takes, if all are known."""
    types: list[Type] = []
    for digits, letter in re.findall(r"(\d{0,9})(\S)", letters.removeprefix("@")):
        count = int(digits or 1)
        name = {"l": f"int{long_size * 8}", "L": f"uint{long_size * 8}", **_LETTERS}.get(letter)
        if letter == "s":
            types.append(Array(count, 1, DTYPES["uint8"], count))
        elif (name or letter == "P") and count <= _MAX_REPEAT:
            types += [DTYPES[name] if name else ADDRESS] * count
        else:
            return None
    return types


def prepared(value: PythonValue, declared: Type) -> Sent:
    """For a prepared call, which converts the value. None stands for any value here."""
    if isinstance(declared, Pointer):
        is_memory = isinstance(value, Memory) and value.holder is Holder.PYCUDA_MEMORY
        if isinstance(value, Memory) and is_memory:
            return as_memory(value)
        return Sent(Carrier.BYTES, "prepared as a pointer", ADDRESS)
    if isinstance(declared, Array):
        return UNKNOWN  # Its bytes may mean anything.
    align = 1 if isinstance(declared, Record | Vector) else None
    is_constant = isinstance(declared, Integer) and isinstance(value, Number) and value.kind is int
    number = value.value if is_constant and isinstance(value, Number) else None
    spelling = f"prepared as `{dtype_name(declared)}`"
    return Sent(Carrier.BYTES, spelling, declared, align=align, number=number)
