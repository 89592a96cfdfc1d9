"""What PyOpenCL gives to `clSetKernelArg` for each argument."""

from gpu_abi.hosts.python_values import (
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
    spelling_of,
)
from gpu_abi.model.launches import UNKNOWN, Carrier, Sent
from gpu_abi.model.types import Integer, IntegerKind, Type


def sent(value: PythonValue) -> Sent:
    """For an argument without a declared dtype."""
    match value:
        case None:
            return Sent(Carrier.NULL, "`None`")
        case Number() | Memory(holder=Holder.OPENCL_ARRAY):
            return refused(value, "PyOpenCL", "an exception")
        case Scalar():
            return as_bytes(value)._replace(may_be_several=value.may_be_array)
        case Memory(holder=Holder.NUMPY_ARRAY):
            return by_value(value)
        case Memory(holder=Holder.OPENCL_BUFFER):
            return as_memory(value)
        case Memory(holder=Holder.OPENCL_LOCAL):
            return Sent(Carrier.LOCAL, spelling_of(value))
        case Memory(holder=Holder.OPENCL_HANDLE):
            return Sent(Carrier.HANDLE, spelling_of(value))
    return UNKNOWN


def converted(value: PythonValue, declared: Type) -> Sent:
    """For a number's dtype in `set_scalar_arg_dtypes`. None stands for any value here."""
    name = dtype_name(declared)
    is_integer = isinstance(declared, Integer) and declared.kind is IntegerKind.PLAIN
    is_buffer = isinstance(value, Memory) and value.holder is Holder.OPENCL_BUFFER
    if is_buffer or (is_integer and isinstance(value, Number) and value.kind is float):
        return refused(value, "PyOpenCL", f"an exception, since `{name}` is declared for it")
    return Sent(Carrier.BYTES, f"declared as `{name}`", declared)
