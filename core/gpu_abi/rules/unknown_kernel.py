"""A name is looked up in a module that has no such kernel on any target.

## Why
The look-up fails only when it runs, which for a rare type or option may be long after a release.
In CUDA and HIP, a kernel without `extern "C"` is there only under its mangled name. The rule is
quiet unless the module is known and was read whole, and no switched-off code may define the name.

## Example
```python
import cupy as cp

module = cp.RawModule(code='extern "C" __global__ void scale_f32(float *x) {}')
scale = module.get_function("scale_f23")
```

## Fix
Correct the name, which a quick fix does where one is near, or define the kernel.
"""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import pointing_at

NAME = "unknown-kernel"
SEVERITY = "error"
STAGE = Stage.BODIES

_TYPE_WORD = re.compile(r"(?:bf|[fiu])?\d+")


class NearMiss(NamedTuple):
    written: str
    meant: str


def absent(name: str, span: Span, module: str, kernels: Sequence[Signature]) -> Finding:
    """`module` says where the look-up searches, and `kernels` are those that it may mean."""
    named = {kernel.bare_name: kernel for kernel in kernels}
    message = f"{module} has no kernel named `{name}`"
    # Beside `add_f32` and `add_f64`, a missing `add_f16` is no misspelling.
    alike = [each for each in named if _TYPE_WORD.findall(each) == _TYPE_WORD.findall(name)]
    near = get_close_matches(name, alike, n=2, cutoff=0.8)
    if len(near) != 1:
        return Finding(NAME, Severity.ERROR, message, span, subject=name)
    message += f"; did you mean `{near[0]}`?"
    related = pointing_at(named[near[0]].span, "the nearest name")
    return Finding(NAME, Severity.ERROR, message, span, related, NearMiss(name, near[0]), name)


def mangled(name: str, span: Span, kernel: Signature) -> Finding:
    message = f'`{name}` is in its module only as `{kernel.symbol}`. Declare it `extern "C"`'
    related = pointing_at(kernel.span, "the kernel")
    return Finding(NAME, Severity.ERROR, message, span, related, subject=name)
