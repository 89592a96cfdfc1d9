"""The arrays, scalars and dtypes of NumPy, CuPy, PyCUDA and PyOpenCL."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any

from abi_lsp.languages.python.conditions import truth_of
from abi_lsp.languages.python.dtype_names import C_NAMES, dtype_named, letter_of, opencl_dtype
from abi_lsp.languages.python.dtypes import dtype_of
from abi_lsp.languages.python.options import UNKNOWN, Lazy, Options, only, sole, then, together
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import (
    SOME_INT,
    Arguments,
    Dtype,
    Items,
    Method,
    Str,
    integer_of,
    string_of,
)
from gpu_abi.hosts.python_values import DTYPES, Holder, Memory, Number, Scalar, dtype_name
from gpu_abi.model.types import Array, Complex, Float, Integer, Record, Type, Vector

Model = Callable[[Arguments], Options]
_BUFFERS = {
    (Holder.CUPY_ARRAY, "data"): Holder.CUPY_POINTER,
    (Holder.PYCUDA_ARRAY, "gpudata"): Holder.PYCUDA_MEMORY,
    (Holder.OPENCL_ARRAY, "data"): Holder.OPENCL_BUFFER,
    (Holder.OPENCL_ARRAY, "base_data"): Holder.OPENCL_BUFFER,
}
_ARRAYS = (Holder.NUMPY_ARRAY, Holder.CUPY_ARRAY, Holder.PYCUDA_ARRAY, Holder.OPENCL_ARRAY)
_COUNTS = ("size", "ndim", "nbytes", "itemsize")
_REARRANGING = """reshape ravel flatten transpose squeeze swapaxes moveaxis rollaxis copy roll flip
    expand_dims broadcast_to atleast_1d atleast_2d atleast_3d tile repeat pad sort with_queue"""
_COMPUTING = """abs sqrt exp log sin cos sum mean cumsum where concatenate stack vstack hstack dot
    maximum minimum clip argsort linspace eye real imag conj take diff round floor ceil"""
_CREATING = """zeros ones empty full array asarray ascontiguousarray arange linspace random
    standard_normal integers"""
_LITERALS = ("integer", "float", "unary_operator", "true", "false")


def scalar_class(name: str, long_size: int) -> Dtype | None:
    """Returns such as `numpy.float32`, `ctypes.c_int` or `pyopencl.cltypes.float4`."""
    library, _, last = name.rpartition(".")
    found = None
    if library in ("numpy", "cupy", "ctypes") and len(last) > 2 and last[1:] != "16":
        if last.startswith("c_") == (library == "ctypes"):
            found = dtype_named(last, long_size)
            if last in ("float", "int", "complex"):  # Old names of Python's own.
                return None
    elif library in ("pyopencl.cltypes", "pyopencl.array.vec"):
        found = opencl_dtype(last)
    return Dtype(found, library == "ctypes", not isinstance(found, Vector)) if found else None


def constructed(cls: Dtype, arguments: Arguments) -> Options:
    """Returns `cls(...)`. NumPy's classes make an array of a sequence."""
    given = arguments.get(0)
    node = given.node if given else None
    if node and not cls.is_ctypes and node.kind in ("list", "tuple", "list_comprehension"):
        return only(Memory(Holder.NUMPY_ARRAY, cls.type))
    value = sole(given.get()) if given and node and node.kind in _LITERALS else None
    number = (
        value.value if isinstance(value, Number) and isinstance(cls.type, Integer | Float) else None
    )
    if number is not None:
        number = float(number) if isinstance(cls.type, Float) else int(number)
    may_be_array = not cls.is_ctypes and bool(node) and value is None
    return only(Scalar(cls.type, number, cls.is_ctypes, may_be_array))


