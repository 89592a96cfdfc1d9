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
from gpu_abi.layout.c_family.emptiness import is_empty_for_llvm
from gpu_abi.model.evidence import LaunchArgument
from gpu_abi.model.stages import Stage
from gpu_abi.model.types import Float, Integer, Pointer, Record, Type, Unresolved
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at

NAME = "launch-arg-mismatch"
SEVERITY = "error"
STAGE = Stage.BODIES

_SCALARS = (Integer, Float, Pointer)


def check(function: FunctionAbi) -> Iterator[Finding]:
    signature = function.signature
    for launch in signature.evidence.launches:
        for subject in kernel_parameters(function):
            related = pointing_at(subject.parameter.span, "the kernel's parameter")
            if subject.position == len(launch.arguments):
                message = (
                    f"`{signature.name}` takes {len(signature.parameters)} arguments, but the "
                    f"launch gives {len(launch.arguments)}. Add one for {subject}"
                )
                finding = Finding(NAME, Severity.ERROR, message, launch.span, related)
                yield finding._replace(subject=signature.name)
                break
            given, wanted = launch.arguments[subject.position], subject.parameter.type
            if given.type and not isinstance(wanted, Unresolved) and _clashes(given, wanted):
                message = (
                    f"{subject} of `{signature.name}` takes {wanted.size} bytes of "
                    f"`{subject.parameter.spelling}`, but this points to {given.type.size} of "
                    f"`{given.spelling}`. Convert it into a variable of the parameter's type"
                )
                finding = subject.finding(NAME, Severity.ERROR, message, related)
                yield finding._replace(span=given.span)


def _clashes(argument: LaunchArgument, wanted: Type) -> bool:
    given = argument.type
    assert given
    if isinstance(wanted, Record) and (not wanted.size or is_empty_for_llvm(wanted)):
        return False  # Nothing reads its byte.
    if isinstance(given, _SCALARS) and isinstance(wanted, _SCALARS):
        if argument.is_part and given.size == 1:
            return False  # Into a buffer of bytes.
        return given.size != wanted.size or isinstance(given, Float) != isinstance(wanted, Float)
    if given.size < wanted.size:
        return not argument.is_part
    return given.size > wanted.size and not _derives_from(given, wanted)


def _derives_from(whole: Type, base: Type) -> bool:
    """Whether `whole` starts with the bytes of that base."""
    if not isinstance(whole, Record) or not isinstance(base, Record):
        return False
    first = (each.record for each in whole.bases if not each.offset)
    return any(each.name == base.name or _derives_from(each, base) for each in first)
