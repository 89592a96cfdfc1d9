"""`@kernel` without parentheses does not make a kernel.

## Why
Since LDC 1.42 `kernel` is a function that takes the work-group size, and only the result of
calling it marks a kernel. With a bare `@kernel` the function compiles, without a message, as a
device function, and the host cannot launch it. Older releases need the bare form; the rule is
quiet when the compiler is `ldc-1.30`.

## Example
```d
@compute(CompileFor.deviceOnly) module scale;
import ldc.dcompute;
@kernel void scale(GlobalPointer!float data, float factor) {}
```

## Fix
Write `@kernel()`.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.d.types import FunctionFacts
from gpu_abi.rules.finding import Finding, Severity

NAME = "bare-kernel"
SEVERITY = "error"


def check(function: FunctionAbi) -> Iterator[Finding]:
    facts = function.signature.details
    if isinstance(facts, FunctionFacts) and facts.bare_kernel:
        # One `@kernel:` label may cover many functions, so the message names none of them.
        message = (
            f"{function.toolchain.compiler.title} compiles a function with a bare `@kernel` as a "
            "device function, which cannot be launched. Write `@kernel()`"
        )
        yield Finding(NAME, Severity.ERROR, message, facts.bare_kernel)
