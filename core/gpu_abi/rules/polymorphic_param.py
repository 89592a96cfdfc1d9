"""A by-value kernel argument holds a vtable pointer.

## Why
The bytes are copied from the host, so the pointer leads to the host's table. A virtual call, or
the use of a virtual base, then follows it on the GPU. Pointers to such types are not reported.

## Example
```cuda
struct Shape { __device__ virtual float area() const { return 0; } };
struct Scene { int id; Shape shape; };
__global__ void measure(Scene scene) {}
```

## Fix
Construct the object on the device and pass a pointer, or pass its data in a plain struct.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.nesting import nested_records
from gpu_abi.model.types import structure_of
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at

NAME = "polymorphic-param"
SEVERITY = "error"


def check(function: FunctionAbi) -> Iterator[Finding]:
    for subject in kernel_parameters(function):
        held = nested_records(structure_of(subject.parameter.type))
        dynamic = (each for each in held if each.record.is_dynamic)
        if found := next(dynamic, None):
            path, record = found
            subject = subject.member(path)
            what = "a virtual base" if record.has_virtual_bases else "virtual functions"
            message = (
                f"{subject} holds the host's vtable pointer, as `{record.name}` has "
                f"{what}. Construct it on the device, or pass plain data"
            )
            related = pointing_at(record.span, f"`{record.name}` is defined here")
            yield subject.finding(NAME, Severity.ERROR, message, related)
