"""Finds the structs whose copy constructor LDC 1.42 may overlook.

It decides once whether a struct is POD, and sees no copy constructor while errors are pending.
They are when it tries, and fails, to generate a copy constructor for a struct that holds this one
after another field that is hard to copy. Whether it asks at that moment depends on the host.
"""

from abi_lsp.languages.d import declarations as d
from abi_lsp.languages.d.entities import DType, symbols_in
from abi_lsp.languages.d.resolver import Resolver
from gpu_abi.layout.d.structs import named_fields
from gpu_abi.layout.d.types import non_pod_cause


def overlooked_causes(resolver: Resolver) -> set[str]:
    """Returns the values of `non_pod_cause` that LDC may overlook."""
    for module in resolver.modules.loaded():
        for symbol in symbols_in(module.entries):
            if symbol.name and isinstance(symbol.declaration, (d.Aggregate, d.Alias)):
                if isinstance(type_ := resolver.resolve([symbol]), DType):
                    resolver.layouts.of(type_)
    found: set[str] = set()
    for struct in resolver.layouts.structs():
        causes = [
            cause for _, field in named_fields(struct) if (cause := non_pod_cause(field.type))
        ]
        found.update(causes[1:])
    return found
