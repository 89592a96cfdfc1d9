"""Another order of fields or of a kernel's parameters would save padding.

## Why
Padding is copied with every launch and call, and on AMDGPU may take registers too. Types from
system headers are not reported. A CUDA or HIP kernel is reported if it has at least 6 parameters,
would save at least 8 bytes, and is neither a template nor `extern "C"`.

## Example
```hip
struct Body { bool fixed; double mass; float drag; };
__global__ void integrate(Body body) {}
```

## Fix
"Reorder fields" moves them with their comments, and rewrites every initialiser in the workspace
or refuses. Unsafe: the layout changes, so saved data and mirrors in other languages must follow.
"Reorder parameters" rewrites every declaration and launch, and is offered on the name of any CUDA
or HIP kernel that it would shrink. Unsafe: callers change.
"""

from collections.abc import Iterator, Sequence

from gpu_abi.classify import FunctionAbi, classify
from gpu_abi.layout.nesting import nested_records
from gpu_abi.layout.reordering import Reordering, best_order
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import pointing_at

NAME = "padding"
SEVERITY = "hint"

_LONG_LIST = 6
_WORTHWHILE_BYTES = 8


def check(function: FunctionAbi) -> Iterator[Finding]:
    yield from _in_records(function)
    signature = function.signature
    # A host finds an `extern "C"` kernel by name, and passes its arguments out of our sight.
    if len(signature.parameters) < _LONG_LIST or signature.symbol_stem == signature.name:
        return
    size, better = function.buffer_size or 0, best_parameter_order(function)
    if better and size - better.size >= _WORTHWHILE_BYTES:
        order = _listed([signature.parameters[index].name for index in better.order])
        message = (
            f"the arguments of `{signature.name}` would shrink from {size} to {better.size} bytes "
            f"in the order `{order}`"
        )
        yield Finding(NAME, Severity.HINT, message, signature.span, cause=signature)


def best_parameter_order(function: FunctionAbi) -> Reordering | None:
    """Returns an order that shrinks the buffer of a kernel whose launches a compiler checks."""
    signature, size = function.signature, function.buffer_size
    if not signature.language.is_single_source or signature.is_instance or signature.emitted_at:
        return None
    if size is None or signature.is_template or not function.layout.holes:
        return None
    aligns = [argument.location.align or 1 for argument in function.arguments]
    order = tuple(sorted(range(len(aligns)), key=lambda index: -aligns[index]))
    parameters = tuple(signature.parameters[index] for index in order)
    after = classify(signature._replace(parameters=parameters), function.toolchain).buffer_size
    return Reordering(order, after) if after is not None and after < size else None


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name or "…" for name in names[:8]) + ", …" * (len(names) > 8)


def _in_records(function: FunctionAbi) -> Iterator[Finding]:
    signature = function.signature
    here = signature.place and signature.place.path
    for value in filter(None, (*signature.parameters, signature.result)):
        for _, record in nested_records(value.pointee or value.type):
            if not record.span or record.closure or not (better := best_order(record)):
                continue
            is_here = record.span.path == here
            if not is_here and value.pointee:
                continue
            order = _listed([record.fields[index].name for index in better.order])
            message = (
                f"`{record.name}` would shrink from {record.size} to {better.size} bytes with its "
                f"fields in the order `{order}`"
            )
            related = () if is_here else pointing_at(record.span, "it is defined here")
            span = record.span if is_here else value.span
            # All instantiations have one definition, and so one finding.
            subject = record.bare_name if record.is_instance else record.name
            yield Finding(NAME, Severity.HINT, message, span, related, record, subject)
