"""What CuPy hands to the driver for each argument of a raw kernel."""

from gpu_abi.hosts.python_values import (
    Holder,
    Memory,
    Number,
    PythonValue,
    Scalar,
    as_bytes,
    as_memory,
    by_value,
    refused,
)
from gpu_abi.model.launches import UNKNOWN, Carrier, Sent


def sent(value: PythonValue) -> Sent:
    match value:
        case None:
            return Sent(Carrier.NULL, "`None`")
        case Scalar(is_ctypes=True):
            return refused(value, "CuPy")
        case Number() | Scalar():
            return as_bytes(value)
        case Memory(holder=Holder.CUPY_ARRAY | Holder.CUPY_POINTER | Holder.SOME_ARRAY):
            return as_memory(value)
        case Memory(holder=Holder.NUMPY_ARRAY, count=1 | None):
            return by_value(value)
        case Memory(holder=Holder.NUMPY_ARRAY):
            return refused(value, "CuPy")
    return UNKNOWN
