"""A kernel is given the address of the host's stack or ordinary heap.

## Why
On most systems the device cannot read that memory, and the kernel stops with an illegal address.
It works only where the GPU shares the host's page tables, as with HMM, on Grace Hopper or on an
APU with XNACK; switch the rule off for a project that requires one.

## Example
```cuda
__global__ void clear(float *x) { x[threadIdx.x] = 0; }
void start() {
  float values[32];
  clear<<<1, 32>>>(values);
}
```

## Fix
Allocate device, managed or mapped memory, or pass the data by value.
"""

from collections.abc import Iterator

from gpu_abi.hosts.overlay import Number, leaves
from gpu_abi.hosts.pairing import Pairing
from gpu_abi.model.stages import Stage
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.launch_findings import at_parameter
from gpu_abi.rules.subjects import pointing_at

NAME = "host-pointer"
SEVERITY = "warning"
STAGE = Stage.BODIES


def check_launch(pairing: Pairing) -> Iterator[Finding]:
    for argument in pairing.call.arguments if pairing.takes else ():
        position, values = argument.position, argument.values
        wanted = [each.values[position] for each in pairing.takes if position < len(each.values)]
        holds_pointer = len(wanted) == len(pairing.takes) and all(
            each.type and any(leaf.number is Number.POINTER for leaf in leaves(each.type))
            for each in wanted
        )
        are_all = all(sent.host_memory for sent in values)
        sent = next((s for s in values if s.host_memory and (s.is_certain or are_all)), None)
        if sent and holds_pointer:
            message = (
                f"{wanted[0].title} is given the address of {sent.host_memory}, which is the "
                "host's memory. Use device or managed memory"
            )
            related = at_parameter(wanted[0]) + pointing_at(sent.origin, "the host's memory")
            yield Finding(NAME, Severity.WARNING, message, argument.span, related)
