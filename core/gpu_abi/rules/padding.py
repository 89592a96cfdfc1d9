"""Another order of fields would make a struct in a GPU signature smaller.

## Why
Padding is copied with every launch and call, and on AMDGPU may take registers too. Types from
system headers are not reported.

## Example
```hip
struct Body { bool fixed; double mass; float drag; };
__global__ void integrate(Body body) {}
```

## Fix
"Reorder fields" moves them with their comments, and rewrites every initialiser in the workspace
or refuses. Unsafe: the layout changes, so saved data and mirrors in other languages must follow.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.nesting import nested_records
from gpu_abi.layout.reordering import best_order
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import pointing_at

NAME = "padding"
SEVERITY = "hint"


def check(function: FunctionAbi) -> Iterator[Finding]:
    signature = function.signature
    here = signature.place and signature.place.path
    for value in filter(None, (*signature.parameters, signature.result)):
        for _, record in nested_records(value.pointee or value.type):
            if not record.span or record.closure or not (better := best_order(record)):
                continue
            is_here = record.span.path == here
            if not is_here and value.pointee:
                continue
            order = ", ".join(record.fields[index].name or "…" for index in better.order[:8])
            message = (
                f"`{record.name}` would shrink from {record.size} to {better.size} bytes with its "
                f"fields in the order `{order}{', …' * (len(better.order) > 8)}`"
            )
            related = () if is_here else pointing_at(record.span, "it is defined here")
            span = record.span if is_here else value.span
            yield Finding(NAME, Severity.HINT, message, span, related, record, record.name)
