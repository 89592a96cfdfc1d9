"""How functions use each other: what calls what, and whose address is taken."""

from collections import Counter, defaultdict

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.signatures.declarations import Declarations, identity
from abi_lsp.languages.graphs import reachable

_USES = frozenset({CursorKind.CALL, CursorKind.DECL_REF, CursorKind.MEMBER_REF})


class Usage:
    def __init__(self, declarations: Declarations) -> None:
        self._callees: defaultdict[int, set[int]] = defaultdict(set)
        # How often each function is named other than to be called.
        self._spare_mentions: Counter[int] = Counter()
        variables = [c for c in declarations.others if c.kind == CursorKind.VARIABLE]
        for user in (*declarations.functions, *variables):
            callees = self._callees[identity(user)]
            for use in cx.descendants(user, _USES):
                target = cx.referenced(use)
                if target.kind in kinds.FUNCTIONS:
                    used = identity(target)
                    self._spare_mentions[used] += -1 if use.kind == CursorKind.CALL else 1
                    callees.add(used)

    def is_address_taken(self, function: cx.Cursor) -> bool:
        return self._spare_mentions[identity(function)] > 0

    def is_recursive(self, function: cx.Cursor) -> bool:
        start = identity(function)
        return start in reachable(self._callees[start], self._callees.__getitem__)
