"""A return value is too large for registers and goes through memory.

## Why
On AMD targets a value estimated at more than 16 registers is written through a hidden pointer,
which also takes the first argument register. Targets that return every struct this way are not
reported, nor are force-inlined functions.

## Example
```hip
struct Tile { float cells[20]; };
__device__ Tile load() { return {}; }
```

## Fix
Return less, or make sure that the function is inlined.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.model.passing import SRet
from gpu_abi.model.types import Copying, Record
from gpu_abi.rules.finding import Finding, Severity

NAME = "indirect-return"
SEVERITY = "hint"


def check(function: FunctionAbi) -> Iterator[Finding]:
    signature, result = function.signature, function.result
    if not result or function.estimated_registers is None or signature.is_force_inlined:
        return
    type_ = result.parameter.type
    if not isinstance(type_, Record) or type_.copying is not Copying.TRIVIAL:
        return
    is_indirect = isinstance(result.passing, SRet) or function.hidden_result
    if is_indirect and not type_.has_flexible_array:
        message = (
            f"the return value of `{signature.name}` ({type_.size} bytes) is too large "
            "for registers and goes through a hidden `sret` pointer"
        )
        yield Finding(NAME, Severity.HINT, message, signature.span, subject=signature.name)
