"""A by-value argument is aligned more than some compilers can pass.

## Why
MSVC rejects a by-value parameter aligned to more than 64 bytes, so such a kernel cannot be built
on Windows. rustc crashes on one aligned to more than 16 when it compiles for NVPTX. It is an
error where it cannot compile, and otherwise a hint.

## Example
```cuda
struct alignas(128) Descriptor { unsigned long long words[16]; };
__global__ void copy_tile(Descriptor map) {}
```

## Fix
Lower the alignment, or pass a pointer.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.nesting import nested_records
from gpu_abi.model.passing import Unknown
from gpu_abi.model.types import Unresolved
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import parameters, pointing_at

NAME = "over-aligned-param"
SEVERITY = "hint; error where it cannot compile"


def check(function: FunctionAbi) -> Iterator[Finding]:
    signature, toolchain = function.signature, function.toolchain
    for subject in parameters(function):
        parameter, passing = subject.parameter, subject.argument.passing
        if isinstance(parameter.type, Unresolved):
            continue
        align = parameter.type.align
        if isinstance(passing, Unknown) and passing.max_align:
            severity = Severity.ERROR
            problem = f"rustc crashes on more than {passing.max_align} for NVPTX"
        elif align > 64 and signature.is_kernel and signature.language.is_single_source:
            severity = Severity.ERROR if toolchain.lists_windows else Severity.HINT
            problem = "MSVC cannot pass more than 64 by value"
        else:
            continue
        aligned = [record for _, record in nested_records(parameter.type) if record.align == align]
        related = pointing_at(aligned[-1].span, "the alignment comes from here") if aligned else ()
        message = f"{subject} is aligned to {align} bytes, and {problem}"
        message += ". Lower the alignment, or pass a pointer"
        yield subject.finding(NAME, severity, message, related)
