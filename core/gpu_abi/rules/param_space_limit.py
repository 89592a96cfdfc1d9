"""A kernel's arguments are larger than its platform allows, or than every device does.

## Why
CUDA rejects more than 32,764 bytes from sm_70 and CUDA 12.1 on, more than 4,096 before, and more
than 256 on sm_1x. OpenCL guarantees only 1,024, and Intel's GPUs report 2,048. For HIP, 4,096 is
often quoted, though AMDGPU compiles more. Past a hard limit this is an error. The runtime's
hidden arguments are not counted.

## Example
```opencl
typedef struct { float knots[512]; } Curve;
kernel void evaluate(global float *out, Curve curve) {}
```

## Fix
Put the largest members in device or constant memory, and pass a pointer.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Family
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import Subject, kernel_parameters

NAME = "param-space-limit"
SEVERITY = "error past a hard limit, otherwise info"


def check(function: FunctionAbi) -> Iterator[Finding]:
    subjects = kernel_parameters(function)
    size = function.buffer_size or sum(map(_size, subjects))
    exceeded = next((limit for limit in limits(function) if size > limit[0]), None)
    if not exceeded:
        return
    limit, severity, whose = exceeded
    largest = max(subjects, key=_size)
    sizes = [f"{largest} ({_size(largest):,} bytes)"]
    if isinstance(largest.parameter.type, Record) and len(largest.parameter.type.fields) > 1:
        members = sorted(largest.parameter.type.fields, key=lambda field: -field.type.size)[:2]
        sizes.append(" and ".join(f"`{field.name}` ({field.type.size:,})" for field in members))
    message = (
        f"the arguments take {'' if function.buffer_size else 'at least '}{size:,} bytes, more "
        f"than the {limit:,} {whose}. The largest is {', mostly '.join(sizes)}; pass it by pointer"
    )
    yield largest.finding(NAME, severity, message)


def binding_limit(function: FunctionAbi) -> tuple[int, bool] | None:
    """Returns the hard limit, or else the lowest that is quoted, and whether it is hard."""
    known = [(size, severity is Severity.ERROR) for size, severity, _ in limits(function)]
    return min(known, key=lambda limit: (not limit[1], limit[0]), default=None)


def _size(subject: Subject) -> int:
    return subject.argument.location.size or 0


def limits(function: FunctionAbi) -> Iterator[tuple[int, Severity, str]]:
    """Yields each limit in bytes with its severity and its source, the most severe first."""
    target = function.toolchain.target
    is_opencl = function.signature.language is Language.OPENCL
    if target.family is Family.NVPTX:
        older = 256 if target.is_legacy_ptx else 4352 if is_opencl else 4096
        yield 32764 if target.sm >= 70 else older, Severity.ERROR, f"that {target.name} allows"
        if not is_opencl:
            yield 4096, Severity.INFO, "that CUDA allows before 12.1 or sm_70"
    if is_opencl or target.family in (Family.SPIRV, Family.SPIR):
        yield 2048, Severity.INFO, "that Intel's GPUs report (OpenCL guarantees only 1,024)"
        yield 1024, Severity.INFO, "that OpenCL guarantees"
    elif target.family in (Family.AMDGPU, Family.AMD_SPIRV):
        yield 4096, Severity.INFO, "often quoted for HIP"
