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
from gpu_abi.model.passing import ByVal, Direct
from gpu_abi.model.signatures import Language, Parameter
from gpu_abi.model.types import Record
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
            largest = _largest_struct(function)
            message = (
                f"{function.signature.describe_parameter(index)} is past the 31 argument VGPRs, so "
                f"the call takes {function.stack_bytes} bytes of stack{why}. "
                f"{_advice(function, largest)}"
            )
            yield Finding(NAME, severity, message, parameter.span, (), largest or parameter)
            return


def _largest_struct(function: FunctionAbi) -> Parameter | None:
    """Of those in registers or on the stack; of equals, the last."""
    structs = [
        (parameter.type.size, position, parameter)
        for position, (parameter, passing, _, _) in enumerate(function.arguments)
        if isinstance(parameter.type, Record) and isinstance(passing, Direct)
    ]
    size, _, largest = max(structs, default=(0, 0, None))
    return largest if size > 8 else None


def _advice(function: FunctionAbi, largest: Parameter | None) -> str:
    if not largest:
        return "Pass a pointer to a struct of them, or force the function inline"
    how = "pointer" if function.signature.language in (Language.C, Language.OPENCL) else "reference"
    name = f"`{largest.name}`" if largest.name else "the largest struct"
    return f"Pass {name} by {how}, or remove its padding"
