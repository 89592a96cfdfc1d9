"""Pairs each kernel with its own self in the host pass."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from gpu_abi.model.signatures import Signature

_STUB = re.compile(r"(\d+)__device_stub__")


def host_twins(
    device: Sequence[Signature], host: Sequence[Signature]
) -> Iterator[tuple[Signature, Signature]]:
    """Yields each kernel with its own self in the host pass, where that is certain.

    Several share a place and a name if one macro overloads them, or if they are instantiated for
    a lambda in a template. Symbols tell those apart, but may differ between the passes.
    """
    groups: defaultdict[object, tuple[list[Signature], list[Signature]]]
    groups = defaultdict(lambda: ([], []))
    for side, kernels in enumerate((device, host)):
        for kernel in kernels:
            groups[kernel.span, kernel.qualified_name][side].append(kernel)
    for ours, theirs in groups.values():
        is_alone = len(ours) == len(theirs) == 1
        for kernel, twin in product(ours, theirs):
            if is_alone or (kernel.symbol_stem and kernel.symbol_stem == _device_symbol(twin)):
                yield kernel, twin


def _device_symbol(host: Signature) -> str:
    """Returns the kernel's own symbol, given that of its launch stub."""
    return _STUB.sub(lambda found: str(int(found[1]) - len("__device_stub__")), host.symbol_stem)