def attribute(owner: Memory | Scalar | Dtype, name: str) -> Options:
    if isinstance(owner, Dtype):
        return _dtype_attribute(owner, name)
    if name == "dtype":
        return only(Dtype(owner.dtype))
    if name in _COUNTS:
        return only(SOME_INT)
    if isinstance(owner, Memory) and owner.holder is Holder.SOME_ARRAY:
        is_kept = name in ("astype", *_REARRANGING.split())
        return only(Method(owner, name)) if is_kept else attribute_of_anything(name) or UNKNOWN
    if isinstance(owner, Scalar):
        return only(Method(owner, name)) if name in ("astype", "item") else UNKNOWN
    if name in ("shape", "strides"):
        return only(Items((), Lazy.of(SOME_INT)))
    if buffer := _BUFFERS.get((owner.holder, name)):
        return only(Memory(buffer, owner.dtype))
    if name == "ptr":
        return only(SOME_INT)
    if name in ("real", "imag"):
        dtype = owner.dtype
        return only(replace(owner, dtype=dtype.element if isinstance(dtype, Complex) else dtype))
    if name == "T":
        return only(owner)
    return only(Method(owner, name)) if owner.holder in _ARRAYS else UNKNOWN


def attribute_of_anything(name: str) -> Options | None:
    """Returns what the member is in every array library."""
    presumed = Number(int, is_presumed=True)
    if name == "shape":
        return only(Items((), Lazy.of(presumed)))
    if name == "astype":
        return only(Method(Memory(Holder.SOME_ARRAY), name))
    if name == "gpudata":
        return only(Memory(Holder.PYCUDA_MEMORY))
    return only(presumed) if name in (*_COUNTS, "ptr") else None


def method(owner: Memory | Scalar, name: str, arguments: Arguments) -> Options:
    if name in ("astype", "view"):
        if not arguments.get(0, "dtype"):
            return only(owner)
        if isinstance(owner, Scalar):
            return _with_dtype(arguments, 0, lambda dtype: Scalar(dtype))
        count = owner.count if name == "astype" else None
        return _with_dtype(arguments, 0, lambda dtype: replace(owner, dtype=dtype, count=count))
    if name == "item":
        kinds = {Integer: int, Float: float, Complex: complex}
        kind = bool if owner.dtype == DTYPES["bool"] else kinds.get(type(owner.dtype))
        return only(Number(kind)) if kind else UNKNOWN
    assert isinstance(owner, Memory)
    if name == "get":
        return only(replace(owner, holder=Holder.NUMPY_ARRAY))
    return only(Memory(owner.holder, owner.dtype)) if name in _REARRANGING.split() else UNKNOWN


def with_stated_dtype(callee: str, arguments: Arguments) -> Options:
    """Returns what an unknown library's function makes, if it is told the dtype."""
    name = callee.rpartition(".")[2].removesuffix("_like")
    is_cupy = callee.startswith("cupy.") and name != "dtype" and name.islower()
    if "dtype" not in arguments.keywords or not (is_cupy or name in _CREATING.split()):
        return ()
    return _with_dtype(arguments, None, partial(Memory, Holder.SOME_ARRAY))


def indexed(array: Memory, subscript: Node, key: Options) -> Options:
    """`key` has the first index, unless that is a slice."""
    indices = subscript.children[1:]
    if array.holder not in _ARRAYS:
        return UNKNOWN
    dtype = array.dtype
    if isinstance(dtype, Record | Vector) and key and not isinstance(sole(key), Number):
        fields = dtype.fields if isinstance(dtype, Record) else ()
        field = next((each.type for each in fields if each.name == string_of(sole(key))), None)
        return only(Memory(array.holder, None if isinstance(field, Array) else field))
    if array.holder is not Holder.NUMPY_ARRAY or any(each.kind == "slice" for each in indices):
        return only(Memory(array.holder, dtype))
    is_element = array.rank == len(indices) == 1 and isinstance(sole(key), Number)
    is_element |= array.rank == 0 and indices[0].data == b"()"
    return only(Scalar(dtype)) if is_element else UNKNOWN


def _dtype_attribute(owner: Dtype, name: str) -> Options:
    dtype = owner.type
    if name == "itemsize":
        return only(Number(int, dtype.size if dtype else None))
    if name == "type":
        return only(Dtype(dtype if dtype in DTYPES.values() else None, is_class=True))
    if dtype and dtype in DTYPES.values() and not owner.is_ctypes:
        spelt = dtype_name(dtype)
        words = {"name": spelt, "char": letter_of(dtype), "kind": spelt[0]}
        if word := spelt if name == "__name__" and spelt != "bool" else words.get(name):
            return only(Str.of(word))
    return UNKNOWN


