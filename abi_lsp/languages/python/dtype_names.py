"""The names that NumPy, ctypes and PyOpenCL have for plain types, and how structs are laid out."""

import re
from collections.abc import Sequence

from gpu_abi.hosts.python_values import ADDRESS, DTYPES, dtype_name
from gpu_abi.model.types import Array, Float, Integer, Type, Vector, align_up

_ALIASES = {
    "bool": "? b1 bool_ bool8 c_bool",
    "int8": "b i1 byte c_byte c_char c_int8",
    "uint8": "B u1 ubyte c_ubyte c_uint8",
    "int16": "h i2 short c_short c_int16",
    "uint16": "H u2 ushort c_ushort c_uint16",
    "int32": "i i4 intc c_int c_int32",
    "uint32": "I u4 uintc c_uint c_uint32",
    "int64": "q p i8 longlong intp c_longlong c_int64 c_ssize_t",
    "uint64": "Q P u8 ulonglong uintp c_ulonglong c_uint64 c_size_t",
    "float16": "e f2 half",
    "float32": "f f4 single c_float",
    "float64": "d f8 double float float_ c_double",
    "complex64": "F c8 csingle singlecomplex",
    "complex128": "D c16 cdouble complex complex_ cfloat",
}
_BY_NAME: dict[str, Type] = {
    alias: DTYPES[name] for name, aliases in _ALIASES.items() for alias in (name, *aliases.split())
} | {"c_void_p": ADDRESS, "c_char_p": ADDRESS}
# On Windows these are 32 bits wide, some of them only before NumPy 2.
_LONGS = dict.fromkeys(("l", "int", "int_", "long", "c_long"), "int64") | dict.fromkeys(
    ("L", "uint", "ulong", "c_ulong"), "uint64"
)
C_NAMES = {
    "bool": "bool",
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "unsigned int",
    "int64": "long long",
    "uint64": "unsigned long long",
    "float16": "float16",
    "float32": "float",
    "float64": "double",
    "complex64": "thrust::complex<float>",
    "complex128": "thrust::complex<double>",
}
_OPENCL = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
}


def dtype_named(name: str, long_size: int | None = None) -> Type | None:
    name = name.strip().lstrip("<=|")
    if name in _LONGS:
        return DTYPES[_LONGS[name]] if long_size == 8 else None
    return _BY_NAME.get(name)


def opencl_dtype(name: str) -> Type | None:
    """Returns one of `pyopencl.cltypes`, such as `float4`."""
    found = re.fullmatch(r"([a-z]+)(2|3|4|8|16)?", name)
    element = _BY_NAME[_OPENCL[found[1]]] if found and found[1] in _OPENCL else None
    if not (found and found[2] and isinstance(element, Integer | Float)):
        return element
    size = element.size * (4 if found[2] == "3" else int(found[2]))
    return Vector(size, 1, element, int(found[2]))  # To NumPy it is a packed struct.


def letter_of(dtype: Type) -> str | None:
    """Returns its `char`, unless that depends on the platform."""
    letter = _ALIASES.get(dtype_name(dtype), "q")[0] if dtype in DTYPES.values() else "q"
    return None if letter in "qQ" else letter


def array_of(element: Type, counts: Sequence[int]) -> Type:
    for count in reversed(counts):
        element = Array(element.size * count, element.align, element, count)
    return element


def laid_out(types: Sequence[Type], most_align: int) -> tuple[list[int], int, int]:
    """Returns the offsets, size and alignment of a struct, with no alignment above the most."""
    offsets, end = [], 0
    for each in types:
        offsets.append(align_up(end, min(each.align, most_align)))
        end = offsets[-1] + each.size
    align = min(most_align, max((each.align for each in types), default=1))
    return offsets, align_up(end, align), align
