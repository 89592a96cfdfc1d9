"""The type of a by-value parameter or return value could not be resolved.

## Why
Its size is then unknown, and so is the place of every argument after it. Usually a header was
not found, or a macro is only defined by the build. Pointers to such a type are not reported.
One cause is reported at most five times in a file.

## Example
```hip
#include "mesh.h"
__global__ void shade(float *out, Mesh mesh) {}
```

## Fix
Give the missing `-I` or `-D` flag in `compile_commands.json`, `compile_flags.txt` or
`abi-lsp.toml`. `abi-lsp doctor FILE` shows the flags in use.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.model.types import Unresolved
from gpu_abi.rules.finding import Finding, Severity

NAME = "unresolved-type"
SEVERITY = "info"


def check(function: FunctionAbi) -> Iterator[Finding]:
    signature = function.signature
    values = [(signature.describe_parameter(i), p) for i, p in enumerate(signature.parameters)]
    if signature.result:
        values.append(("the return value", signature.result))
    for name, parameter in values:
        type_ = parameter.type
        if isinstance(type_, Unresolved) and type_.is_reported and not type_.is_dependent:
            message = f"the type of {name} is unknown: {type_.cause}"
            advice = f". {type_.remedy}" if type_.remedy else ""
            span, subject = parameter.span, parameter.name or type_.cause
            yield Finding(NAME, Severity.INFO, message + advice, span, (), type_.cause, subject)
