"""The `void *` array of an untyped launch does not match the kernel.

## Why
`cudaLaunchKernel`, `hipLaunchKernel` and their cooperative forms copy as many bytes from each
pointer as the kernel's parameter takes, and nothing checks the types. Only an array that is
written out in full, and used for nothing but launches, is judged.

## Example
```cuda
__global__ void blend(float *out, float alpha) {}
void start(float *out) {
  double alpha = 2;
  void *arguments[] = {&out, &alpha};
  cudaLaunchKernel((const void *)blend, dim3(1), dim3(1), arguments, 0, 0);
}
```

## Fix
Give each parameter a variable of exactly its type.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at
from gpu_abi.types import (
    Float,
    Integer,
    Pointer,
    Type,
    Unresolved,
)

NAME = "launch-arg-mismatch"
SEVERITY = "error"


def check(function: FunctionAbi) -> Iterator[Finding]:
    signature = function.signature
    for launch in signature.evidence.launches:
        for subject in kernel_parameters(function):
            related = pointing_at(subject.parameter.span, "the kernel's parameter")
            if subject.position == len(launch.arguments):
                message = (
                    f"`{signature.name}` takes {len(signature.parameters)} arguments, but the "
                    "launch "
                    f"gives {len(launch.arguments)}. Add one for {subject.named()}"
                )
                yield Finding(NAME, Severity.ERROR, message, launch.span, related)
                break
            given, wanted = launch.arguments[subject.position], subject.parameter.type
            if given.type and not isinstance(wanted, Unresolved) and _clashes(given.type, wanted):
                message = (
                    f"{subject.named()} of `{signature.name}` is a `{subject.parameter.spelling}` "
                    "of "
                    f"{wanted.size} bytes, but this points to a `{given.spelling}` of "
                    f"{given.type.size}. "
                    "Convert it into a variable of the parameter's type"
                )
                yield Finding(NAME, Severity.ERROR, message, given.span, related)


def _clashes(given: Type, wanted: Type) -> bool:
    is_scalar = all(isinstance(type_, (Integer, Float, Pointer)) for type_ in (given, wanted))
    is_other_class = is_scalar and isinstance(given, Float) != isinstance(wanted, Float)
    return given.size != wanted.size or is_other_class
