"""A copy to or from a device variable is too large, or is given something that is no symbol.

## Why
`cudaMemcpyToSymbol` and its kin take the variable itself, by reference. Given `&variable`, they
look for a symbol at the address of that temporary pointer, and given its name in a string they have
failed since CUDA 5. A copy that passes the variable's end fails too. Each only returns an error,
and the kernel goes on with the old contents.

## Example
```cuda
__constant__ float weights[16];
void upload(const float *values) { cudaMemcpyToSymbol(weights, values, 32 * sizeof(float)); }
```

## Fix
Name the variable with no `&`, cast or quotes, and copy no more than `sizeof` it.
"""

from collections.abc import Iterator

from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import pointing_at

NAME = "symbol-copy"
SEVERITY = "error"
STAGE = Stage.BODIES


def given_a_name(function: str, span: Span) -> Finding:
    message = f"`{function}` takes the variable, and fails for its name. Remove the quotes"
    return Finding(NAME, Severity.ERROR, message, span)


def given_an_address(function: str, variable: str, span: Span, declared: Span) -> Finding:
    message = (
        f"`{function}` is given a pointer to `{variable}`, which is no symbol, so it fails with "
        f'"invalid device symbol". Pass `{variable}` itself'
    )
    return Finding(NAME, Severity.ERROR, message, span, pointing_at(declared, "the variable"))


def given_a_host_variable(function: str, variable: str, span: Span, declared: Span) -> Finding:
    message = (
        f"`{variable}` is neither `__device__` nor `__constant__`, so `{function}` fails with "
        '"invalid device symbol". For memory that is allocated, use `cudaMemcpy`'
    )
    return Finding(NAME, Severity.ERROR, message, span, pointing_at(declared, "the variable"))


def overrun(variable: str, size: int, end: int, span: Span, declared: Span) -> Iterator[Finding]:
    if end > size:
        message = f"`{variable}` has {size:,} bytes, but this copy ends at byte {end:,}"
        yield Finding(NAME, Severity.ERROR, message, span, pointing_at(declared, "the variable"))
