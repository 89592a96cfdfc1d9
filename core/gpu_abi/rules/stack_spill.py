"""The arguments of a device function need more than AMDGPU's 31 argument registers.

## Why
clang's estimate of 16 registers skips base classes and padding, and never limits scalars. The
back end gives every flattened element a VGPR, padding bytes included, and puts what exceeds v30
on the stack. As with `register-budget`, this is a warning only where the call has to stay.

## Example
```hip
struct alignas(16) Padded { float x; char c; };
__device__ float sum(Padded a, Padded b, Padded c) { return a.x + b.x + c.x; }
```

## Fix
Pass by `const` reference, or remove the padding. Unsafe: callers must be recompiled.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.passing import ByVal
from gpu_abi.rules.finding import Finding
from gpu_abi.rules.subjects import call_cost

NAME = "stack-spill"
SEVERITY = "info; warning if the call cannot be inlined"


def check(function: FunctionAbi) -> Iterator[Finding]:
    if not function.stack_bytes or function.signature.is_force_inlined:
        return
    for index, (parameter, passing, location, _) in enumerate(function.arguments):
        if location.registers and location.registers.stack_bytes and not isinstance(passing, ByVal):
            severity, why = call_cost(function)
            message = (
                f"{function.signature.describe_parameter(index)} is past the 31 argument VGPRs, so "
                f"the call takes {function.stack_bytes} bytes of stack{why}. "
                "Pass large arguments by reference, or remove their padding"
            )
            yield Finding(NAME, severity, message, parameter.span, (), parameter)
            return
