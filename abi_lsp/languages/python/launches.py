"""Splits a launch into the contexts in which it is reached, and converts its values."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from abi_lsp.languages.host_code import HostLaunch, Lookup, Module
from abi_lsp.languages.python.conditions import Guard
from abi_lsp.languages.python.declared_types import Declared, declarations, declared_types
from abi_lsp.languages.python.launch_calls import Start
from abi_lsp.languages.python.modules import lookup_of, modules_of
from abi_lsp.languages.python.options import (
    ALWAYS,
    DOUBTFUL,
    UNKNOWN,
    Choices,
    Lazy,
    Option,
    Options,
    Unknown,
    doubts,
    merged,
    sole,
    under,
)
from abi_lsp.languages.python.scopes import scope_of
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import Items, Kernel, integer_of
from abi_lsp.languages.syntax.trees import words_in
from abi_lsp.resources import limits
from abi_lsp.source.texts import HOLE
from gpu_abi.hosts import cuda_core, cupy, pycuda, pyopencl
from gpu_abi.hosts.apis import CUDA_CORE, CUPY, PYCUDA, PYOPENCL
from gpu_abi.hosts.python_values import Holder, Memory, Number, Scalar, number_kind
from gpu_abi.model import launches
from gpu_abi.model.launches import Call, HostArgument, Sent, Shape

_PACKERS = {
    CUPY: cupy.sent,
    CUDA_CORE: cuda_core.sent,
    PYCUDA: pycuda.sent,
    PYOPENCL: pyopencl.sent,
}


class Contexts:
    """Those of one `Start`, which is reached from a call in the analysed file."""

    def __init__(self, start: Start, call: Node, granted: Choices) -> None:
        """Without the `granted` choices, such as that an import has run, nothing is launched."""
        self._start, self._call, self._granted = start, call, granted
        self._reader = start.given.frame.reader
        self._kernels = list(_with_modules(start.kernels))
        given = [o for each in start.values for item in each.value.items for o in item.get()]
        asked = {question for o in (*given, *start.values) for question, _ in o.choices}
        scope = start.given.frame.scope
        is_remote = any(each.origin and not scope.contains(each.origin) for each in given)
        has_choices = asked or is_remote or any(each.choices for each in self._kernels)
        self._guards: list[Guard] = start.guards() if has_choices else []
        # A condition that we cannot decide may send each caller to the kernel that suits it.
        tests = [g.test for g in self._guards if g.has_other_arm and any(map(doubts, g.ways))]
        self._is_dispatched, self._dispatch = bool(tests), b" ".join(tests)
        self._undecided = b" ".join(g.test for g in self._guards if any(map(doubts, g.ways)))
        self._shared = asked - {-1}

    def launches(self) -> Iterator[HostLaunch]:
        """Yields nothing if no known context reaches it."""
        kernels = self._reaching(self._kernels, ALWAYS)
        keys = dict.fromkeys(frozenset(filter(self._splits, each.choices)) for each in kernels)
        for key in islice(keys, limits.PYTHON_CONTEXTS):
            own, lists = self._reaching(kernels, key), self._reaching(self._start.values, key)
            names = {each.value[0].name.data for each in own if isinstance(each.value[0], Kernel)}
            questions = {question for each in lists for question, _ in each.choices - key}
            # Each arm of one condition has its list, and presumably one of the kernels.
            if len(questions) == 1 and (len(names) > 1 or any(map(HOLE.search, names))):
                yield from (self._launch(own, [each], key) for each in lists)
            elif lists:
                yield self._launch(own, lists, key)

    def _splits(self, choice: tuple[int, int]) -> bool:
        """Returns whether it makes a context of its own, with only the kernels that go with it."""
        question = choice[0]
        if self._is_dispatched:
            return False
        return question > 0 or question in self._shared

    def _reaching(self, options: Options, key: Choices) -> list[Option]:
        return [each for each in under(key, options) if self._is_reached(each.choices)]

    def _is_reached(self, choices: Choices) -> bool:
        return all(any(merged(way, choices) is not None for way in g.ways) for g in self._guards)

    def _is_certain(self, choices: Choices, key: Choices) -> bool:
        if self._is_dispatched:
            return all(
                question in self._reader.open_questions for question, _ in choices - self._granted
            )
        assumed = (frozenset.intersection(*guard.ways) for guard in self._guards if guard.ways)
        return not doubts(choices) - (key.union(*assumed) - DOUBTFUL)

    def _launch(self, kernels: Options, lists: Options, key: Choices) -> HostLaunch:
        start = self._start
        lookups, reason = self._lookups(kernels)
        by_kernel = (declarations(kernel, start) for kernel in {o.value[0]: 0 for o in kernels})
        # `set_arg` converts nothing.
        listed = (
            sole([o for d in by_kernel for o in self._reaching(d, key)]) if start.is_whole else None
        )
        declared = None if listed is None else declared_types(listed, start)
        is_opaque = listed is not None and declared is None
        counts = {len(each.value.items) for each in lists}
        is_closed = not any(each.value.rest for each in lists)
        arguments = []
        for position in range(min(counts)):
            type_: Declared = None if listed is None else Unknown()
            if declared and position < len(declared):
                type_ = declared[position]
            items = [(each.value.items[position], each.choices) for each in lists]
            arguments.append(self._argument(position + start.first_position, items, key, type_))
        is_complete = start.is_whole and is_closed and len(counts) == 1
        # With PyOpenCL, one argument too many is the global offset.
        last = lists[0].value.items[-1:] if start.api is PYOPENCL else ()
        is_offset = any(
            o.value is None or isinstance(o.value, Items) for i in last for o in i.get()
        )
        call = Call(self._call.span, start.api, tuple(arguments), is_complete, is_offset)
        if is_opaque and start.api is PYOPENCL and self._call.file.spells(b"VectorArg"):
            call = Call(call.span, call.api)
        parts = (
            p if p and p.node and self._is_near(p.node) else None for p in (start.block, start.grid)
        )
        block, grid = (shape_of(part, partial(self._reaching, key=key)) for part in parts)
        call = call._replace(block=block, grid=grid)
        if not (reason or arguments or is_complete):
            reason = "its list of arguments is made at run time"
        return HostLaunch(call, lookups, reason=reason)

    def _lookups(self, kernels: Options) -> tuple[tuple[Lookup, ...], str]:
        modules: dict[Kernel, list[Module | None]] = {}
        for (kernel, module), _, _ in kernels:
            if not isinstance(kernel, Kernel):
                cause = kernel.reason if isinstance(kernel, Unknown) else ""
                return (), f"its kernel {cause or 'could not be followed'}"
            modules.setdefault(kernel, []).append(module)
        api = self._start.api
        return tuple(lookup_of(k, each, api, False) for k, each in modules.items()), ""

    def _argument(
        self, position: int, items: Sequence[tuple[Lazy, Choices]], key: Choices, declared: Declared
    ) -> HostArgument:
        first = items[0][0]
        is_here = first.node is not None and self._is_near(first.node)
        place = first.node if is_here and first.node else self._call.children[-1]
        options = [o for item, choices in items for o in self._reaching(item.get(), choices)]
        # Beside other values, None is what a variable holds until it is set.
        options = [each for each in options if each.value is not None] or options
        if self._may_be_sorted_out(first.node, options):
            options = [*under(DOUBTFUL, options), *UNKNOWN]
        values: dict[Sent, Sent] = {}
        for value, choices, origin in options or UNKNOWN:
            sent = self._sent(value, declared)
            if not (sent in values and values[sent].is_certain):
                where = origin.span if origin and not place.contains(origin) else None
                is_certain = self._is_certain(choices, key)
                kind = number_kind(value) if isinstance(value, Number | Scalar) else None
                values[sent] = sent._replace(is_certain=is_certain, origin=where, details=kind)
        is_own = is_here and first.is_own and all(item.node is first.node for item, _ in items)
        is_plain = declared is None
        return HostArgument(place.span, position, tuple(values.values()), None, is_own and is_plain)

    def _may_be_sorted_out(self, node: Node | None, options: Options) -> bool:
        """Returns whether a condition that we cannot decide may keep a caller's value away."""
        if node and node.kind == "identifier" and any(each.choices for each in options):
            # Its type may be what is tested, also by a function that is given it.
            tested = rb"\w\(%b[,)]|\b%b\.dtype\b" % (node.data, node.data)
            if re.search(tested, _OF_VALUES.sub(b"", self._undecided)):
                return True
        if not (self._is_dispatched and node):
            return False
        scope = scope_of(node)
        is_remote = any(each.origin and not scope.contains(each.origin) for each in options)
        is_tested = node.data in words_in(self._dispatch) or (
            b"." in node.data and node.data in self._dispatch
        )
        return is_remote and (is_tested or any(w in self._dispatch.lower() for w in _TYPE_WORDS))

    def _is_near(self, node: Node) -> bool:
        """An item that a wrapper adds itself is reported at the wrapper's call."""
        inside = (each.frame.scope for each in (*self._start.through[1:], self._start.given))
        is_added = self._start.through and any(scope.contains(node) for scope in inside)
        return node.file is self._call.file and not is_added

    def _sent(self, value: object, declared: Declared) -> Sent:
        api = self._start.api
        known = value if isinstance(value, Number | Scalar | Memory) else None
        if isinstance(declared, Unknown):
            is_kept = api is PYOPENCL and isinstance(known, Memory) and known.holder in _OPENCL_OWN
            return pyopencl.sent(known) if is_kept else launches.UNKNOWN
        if declared:
            return (pyopencl.converted if api is PYOPENCL else pycuda.prepared)(known, declared)
        is_modelled = api in _PACKERS and (known or value is None)
        return _PACKERS[api](known) if is_modelled else launches.UNKNOWN


