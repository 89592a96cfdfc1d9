"""Runs statements along all their paths at once, and joins the paths where they meet."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.hosts.expressions import Expressions
from abi_lsp.languages.c_family.hosts.memory import State, is_handle, is_worth_following, leaves
from abi_lsp.languages.c_family.hosts.nodes import Entity, Node
from abi_lsp.languages.c_family.hosts.values import (
    LENGTH,
    UNKNOWN,
    UNSET,
    Address,
    Kernel,
    Reference,
    Status,
    Unknown,
    Value,
    join,
)
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import (
    BinaryOperator,
    CursorKind,
    TypeKind,
    UnaryOperator,
)
from abi_lsp.resources import limits
from gpu_abi.model.source import Span

_LOOPS = (CursorKind.FOR, CursorKind.WHILE, CursorKind.DO, CursorKind.RANGE_FOR)
_ENTRANCES = (CursorKind.COMPOUND_STATEMENT, CursorKind.CASE, CursorKind.DEFAULT, CursorKind.LABEL)
_HOLDERS = (*_LOOPS, *_ENTRANCES, CursorKind.IF, CursorKind.SWITCH, CursorKind.TRY)
_NAMES = (CursorKind.DECL_REF, CursorKind.MEMBER_REF)
_ANSWERING = (CursorKind.RETURN, CursorKind.BINARY, CursorKind.BREAK, CursorKind.CONTINUE)
_DECLARING = (CursorKind.VARIABLE, CursorKind.DECLARATION_STATEMENT)


@dataclass
class Exits:
    """The states in which paths have left, for one call of a function."""

    returns_reference: bool = False
    result: Value = UNSET
    returned: State | None = None
    broken: list[State | None] = field(default_factory=list)  # For each open loop and switch.
    continued: list[State | None] = field(default_factory=list)
    switches: list[tuple[State | None, Value, bool]] = field(default_factory=list)
    labels: dict[str, State | None] = field(default_factory=dict)


class Statements(Expressions):
    def __init__(self) -> None:
        super().__init__()
        self.exits = Exits()
        self.escaped: set[Kernel] = set()  # Code that is not followed may set their arguments.
        self.doubted_words: set[str] = set()  # Those in code that clang has dropped.
        self.dead_code: list[Span] = []  # Behind conditions that are constant.
        self.guarded: set[int] = set()  # Sizes that this run has held against a limit.
        self._loop_facts: dict[Node, tuple[bool, bool, list[Node]]] = {}

    def execute(self, node: Node) -> None:
        kind, children, exits = node.kind, node.children, self.exits
        if not self.is_live and kind not in _ENTRANCES:
            return
        self.spend(1)
        if kind in kinds.EXPRESSIONS:
            self.value(node)
        elif kind == CursorKind.COMPOUND_STATEMENT:
            count = len(self.locals)
            self._block(node)
            self.end_locals(count)
        elif kind == CursorKind.VARIABLE:
            self._declare(node.source.entity(node.cursor))
        elif kind == CursorKind.IF:
            self._if(node)
        elif kind in _LOOPS:
            self._loop(node)
        elif kind == CursorKind.SWITCH:
            self._switch(node)
        elif kind in (CursorKind.CASE, CursorKind.DEFAULT, CursorKind.LABEL):
            self._arrive(node)
            self.execute(children[-1])
        elif kind == CursorKind.TRY:
            self._try(node)
        elif kind == CursorKind.RETURN:
            for each in node.operands:
                is_reference = exits.returns_reference
                value = Reference(self.addresses(each)) if is_reference else self.value(each)
                self.questioned.update(e.kernel for e in leaves(value) if isinstance(e, Status))
                exits.result = join(exits.result, value) if self.is_live else exits.result
            exits.returned = self._leave(exits.returned) if self.frame.caller else None
            self.is_live = False
        elif kind in (CursorKind.BREAK, CursorKind.CONTINUE):
            if targets := exits.broken if kind == CursorKind.BREAK else exits.continued:
                targets[-1] = self._leave(targets[-1])
        elif kind == CursorKind.GOTO and children:
            name = cx.spelling(children[0].cursor)
            exits.labels[name] = self._leave(exits.labels.get(name))
        elif kind in (CursorKind.UNEXPOSED_DECL, CursorKind.ASSEMBLY):  # Such as `auto &[a, b]`.
            for each in node.operands:
                self.value(each)
                self.doubt_operand(each)
        elif kind in kinds.STATEMENTS:
            for child in children:
                self.execute(child)

    def escape(self, value: Value) -> None:
        self.escaped.update(each for each in leaves(value) if isinstance(each, Kernel))

    def repeat(self, turn: Callable[[], None], *, matters: bool = True) -> None:
        """Runs what may happen any number of times."""
        was_quiet = self.is_quiet
        for is_last in (False, True) if matters and not was_quiet else (True,):
            start = self.fork()
            self.is_quiet = was_quiet or not is_last
            turn()
            self.merge(start, is_loop=True)
        self.is_quiet = was_quiet

    def _leave(self, others: State | None) -> State | None:
        """Ends this path, and returns its state joined with those that have gone the same way."""
        self.merge(others)
        state = self.state if self.is_live else None
        self.resume(None)
        return state

    def _declare(self, variable: Entity) -> None:
        if variable.is_shared:
            return
        value: Value = UNSET
        if node := variable.initializer:
            value = self.initial_value(node, variable.type)
            if node.type.kind in (TypeKind.INVALID, TypeKind.VOID):  # As in `T object(n)`.
                for each in node.operands:
                    self.doubt_operand(each)
        if cx.is_invalid(variable.cursor):
            value = Unknown()
        self.locals.append(variable)
        self.store((variable,), value)

    def _block(self, node: Node) -> None:
        source, path = node.source, node.span.path
        faults = []
        if source.damage.exists:
            faults = [error.offset for error in source.damage.errors_in(*node.span)]
            faults = sorted(faults + [gap.start for gap in source.doubtful_gaps(path)])
        end = node.span.start

        def has_fault(start: int, end: int) -> bool:
            return bisect_left(faults, start) < bisect_left(faults, end)

        for child in node.children:
            if faults and child.span.path == path:
                if has_fault(end, child.span.start):
                    self._doubt(node, Span(path, end, child.span.start), [])
                end = max(end, child.span.end)
                if has_fault(child.span.start, child.span.end):
                    self._doubt(node, child.span, [child])
            self.execute(child)
        if faults and has_fault(end, node.span.end):
            self._doubt(node, Span(path, end, node.span.end), [])

    def _doubt(self, block: Node, span: Span, kept: list[Node]) -> None:
        """Forgets the variables that are named in text that clang has dropped."""
        text = block.source.unit.text(span.path)
        seen, inner = set[int](), list[Span]()
        for node in kept:
            if node.kind == CursorKind.COMPOUND_STATEMENT:
                inner.append(node.span)  # It sees to itself.
            else:
                kept += node.children
                if node.kind in (*_NAMES, CursorKind.VARIABLE):
                    seen.add(block.source.unit.position(node.cursor)[1])
        tokens = [
            token
            for token in lexer.tokens(text, span.start, span.end)
            if not any(each.start < token.start < each.end for each in inner)
        ]
        dropped = {t.text for t in tokens if t.start not in seen and lexer.is_word(t.text)}
        macros = block.source.parsed.macros
        hidden = [] if kept else macros.expanded(dropped)
        words = {word.decode(errors="replace") for word in (*dropped, *hidden)}
        may_write = any(token.text in (b"=", b"&") for token in tokens)
        self.doubted_words |= words
        self.spend(len(tokens) + len(self.state))
        for root, value in list(self.state.items()):
            variable = self.globals.get(root) if isinstance(root, str) else root
            if isinstance(variable, Entity) and variable.name in words:
                self.escape(value)
                if may_write or not is_handle(variable.type):
                    self.forget((root,))
        for before, token in pairwise(tokens):
            if before.text in dropped and token.text in (b"=", b"["):
                self.summary.doubted_names.add(before.text.decode(errors="replace"))

    def _if(self, node: Node) -> None:
        parts = list(node.children)
        while parts[0].kind in _DECLARING or len(parts) > 3 or _starts_with_statement(parts):
            self.execute(parts.pop(0))
        condition, *arms = parts
        self.tested, self.compared = [], []
        truth = self.truth(condition) if condition.kind in kinds.EXPRESSIONS else None
        tested = self.tested
        if truth is not None:
            for arm in arms[:1] if truth else arms[1:]:
                self.execute(arm)
            self.dead_code += (arm.span for arm in (arms[1:] if truth else arms[:1]))
            return
        self.guarded.update(self.compared)
        start = self.fork()
        self.frame.open_branches += 1
        for arm in arms[:1]:
            self.execute(arm)
        after = self.state if self.is_live else None
        self.resume(start)
        for arm in arms[1:]:
            self.execute(arm)
        # If one arm launches and leaves, what follows is the other.
        has_left = after is None or not self.is_live
        if not (has_left and self.frame.caller and any(self._facts(arm)[0] for arm in arms)):
            self.frame.open_branches -= 1
        for arm in arms if tested else ():
            # A loop may go through names until one is missing, or skip those that are.
            first = (
                arm.children[0]
                if arm.kind == CursorKind.COMPOUND_STATEMENT and arm.children
                else arm
            )
            ends_turn = first.kind in (CursorKind.BREAK, CursorKind.CONTINUE)
            if ends_turn or any(self._facts(arm)[:2]):
                self.probed.update(tested)
            elif any(each.kind in _ANSWERING for each in arm.descendants()):
                self.questioned.update(tested)
        self.merge(after)

    def _switch(self, node: Node) -> None:
        *heads, body = node.children
        for head in heads[:-1]:
            self.execute(head)
        value, exits = self.value(heads[-1]) if heads else UNKNOWN, self.exits
        self.questioned.update(each.kernel for each in leaves(value) if isinstance(each, Status))
        labels, pending = [], list(body.children)
        for each in pending:
            if each.kind in _ENTRANCES:
                labels += [each] * (each.kind in (CursorKind.CASE, CursorKind.DEFAULT))
                pending += each.children
        cases = [each.children[0].constant for each in labels if each.kind == CursorKind.CASE]
        if None in cases or any(len(each.children) > 2 for each in labels):
            value = UNKNOWN
        is_matched = isinstance(value, int) and value in cases
        start = self.fork()
        exits.switches.append((start, value, is_matched))
        exits.broken.append(None)
        self.resume(None)
        self.frame.open_branches += not isinstance(value, int)
        self.execute(body)
        self.frame.open_branches -= not isinstance(value, int)
        exits.switches.pop()
        self.dead_code += [body.span] * isinstance(value, int)
        self.merge(exits.broken.pop())
        if not is_matched and len(cases) == len(labels):
            self.merge(start)

    def _arrive(self, label: Node) -> None:
        exits = self.exits
        if label.kind == CursorKind.LABEL:
            name = cx.spelling(label.cursor)
            self.merge(exits.labels.pop(name, None))
            function = self.frame.function
            if function and function.body and function.last_jumps.get(name, 0) > label.span.start:
                self.forget_counters(function.body)
        elif exits.switches:
            start, value, is_matched = exits.switches[-1]
            is_case = label.kind == CursorKind.CASE
            is_taken = label.children[0].constant == value if is_case else not is_matched
            if is_taken or not isinstance(value, int):
                self.merge(start)

    def _try(self, node: Node) -> None:
        start, (body, *handlers) = self.fork(), node.children
        self.execute(body)
        ends = [self.fork()]
        self.merge(start)
        thrown = self.fork()
        for handler in handlers:
            self.resume(thrown and dict(thrown))
            self.execute(handler)
            ends.append(self.fork())
        self.resume(None)
        for end in ends:
            self.merge(end)

    def _loop(self, node: Node) -> None:
        start, condition, step, body = _loop_parts(node)
        for each in start:
            self.execute(each)
        exits = self.exits
        exits.broken.append(None)
        matters, is_worth_unrolling, _ = self._facts(node)
        items: list[Address] | None = None
        if node.kind == CursorKind.RANGE_FOR and condition:
            items, rest = self._items(condition)
            condition = None

        def turn(item: Address | None = None) -> None:
            if item:
                variable = node.source.entity(node.children[0].cursor)
                is_reference = variable.type.is_reference
                value = Reference((item,)) if is_reference else self.load(item.place, variable.type)
                self.store((variable,), value)
            exits.continued.append(None)
            self.execute(body)
            self.merge(exits.continued.pop())
            for each in step:
                self.execute(each)

        def open_turn() -> None:
            if condition:
                count = len(self.tested)
                self.truth(condition)
                self.probed.update(self.tested[count:])
                exits.broken[-1] = self._copy_into(exits.broken[-1])
            turn(rest if node.kind == CursorKind.RANGE_FOR else None)

        is_done = False
        if node.kind == CursorKind.DO:
            is_once = bool(condition) and condition.constant == 0  # type: ignore[union-attr]
            is_done = is_once
            if is_once or is_worth_unrolling:
                turn()
        if items is not None and is_worth_unrolling:
            for item in items:
                turn(item)
            is_done = True
        elif is_worth_unrolling and not is_done and node.kind != CursorKind.RANGE_FOR:
            is_done = self._unrolled(condition, turn, exits)
        if not is_done and self.is_live:
            self.forget_counters(node)
            self.repeat(open_turn, matters=matters)
        self.merge(exits.broken.pop())

    def _copy_into(self, others: State | None) -> State | None:
        state = self.fork()
        joined_state = self._leave(others)
        self.resume(state)
        return joined_state

    def _unrolled(self, condition: Node | None, turn: Callable[[], None], exits: Exits) -> bool:
        """Returns whether the loop has ended. It gives up at the first test that is not decided."""
        budget = self.steps + limits.HOST_LOOP_STEPS
        for _ in range(limits.HOST_CANDIDATES):
            before = self.fork()
            truth = self.truth(condition) if condition else True
            if truth is False or not self.is_live:
                return True
            if truth is None or exits.broken[-1] is not None or self.steps > budget:
                self.resume(before)
                return False
            turn()
        return False

    def _items(self, container: Node) -> tuple[list[Address] | None, Address]:
        """Returns each element if they are known, and the address of any one of them."""
        whole, *others = self.addresses(container)
        type_ = container.type
        stored = self.peek((*whole.place, LENGTH))
        length = cx.element_count(type_.canonical) if type_.is_array else stored
        if container.bare.kind == CursorKind.INITIALIZER_LIST:
            length = len(container.bare.operands)
        element = type_.inner if type_.is_array else type_.argument(0)
        rest = Address((UNKNOWN,) if others else (*whole.place, None), element, whole.site)
        if others or not isinstance(length, int) or not 0 <= length <= limits.HOST_CANDIDATES:
            return None, rest
        return [rest._replace(place=(*whole.place, index)) for index in range(length)], rest

    def forget_counters(self, node: Node) -> None:
        for name in self._facts(node)[2]:
            for address in self.addresses(name):
                if isinstance(self.peek(address.place), int):
                    self.store(address.place, UNKNOWN if name.type.is_integer else 0)

    def _facts(self, node: Node) -> tuple[bool, bool, list[Node]]:
        """Returns whether it leads to an API, whether it is worth unrolling, and its counters."""
        if node not in self._loop_facts:
            matters, is_indexed, counters = False, False, []
            for each in (below := node.descendants()):
                is_step = each.kind == CursorKind.UNARY and each.operator <= UnaryOperator.ADDRESS
                is_assignment = each.kind == CursorKind.COMPOUND_ASSIGNMENT or (
                    each.kind == CursorKind.BINARY and each.operator == BinaryOperator.ASSIGN
                )
                if each.kind == CursorKind.CALL:
                    matters = matters or self.matters(each)
                    is_indexed = is_indexed or self.fills(each)
                elif (is_step or is_assignment) and each.operands:
                    left = each.operands[0]
                    is_indexed = is_indexed or (is_assignment and is_worth_following(left.type))
                    is_plain = all(
                        e.kind in (*_NAMES, CursorKind.IMPLICIT) for e in left.descendants()
                    )
                    counters += [left] * (is_plain and left.type.is_integer)
            self.spend(len(below) >> 2)
            self._loop_facts[node] = matters, is_indexed, counters
        return self._loop_facts[node]

    def fills(self, node: Node) -> bool:
        """Returns whether the call may do something else in each turn of a loop that is of use."""
        raise NotImplementedError


def _starts_with_statement(parts: list[Node]) -> bool:
    """Returns whether three children of an `if` are those of `if (start; condition) arm`."""
    if len(parts) != 3 or parts[1].kind not in kinds.EXPRESSIONS:
        return False
    first, second = parts[0].span, parts[1].span
    between = parts[0].source.unit.text(first.path)[first.end : second.start]
    return lexer.spellings(between) == [b";"]


def _loop_parts(node: Node) -> tuple[list[Node], Node | None, list[Node], Node]:
    """Returns what runs first, the condition or the range, the step, and the body."""
    *head, body = node.children
    if node.kind == CursorKind.DO:
        return [], body, [], head[0]
    if node.kind != CursorKind.FOR:
        conditions = [each for each in head if each.kind in kinds.EXPRESSIONS]
        is_plain = node.kind == CursorKind.RANGE_FOR or len(head) == 1
        return [], conditions[-1] if conditions else None, [] if is_plain else head[:1], body
    if len(head) == 3:
        return head[:1], head[1], head[2:], body
    # libclang leaves out the parts that are empty, so only the text tells which these are.
    text = node.source.unit.text(node.span.path)
    ends = [t.start for t in lexer.tokens(text, node.span.start, body.span.start) if t.text == b";"]
    first, second = ends if len(ends) == 2 else (-1, -1)
    conditions = [each for each in head if first < each.span.start < second]
    start = [each for each in head if each.span.start < first]
    return (
        start,
        conditions[-1] if conditions else None,
        [e for e in head if e.span.start > second],
        body,
    )
