"""An argument of a device function exceeds the 16-register budget and goes through memory.

## Why
On AMD targets clang keeps a running estimate of the registers that the arguments need. An
aggregate of more than 8 bytes that no longer fits in 16 is copied to private memory and passed
by address. Inlining usually removes the copy, so this is a warning only where the call has to
stay: the function is `noinline` or recursive, its address is taken, or it is visible to other
files as relocatable device code. Force-inlined functions and kernels are not reported.

## Example
```hip
struct Matrix { float cells[16]; };
__device__ float pick(int index, Matrix matrix) { return matrix.cells[index]; }
```

## Fix
"Reorder parameters" puts the aggregates before the scalars, which never go through memory for lack
of budget. "Pass by `const &`" avoids the copy. Both are unsafe, as callers change.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.lowering.clang.amdgpu import REGISTER_BUDGET
from gpu_abi.model.signatures import Language
from gpu_abi.rules.finding import Finding
from gpu_abi.rules.subjects import call_cost, parameters

NAME = "register-budget"
SEVERITY = "info; warning if the call cannot be inlined"


def check(function: FunctionAbi) -> Iterator[Finding]:
    signature = function.signature
    if signature.is_force_inlined:
        return
    for subject in parameters(function):
        budget = subject.argument.budget
        if not budget or not budget.is_exceeded:
            continue
        severity, why = call_cost(function)
        left = "" if budget.used_after is None else f", {REGISTER_BUDGET - budget.used_after} left"
        message = (
            f"{subject} exceeds the {REGISTER_BUDGET}-register budget "
            f"(needs {budget.needed}{left}) and is copied to private memory{why}"
        )
        has_references = signature.language not in (Language.C, Language.OPENCL)
        advice = f"pass it by {'`const &`' if has_references else 'pointer'}"
        if budget.needed <= REGISTER_BUDGET and subject.position:
            advice = f"move it to the front, or {advice}"
        message += f". {advice[0].upper()}{advice[1:]}"
        yield subject.finding(NAME, severity, message, cause=subject.parameter)