def shape_of(given: Lazy | None, reaching: Callable[[Options], Options] = list) -> Shape | None:
    """Only sizes that are the same in every context count, since a device may have been asked."""
    if not (given and given.node):
        return None
    value = sole(reaching(given.get()))
    if not isinstance(value, Items) or value.rest or not 0 < len(value.items) < 4:
        return Shape(given.node.span, (size,)) if (size := integer_of(value)) else None
    sizes = (
        integer_of(sole(reaching(each.get()))) if each.node and each.node.kind in _PLAIN else None
        for each in value.items
    )
    return Shape(given.node.span, tuple(sizes))


_TYPE_WORDS = (b"type", b"isinstance", b"double", b"float", b"complex", b"precision")
_OF_VALUES = re.compile(rb"\b(?:abs|min|max|int|float|isfinite|isnan|isinf)\b")
_PLAIN = ("integer", "identifier", "attribute")
_OPENCL_OWN = (Holder.OPENCL_BUFFER, Holder.OPENCL_LOCAL, Holder.OPENCL_HANDLE)


def _with_modules(kernels: Options) -> Iterator[Option]:
    """Yields each as a pair of the kernel and its module."""
    for kernel, choices, _ in kernels:
        if kernel is not None:
            program = kernel.program if isinstance(kernel, Kernel) else None
            modules = under(choices, modules_of(program) if program else ())
            for module, both, _ in modules or [Option(None, choices)]:
                yield Option((kernel, module if isinstance(module, Module) else None), both)
