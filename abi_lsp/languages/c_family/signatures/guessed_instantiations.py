"""Finds the instantiations that exist only because clang guessed a type or a value."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.languages.c_family.signatures.declarations import Declarations, identity
from abi_lsp.languages.graphs import reachable

_NAMES = frozenset({CursorKind.TYPE_REF, CursorKind.DECL_REF})


def guessed_instantiations(
    declarations: Declarations, text: bytes, damage: Damage, unit: Unit
) -> set[int]:
    """Returns their identities.

    After `typedef Missing T;`, a launch with a `T` instantiates for `int`.
    """
    instances = {identity(f): f for f in declarations.functions if cx.template_of(f).node}
    if not damage.exists or not instances or not damage.may_guess_types:
        return set()
    if has_guessed_word(_in_explicit_instantiations(text), declarations, damage):
        return set(instances)  # Those have no cursor to tell them apart by.

    sound: dict[int, set[int]] = {}
    called: set[int] = set()
    for function in declarations.functions:
        for call in cx.descendants(function, {CursorKind.CALL}):
            callee = identity(cx.referenced(call))
            if callee in instances:
                called.add(callee)
                if not _is_doubtful(call, damage, unit):
                    sound.setdefault(identity(function), set()).add(callee)
    trusted = {identity(function) for function in declarations.functions} - called
    return called.difference(reachable(trusted, lambda caller: sound.get(caller, ())))


def has_guessed_word(words: Iterable[str], declarations: Declarations, damage: Damage) -> bool:
    if not damage.may_guess_types:
        return False
    guessed_names = damage.guessed_names | {
        cx.spelling(alias)
        for alias in declarations.others
        if alias.kind in kinds.ALIASES and damage.cause(alias)
    }
    return any(word in guessed_names or damage.word_cause(word) for word in words)


def guessed_callees(function: cx.Cursor, damage: Damage, unit: Unit) -> set[int]:
    """Returns the identities of what the function names only with a guessed type or value."""
    spare: Counter[int] = Counter()  # Sound mentions. A call holds one of its callee.
    for use in cx.descendants(function, {CursorKind.CALL, CursorKind.DECL_REF}):
        if (callee := cx.referenced(use)).kind not in kinds.FUNCTIONS:
            continue
        if use.kind == CursorKind.DECL_REF:
            is_sound = not (damage.inherited_cause(use) or damage.text_cause(unit.extent(use)))
            spare[identity(callee)] += is_sound
        elif _is_doubtful(use, damage, unit):
            spare[identity(callee)] -= 1
        elif callee.kind != CursorKind.FUNCTION:
            spare[identity(callee)] += 1
    return {callee for callee, count in spare.items() if count <= 0}


def _is_doubtful(call: cx.Cursor, damage: Damage, unit: Unit) -> bool:
    return _has_guessed_operand(call, damage) or _has_doubtful_macro(call, damage, unit)


def _in_explicit_instantiations(text: bytes) -> Iterator[str]:
    """Yields the tokens of each statement like `template void k(T);`."""
    tokens = lexer.spellings(lexer.code_only(text))
    for at, pair in enumerate(pairwise(tokens)):
        if pair[0] == b"template" and lexer.is_word(pair[1]):
            following = (tokens[index] for index in range(at, len(tokens)))
            statement = list(takewhile(lambda token: token not in (b";", b"{"), following))
            if tokens[at + len(statement) : at + len(statement) + 1] == [b";"]:
                yield from (token.decode(errors="replace") for token in statement)


def _has_doubtful_macro(call: cx.Cursor, damage: Damage, unit: Unit) -> bool:
    return any(damage.text_cause(unit.extent(each)) for each in _without_configuration(call))


def _without_configuration(call: cx.Cursor) -> list[cx.Cursor]:
    """Returns the callee and the arguments. What is between `<<<` and `>>>` decides no type."""
    count = cx.declared_parameter_count(call)
    return [*cx.children(call)[:1], *(cx.parameter(call, index) for index in range(count))]


def _has_guessed_operand(call: cx.Cursor, damage: Damage) -> bool:
    for reference in (
        each
        for part in _without_configuration(call)
        for each in (part, *cx.descendants(part, _NAMES))
        if each.kind in _NAMES
    ):
        target = cx.referenced(reference)
        if target.kind in kinds.FUNCTIONS:
            continue
        # Unlike in a layout, here the pointee of a pointer matters too.
        is_variable = target.kind in (CursorKind.VARIABLE, CursorKind.PARAMETER)
        if damage.referenced_cause(reference) or (is_variable and damage.inherited_cause(target)):
            return True
    return False
