"""What cuda.core hands to the driver for each argument."""

from gpu_abi.hosts.python_values import (
    Holder,
    Memory,
    Number,
    PythonValue,
    Scalar,
    as_bytes,
    refused,
)
from gpu_abi.model.launches import UNKNOWN, Sent
from gpu_abi.model.types import Array, Pointer, Record, Vector


def sent(value: PythonValue) -> Sent:
    match value:
        case None | Scalar(dtype=Record() | Array() | Vector()):
            return refused(value, "cuda.core")
        case Memory(holder=Holder.NUMPY_ARRAY | Holder.CUPY_ARRAY | Holder.CUPY_POINTER):
            return refused(value, "cuda.core")
        case Scalar(dtype=Pointer()):
            return UNKNOWN
        case Number() | Scalar():
            return as_bytes(value)
    return UNKNOWN
