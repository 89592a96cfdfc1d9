"""An OpenCL struct that the host fills in holds a vector of three elements.

## Why
A `float3` takes 16 bytes and is aligned to 16, like a `float4`. A host struct made of `float[3]`
takes 12, and every later member is then read from the wrong place.

## Example
```opencl
typedef struct { float3 origin; float3 direction; float length; } Ray;
kernel void trace(global const Ray *rays) {}
```

## Fix
Generate the host's struct with the mirror action, or with `abi-lsp mirror`.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.nesting import nested_fields
from gpu_abi.model.signatures import Language
from gpu_abi.model.types import Pointer, Record, Space, Vector, innermost_element
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at

NAME = "vector-layout"
SEVERITY = "info"


def check(function: FunctionAbi) -> Iterator[Finding]:
    if function.signature.language is not Language.OPENCL:
        return
    for subject in kernel_parameters(function):
        parameter = subject.parameter
        record = parameter.pointee or parameter.type
        is_on_chip = isinstance(parameter.type, Pointer) and parameter.type.space is Space.LOCAL
        for path, field in () if is_on_chip else nested_fields(record):
            vector = innermost_element(field.type)
            if isinstance(vector, Vector) and vector.count == 3 and isinstance(record, Record):
                member = subject.member(path)
                message = (
                    f"{member} is a 3-vector of {vector.size} bytes, not "
                    f"{vector.element.size * 3}, so `{record.name}` takes {record.size}. "
                    "Generate the host's struct with `abi-lsp mirror`"
                )
                related = pointing_at(field.span, "the vector")
                yield member.finding(NAME, Severity.INFO, message, related, record)
                break
