"""A buffer's elements are not what the kernel's pointer reads.

## Why
A launch hands over only the address. An array of doubles, read through a `float *`, gives other
numbers and no error. Deliberate views are left alone: bytes on either side, floats read as
unsigned bits, and numbers loaded several at a time.

## Example
```python
import cupy as cp

halve = cp.RawKernel('extern "C" __global__ void halve(float *x) { x[threadIdx.x] /= 2; }', "halve")
halve((1,), (32,), (cp.ones(32),))
```

## Fix
Make the buffer with the kernel's element type, or change the kernel's.
"""

from collections.abc import Iterator

from gpu_abi.hosts.overlay import Leaf, Number, leaves, means_the_same, only_number
from gpu_abi.hosts.pairing import Pairing, Wanted
from gpu_abi.model.launches import Carrier, Sent
from gpu_abi.model.stages import Stage
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.launch_findings import are_own_elements, at_argument

NAME = "launch-element-type"
SEVERITY = "warning"
STAGE = Stage.BODIES


def check_launch(pairing: Pairing) -> Iterator[Finding]:
    for argument, sent, wanted, difference in pairing.harms(_difference):
        message = f"{wanted.title} is `{wanted.parameter.spelling}`, but {difference}"
        yield at_argument(NAME, Severity.WARNING, message, pairing, (argument, sent, wanted))


def _difference(sent: Sent, wanted: Wanted) -> str | None:
    host, kernel = sent.type, wanted.element
    if sent.carrier not in (Carrier.MEMORY, Carrier.UNKNOWN) or not host or not kernel:
        return None
    ours, theirs = only_number(host), only_number(kernel)
    if not ours or not theirs or are_own_elements(host, kernel):
        return None
    counts = len(leaves(host)), len(leaves(kernel))
    if not _may_be_meant(ours, theirs, is_vector=counts[1] > 1):
        return f"each number in this buffer is {ours.title}, not {theirs.title}"
    if counts[0] == counts[1] and ours.size == theirs.size and host.size != kernel.size:
        return f"this buffer's elements are {host.size} bytes apart, not {kernel.size}"
    return None


def _may_be_meant(host: Leaf, kernel: Leaf, *, is_vector: bool) -> bool:
    if host.is_byte or kernel.is_byte:
        return True
    if host.size == kernel.size and means_the_same(host, kernel):
        return True
    if kernel.number is Number.FLOAT:  # A `float4` is the widest load of anything.
        is_bits = host.number is Number.INTEGER and not host.is_signed
        return is_vector and (host.size == 2 or is_bits) and host.size != kernel.size
    is_bits = kernel.number is Number.INTEGER and not kernel.is_signed
    is_packed = host.number is Number.FLOAT and (host.size == kernel.size or host.size == 2)
    return is_vector or (is_bits and is_packed)
