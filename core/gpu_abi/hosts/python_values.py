"""The Python objects that a host may give to a launch. A dtype is a `Type`, or None if unknown."""

from dataclasses import dataclass
from enum import Enum

from gpu_abi.model.launches import UNKNOWN, Carrier, Sent
from gpu_abi.model.types import (
    Array,
    Complex,
    Float,
    Integer,
    IntegerKind,
    Pointer,
    Record,
    Type,
    Vector,
)

BOOL = Integer(1, 1, 8, False, IntegerKind.BOOL)
ADDRESS = Pointer(8, 8)
DTYPES: dict[str, Type] = {"bool": BOOL}
for _size in (1, 2, 4, 8):
    DTYPES[f"int{_size * 8}"] = Integer(_size, _size, _size * 8, True)
    DTYPES[f"uint{_size * 8}"] = Integer(_size, _size, _size * 8, False)
for _size, _format in ((2, "half"), (4, "float"), (8, "double")):
    DTYPES[f"float{_size * 8}"] = _part = Float(_size, _size, _format)
    if _size > 2:
        DTYPES[f"complex{_size * 16}"] = Complex(_size * 2, _size, _part)
_NAMES = {dtype: name for name, dtype in DTYPES.items()}
PYTHON_DTYPES: dict[type, Type] = {
    bool: BOOL,
    int: DTYPES["int64"],
    float: DTYPES["float64"],
    complex: DTYPES["complex128"],
}


class Holder(Enum):
    """The kinds of object that have or stand for memory."""

    NUMPY_ARRAY = "a NumPy array"
    CUPY_ARRAY = "a CuPy array"
    SOME_ARRAY = "an array"  # Of any library. It may even be a scalar.
    CUPY_POINTER = "a CuPy memory pointer"
    PYCUDA_ARRAY = "a GPUArray"
    PYCUDA_MEMORY = "a PyCUDA buffer"  # An allocation, or `In`, `Out` or `InOut`.
    OPENCL_ARRAY = "a PyOpenCL `Array`"
    OPENCL_BUFFER = "an OpenCL buffer"
    OPENCL_LOCAL = "`LocalMemory`"
    OPENCL_HANDLE = "an image or a sampler"


@dataclass(frozen=True, slots=True)
class Number:
    """One of Python's own."""

    kind: type  # `bool`, `int`, `float` or `complex`.
    value: int | float | None = None
    is_presumed: bool = False  # Such as the `.size` of an unknown object. It may be NumPy's.


@dataclass(frozen=True, slots=True)
class Scalar:
    """One of NumPy's, or an instance of a ctypes class."""

    dtype: Type | None
    value: int | float | None = None
    is_ctypes: bool = False
    may_be_array: bool = False  # `numpy.int32(x)` is one if `x` is a sequence.


@dataclass(frozen=True, slots=True)
class Memory:
    holder: Holder
    dtype: Type | None = None
    count: int | None = None  # Of its elements.
    rank: int | None = None


PythonValue = Number | Scalar | Memory | None


def dtype_name(dtype: Type) -> str:
    """Returns such as `float32`, or the name of a structured dtype."""
    if isinstance(dtype, Vector):
        return f"{dtype.count} x {dtype_name(dtype.element)}"
    if isinstance(dtype, Record):
        return dtype.name
    return _NAMES.get(dtype, "pointer" if isinstance(dtype, Pointer) else "array")


def spelling_of(value: PythonValue) -> str:
    match value:
        case Number(kind=kind):
            return f"a Python {kind.__name__}"
        case Scalar(dtype=dtype, is_ctypes=is_ctypes):
            name = f"`{dtype_name(dtype)}`" if dtype else "scalar"
            return f"a {'ctypes' if is_ctypes else 'NumPy'} {name}"
        case Memory(holder=holder, dtype=dtype):
            return holder.value + (f" of `{dtype_name(dtype)}`" if dtype else "")
    return "`None`"


def number_kind(value: Number | Scalar) -> type | None:
    """Returns `int` or `float`, if NumPy's scalar classes take it for one."""
    if isinstance(value, Number):
        return None if value.kind is complex else float if value.kind is float else int
    return None if value.is_ctypes else {Integer: int, Float: float}.get(type(value.dtype))


def as_bytes(value: Number | Scalar) -> Sent:
    """Returns it unconverted. Python's own numbers are as wide as NumPy makes them."""
    dtype = value.dtype if isinstance(value, Scalar) else PYTHON_DTYPES[value.kind]
    if dtype == DTYPES["int64"] and (value.value or 0) >= 1 << 63:
        dtype = DTYPES["uint64"]
    return Sent(Carrier.BYTES, spelling_of(value), dtype, number=value.value) if dtype else UNKNOWN


def as_memory(value: Memory) -> Sent:
    carrier = Carrier.UNKNOWN if value.holder is Holder.SOME_ARRAY else Carrier.MEMORY
    return Sent(carrier, spelling_of(value), value.dtype)


def by_value(array: Memory) -> Sent:
    """Returns a host's array as the bytes of all its elements."""
    if not array.dtype or not array.count:
        return UNKNOWN
    size, dtype = array.dtype.size * array.count, array.dtype
    whole = dtype if array.count == 1 else Array(size, dtype.align, dtype, array.count)
    return Sent(Carrier.BYTES, spelling_of(array), whole)


def refused(value: PythonValue, library: str, error: str = "a TypeError") -> Sent:
    if isinstance(value, Number) and value.is_presumed:
        return UNKNOWN
    return Sent(Carrier.REFUSED, spelling_of(value), refusal=f"{library} refuses with {error}")