def _with_dtype(
    arguments: Arguments,
    index: int | None,
    make: Callable[[Type | None], object],
    default: Callable[[], Options] = lambda: only(Dtype(None)),
) -> Options:
    given = arguments.get(index, "dtype")
    at = given.node if given and given.node else arguments.node
    options = then(
        given.get() if given else only(None), lambda v: default() if v is None else only(v)
    )
    return then(options, lambda value: only(make(dtype_of(value, at, arguments.frame))))


def _dtypes_of(arguments: Arguments, index: int, name: str = "") -> Options:
    def dtype(value: object) -> Options:
        return only(Dtype(value.dtype if isinstance(value, Memory | Scalar) else None))

    return then(arguments.options(index, name), dtype)


def _by_shape(holder: Holder, index: int, is_double: bool, arguments: Arguments) -> Options:
    """For such as `zeros(shape, dtype)`, where the dtype has that index."""
    count = rank = None
    if holder is Holder.NUMPY_ARRAY and (shape := arguments.get(0, "shape")) and shape.node:
        nodes = shape.node.children if shape.node.kind == "tuple" else [shape.node]
        if all(node.kind == "integer" for node in nodes):  # Only then may it go by value.
            counts = [integer_of(sole(arguments.frame.evaluate(node))) or 0 for node in nodes]
            count, rank = prod(counts), len(counts)
    usual = only(Dtype(DTYPES["float64"] if is_double else None))
    return _with_dtype(
        arguments, index, lambda dtype: Memory(holder, dtype, count, rank), lambda: usual
    )


def _from_array(holder: Holder, source: int, index: int | None, arguments: Arguments) -> Options:
    """For such as `asarray(a, dtype)`, with the indices of those two."""
    count = rank = rows = None
    given = arguments.get(source)
    if holder is Holder.NUMPY_ARRAY and given and (node := given.node):
        if node.kind in _LITERALS:
            count, rank = 1, 0
        elif node.kind == "list" and all(each.kind in _LITERALS for each in node.children):
            count, rank = len(node.children), 1
        elif node.kind == "list" and all(each.kind == "tuple" for each in node.children):
            rows = len(node.children)

    def made(dtype: Type | None) -> Memory:
        is_row_one = rows and isinstance(dtype, Record | Vector)
        return Memory(holder, dtype, rows, 1) if is_row_one else Memory(holder, dtype, count, rank)

    return _with_dtype(arguments, index, made, partial(_dtypes_of, arguments, source))


def _range(holder: Holder, arguments: Arguments) -> Options:
    def usual() -> Options:
        bounds = [sole(each.get()) for each in arguments.positional.items]
        kinds = {v.kind if isinstance(v, Number) and not v.is_presumed else None for v in bounds}
        name = "float" if float in kinds else "int"
        is_known = kinds and None not in kinds and not arguments.keywords
        return only(
            Dtype(dtype_named(name, arguments.frame.reader.long_size) if is_known else None)
        )

    return _with_dtype(arguments, 3, partial(Memory, holder), usual)


def _rearranged(holder: Holder, arguments: Arguments) -> Options:
    return then(_dtypes_of(arguments, 0), lambda dtype: only(Memory(holder, dtype.type)))


def _dtype(arguments: Arguments) -> Options:
    def made(value: Any, align: object) -> Options:
        is_aligned = truth_of(align)
        at, frame = arguments.node, arguments.frame
        return only(Dtype(None if is_aligned is None else dtype_of(value, at, frame, is_aligned)))

    return together((arguments.options(0), arguments.options(1, "align", only(None))), made)


def c_name(names: dict[str, str], arguments: Arguments) -> Options:
    def named(value: object) -> Options:
        dtype = dtype_of(value, arguments.node, arguments.frame)
        name = names.get(dtype_name(dtype)) if dtype in DTYPES.values() and dtype else None
        return only(Str.of(name)) if name else UNKNOWN

    return then(arguments.options(0), named)


