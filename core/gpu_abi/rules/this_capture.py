"""A closure that is made on the host and passed to a kernel captures `this` or a reference.

## Why
`[=]` copies the `this` pointer, not the object, so using a member reads host memory from the GPU.
A capture by reference is a host address too. Closures made in device code are not reported.

## Example
```hip
template <class F> __global__ void each(F body) { body(0); }
struct Solver {
  float *field, step;
  void advance() { each<<<1, 1>>>([=] __device__(int i) { field[i] += step; }); }
};
```

## Fix
"Capture `*this`" copies the object. Unsafe: the closure grows, and writes go to the copy.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.nesting import nested_records
from gpu_abi.model.types import Pointer, structure_of
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at

NAME = "this-capture"
SEVERITY = "warning"


def check(function: FunctionAbi) -> Iterator[Finding]:
    for subject in kernel_parameters(function):
        for _, closure in nested_records(structure_of(subject.parameter.type)):
            for field in closure.fields if closure.closure == "host" else ():
                if not isinstance(field.type, Pointer):
                    continue
                if field.is_this:
                    what = "`this`, a host pointer. Capture `*this`, or copies of the members"
                elif field.type.is_reference:
                    what = f"`{field.name}` by reference, a host address. Capture it by value"
                else:
                    continue
                kernel = function.signature.bare_name
                message = f"the closure passed as {subject} of `{kernel}` captures {what}"
                related = pointing_at(field.span, "captured here")
                related += pointing_at(subject.parameter.span, "the kernel's parameter")
                cause = closure if field.is_this else None
                finding = subject.finding(NAME, Severity.WARNING, message, related, cause)
                yield finding._replace(span=closure.span)
