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
from gpu_abi.rules.subjects import call_cost, parameters

NAME = "stack-spill"
SEVERITY = "info; warning if the call cannot be inlined"


def check(function: FunctionAbi) -> Iterator[Finding]:
    if not function.stack_bytes or function.signature.is_force_inlined:
        return
    for subject in parameters(function):
        parameter, passing, location, _ = subject.argument
        if location.registers and location.registers.stack_bytes and not isinstance(passing, ByVal):
            severity, why = call_cost(function)
            largest = _largest_struct(function)
            message = (
                f"{subject} is past the 31 argument VGPRs, so the call takes "
                f"{function.stack_bytes} bytes of stack{why}. {_advice(function, largest)}"
            )
            yield subject.finding(NAME, severity, message, cause=largest or parameter)
            return


def _largest_struct(function: FunctionAbi) -> Parameter | None:
    """Returns the largest struct that is passed directly, and of equal ones the last."""
    direct = (each.parameter for each in function.arguments if isinstance(each.passing, Direct))
    by_size = {each.type.size: each for each in direct if isinstance(each.type, Record)}
    return by_size[max(by_size)] if max(by_size, default=0) > 8 else None


def _advice(function: FunctionAbi, largest: Parameter | None) -> str:
    if not largest:
        return "Pass a pointer to a struct of them, or force the function inline"
    how = "pointer" if function.signature.language in (Language.C, Language.OPENCL) else "reference"
    name = f"`{largest.name}`" if largest.name else "the largest struct"
    return f"Pass {name} by {how}, or remove its padding"