def _buffer(holder: Holder, index: int, name: str, arguments: Arguments) -> Options:
    return then(_dtypes_of(arguments, index, name), lambda dtype: only(Memory(holder, dtype.type)))


def constant(value: object) -> Model:
    return lambda _: only(value)


MODELS: dict[str, Model] = {
    "cupy.get_typename": partial(c_name, C_NAMES),
    "pyopencl.Buffer": partial(_buffer, Holder.OPENCL_BUFFER, 3, "hostbuf"),
    "pyopencl.LocalMemory": constant(Memory(Holder.OPENCL_LOCAL)),
    "pyopencl.tools.get_or_register_dtype": lambda arguments: arguments.options(1, "dtype"),
    "pyopencl.array.to_device": partial(_from_array, Holder.OPENCL_ARRAY, 1, None),
    "pycuda.gpuarray.to_gpu": partial(_from_array, Holder.PYCUDA_ARRAY, 0, None),
    "pycuda.gpuarray.to_gpu_async": partial(_from_array, Holder.PYCUDA_ARRAY, 0, None),
    "pycuda.driver.mem_alloc": constant(Memory(Holder.PYCUDA_MEMORY)),
    "cupy.cuda.alloc": constant(Memory(Holder.CUPY_POINTER)),
    "cupy.asnumpy": partial(_rearranged, Holder.NUMPY_ARRAY),
}
for _name in ("Image", "Sampler", "image_from_array", "create_image", "GLTexture"):
    MODELS[f"pyopencl.{_name}"] = constant(Memory(Holder.OPENCL_HANDLE))
MODELS["pyopencl.GLBuffer"] = constant(Memory(Holder.OPENCL_BUFFER))
for _name in ("In", "Out", "InOut", "to_device", "mem_alloc_like"):
    MODELS[f"pycuda.driver.{_name}"] = partial(_buffer, Holder.PYCUDA_MEMORY, 0, "")
for _library, _holder, _first in (
    ("numpy", Holder.NUMPY_ARRAY, 0),
    ("cupy", Holder.CUPY_ARRAY, 0),
    ("pycuda.gpuarray", Holder.PYCUDA_ARRAY, 0),
    ("pyopencl.array", Holder.OPENCL_ARRAY, 1),  # A queue comes first.
):
    for _name in ("zeros", "ones", "empty", "ndarray", "GPUArray", "Array"):
        MODELS[f"{_library}.{_name}"] = partial(_by_shape, _holder, _first + 1, True)
        MODELS[f"{_library}.{_name}_like"] = partial(_from_array, _holder, 0, None if _first else 1)
    MODELS[f"{_library}.arange"] = partial(_with_dtype, index=None, make=partial(Memory, _holder))
for _library, _holder in (("numpy", Holder.NUMPY_ARRAY), ("cupy", Holder.CUPY_ARRAY)):
    MODELS[f"{_library}.dtype"] = _dtype
    MODELS[f"{_library}.arange"] = partial(_range, _holder)
    MODELS[f"{_library}.full"] = partial(_by_shape, _holder, 2, False)
    MODELS[f"{_library}.full_like"] = partial(_from_array, _holder, 0, 2)
    for _name in ("array", "asarray", "asanyarray", "ascontiguousarray", "asfortranarray"):
        MODELS[f"{_library}.{_name}"] = partial(_from_array, _holder, 0, 1)
    for _name in _REARRANGING.split():
        MODELS[f"{_library}.{_name}"] = partial(_rearranged, _holder)
    for _name in ("rand", "randn"):  # NumPy's give a Python float for no arguments.
        MODELS[f"{_library}.random.{_name}"] = lambda given, holder=_holder: (  # type: ignore[misc]
            _with_dtype(
                given, None, partial(Memory, holder), lambda: only(Dtype(DTYPES["float64"]))
            )
            if given.get(0)
            else UNKNOWN
        )
for _name in (*_COMPUTING.split(), "random.random", "random.uniform", "random.randint"):
    MODELS[f"cupy.{_name}"] = partial(
        _with_dtype, index=None, make=partial(Memory, Holder.CUPY_ARRAY)
    )
