"""Tells which calls are launches, also through the project's wrappers, and reads their parts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from abi_lsp.languages.python.call_shapes import called_name, calls_with_lists, is_worth_following
from abi_lsp.languages.python.conditions import Guard, guards_of
from abi_lsp.languages.python.containers import ANY_ITEMS, items_of, without_placeholders
from abi_lsp.languages.python.evaluator import Evaluator, call_targets
from abi_lsp.languages.python.functions import entered
from abi_lsp.languages.python.gpu_libraries import QUEUE, by_wrapper, kernel_of
from abi_lsp.languages.python.literals import parts_of
from abi_lsp.languages.python.objects import name_text
from abi_lsp.languages.python.options import (
    UNKNOWN,
    Choices,
    Lazy,
    Options,
    Unknown,
    only,
    sole,
    then,
    under,
)
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import (
    ANYTHING,
    Arguments,
    Class,
    Dtype,
    External,
    Frame,
    Function,
    Instance,
    Items,
    Kernel,
    Made,
    Method,
    Str,
    integer_of,
)
from abi_lsp.project.wrappers import Role, Wrapper
from abi_lsp.resources import limits
from abi_lsp.source.texts import Text
from gpu_abi.hosts.apis import CUDA_CORE, CUPY, PYCUDA, PYOPENCL
from gpu_abi.model.launches import Api

# How many arguments come before the kernel's.
PREPARED_CALLS = {"prepared_call": 2, "prepared_timed_call": 2, "prepared_async_call": 3}
SETTERS = ("set_arg", "set_args")
_CORE_LAUNCH = External("cuda.core.launch")
_LIBRARY_VALUES = (External, Dtype, Method, Class)
_NAMES_OF_PARTS = ("grid", "block", "args")
_SHAPE_WORDS = ("grid", "block", "thread", "bpg", "tpb")


class Start(NamedTuple):
    """One call of a library that starts a kernel, or that sets its arguments."""

    api: Api
    kernels: Options
    values: Options  # `Items`
    given: Arguments
    block: Lazy | None = None
    grid: Lazy | None = None
    is_prepared: bool = False
    first_position: int = 0
    is_whole: bool = True  # It gives all the arguments.
    through: tuple[Arguments, ...] = ()  # The calls of wrappers around it, outermost first.

    @property
    def is_forwarded(self) -> bool:
        return any(each.value.is_forwarded for each in self.values)

    def guards(self) -> list[Guard]:
        return [g for call in (*self.through, self.given) for g in guards_of(call.node, call.frame)]

    def under(self, choices: Choices) -> "Start":
        return self._replace(
            kernels=under(choices, self.kernels), values=under(choices, self.values)
        )


def starts_at(call: Node, frame: Frame, survey: Evaluator, depth: int = 0) -> list[Start]:
    """`survey` follows no callers, so it tells which functions hand on what they are given."""
    reader, function, name = frame.reader, call.children[0], called_name(call)
    callees: Options = ()
    if name not in reader.wrappers and name not in SETTERS and name not in PREPARED_CALLS:
        callees = frame.evaluate(function) if is_worth_following(call) else ()
        if all(isinstance(o.value, _LIBRARY_VALUES) and o.value != _CORE_LAUNCH for o in callees):
            if not any(isinstance(getattr(o.value, "receiver", None), Kernel) for o in callees):
                return []
    found: list[Start] = []
    for arguments, choices, _ in reader.arguments(call, frame):
        if wrapper := reader.wrappers.get(name):
            starts = list(_by_setting(wrapper, arguments))
        elif name in SETTERS and function.kind == "attribute":
            starts = _setting(name, frame.evaluate(function.children[0]), arguments)
        elif name in PREPARED_CALLS and function.kind == "attribute":
            starts = [_prepared(name, frame.evaluate(function.children[0]), arguments)]
        else:
            starts = _of_callees(under(choices, callees), arguments, survey, depth)
        found += (_with_guesses(start).under(choices) for start in starts)
    return found


def _with_guesses(start: Start) -> Start:
    """A member of an unknown OpenCL program is searched for under its name."""

    def guess(value: object) -> Options:
        key = value.key if isinstance(value, Unknown) else None
        parts = list(parts_of(key)) if key else []
        if not key or len(parts) > 1 or not isinstance(parts[0], Text):
            return only(value)
        return only(kernel_of(None, Str(parts[0]), start.given, key, is_probe=True))

    return start._replace(kernels=then(start.kernels, guess)) if start.api is PYOPENCL else start


def _of_callees(
    callees: Options, arguments: Arguments, survey: Evaluator, depth: int
) -> list[Start]:
    found: list[Start] = []
    handles = [each for each in callees if isinstance(each.value, Kernel | Unknown | Str)]
    if handles and (api := _api_of(handles, arguments)):
        found.append(_direct(api, handles, arguments))
    for callee, choices, _ in callees:
        starts: list[Start] = []
        if isinstance(callee, Function) and depth < limits.PYTHON_WRAPPER_DEPTH:
            if inner := _forwarding_calls(callee.node, survey, depth):
                frame = entered(callee, arguments)
                calls = inner if isinstance(frame, Frame) else []
                within = (s for each in calls for s in starts_at(each, frame, survey, depth + 1))  # type: ignore[arg-type]
                starts = [start._replace(through=(arguments, *start.through)) for start in within]
        elif isinstance(callee, Instance) or (
            isinstance(callee, Made) and "partial" in callee.maker
        ):
            for (target, given), more, _ in call_targets(callee, arguments):
                inside = _of_callees(only(target), given, survey, depth)
                starts += (start.under(more) for start in inside)
        elif isinstance(callee, Method) and isinstance(callee.receiver, Kernel):
            if callee.name in PREPARED_CALLS:
                starts = [_prepared(callee.name, only(callee.receiver), arguments)]
        elif callee == _CORE_LAUNCH:
            starts = [_core_launch(arguments)]
        found += (start.under(choices) for start in starts)
    return found


def _forwarding_calls(function: Node, survey: Evaluator, depth: int) -> list[Node]:
    """Returns the function's launches whose arguments come as a list from its caller."""
    frame = survey.frame_of(function, 0)

    def forwards(call: Node) -> bool:
        return any(start.is_forwarded for start in starts_at(call, frame, survey, depth + 1))

    return frame.kept(
        ("forwarding", depth), lambda: [*filter(forwards, calls_with_lists(function))], []
    )


def _api_of(handles: Options, arguments: Arguments) -> Api | None:
    """Where the kernel does not tell, the shape of the call has to."""
    kernels = [each.value for each in handles if isinstance(each.value, Kernel)]
    if api := next((kernel.api for kernel in kernels if kernel.api), None):
        return api
    keywords, given = arguments.keywords, arguments.positional
    spells = arguments.node.file.spells
    if "block" in keywords and "args" not in keywords and (given.items or given.rest):
        if set(keywords) <= {"block", "grid", "stream", "shared", "texrefs", "time_kernel"}:
            if (
                kernels
                or spells(b"pycuda")
                or ("grid" in keywords and _is_shape(keywords["block"]))
            ):
                return PYCUDA
    parts = [arguments.get(n, name) for n, name in enumerate(_NAMES_OF_PARTS)]
    if len(given.items) < 4 and set(keywords) <= {*_NAMES_OF_PARTS, "shared_mem", "stream"}:
        if all(part and part.node for part in parts):
            if kernels or (
                spells(b"cupy") and all(map(_is_shape, parts[:2])) and _is_list(parts[2])
            ):
                return CUPY
    if len(given.items) + bool(given.rest) > 3 and spells(b"opencl") and _is_queue(given.items[0]):
        if set(keywords) <= {"wait_for", "global_offset", "g_times_l", "allow_empty_ndrange"}:
            return PYOPENCL if _is_size(given.items[1]) and _is_size(given.items[2]) else None
    return None


def _spelling(part: Lazy | None) -> str:
    return part.node.text.lower() if part and part.node else ""


def _is_shape(part: Lazy | None) -> bool:
    if not (part and part.node) or part.node.kind not in (
        "tuple",
        "identifier",
        "attribute",
        "subscript",
    ):
        return False
    if part.node.kind != "tuple" and any(word in _spelling(part) for word in _SHAPE_WORDS):
        return True
    values = [each.value for each in part.get()]
    return all(isinstance(v, Items) and not v.is_list and 0 < len(v.items) < 4 for v in values)


def _is_list(part: Lazy | None) -> bool:
    return bool(part) and all(
        isinstance(value, Items) or (isinstance(value, Unknown) and value.is_parameter)
        for value, _, _ in (part.get() if part else ())
    )


def _is_queue(part: Lazy) -> bool:
    value = None if "queue" in _spelling(part) else sole(part.get())
    return "queue" in _spelling(part) or (isinstance(value, Made) and value.maker == QUEUE)


def _is_size(part: Lazy) -> bool:
    words = ("size", "shape", "grid", "wg", "range", "local", "global", "none")
    is_named = part.node and part.node.kind != "call" and any(w in _spelling(part) for w in words)
    return bool(is_named) or any(isinstance(each.value, Items) for each in part.get())


def _direct(api: Api, handles: Options, arguments: Arguments) -> Start:
    if api is PYOPENCL:
        function = arguments.node.children[0]
        if function.kind == "attribute" and not any(isinstance(o.value, Kernel) for o in handles):
            # The program is not known, but this is how it is asked for a kernel.
            last = function.children[-1]
            guess = kernel_of(None, name_text(function, last.text), arguments, last, is_probe=True)
            handles = only(guess)
        return Start(api, handles, _after(arguments, 3), arguments, arguments.get(2, "local_size"))
    if api is PYCUDA:
        block, grid = (arguments.keywords.get(name) for name in ("block", "grid"))
        return Start(api, handles, _after(arguments, 0), arguments, block, grid)
    grid, block, values = (arguments.get(n, name) for n, name in enumerate(_NAMES_OF_PARTS))
    return Start(api, handles, _listed(values), arguments, block, grid)


def _prepared(name: str, kernels: Options, arguments: Arguments) -> Start:
    """In an old form that still works, `prepare` was given the block."""
    block, skipped = arguments.get(1), PREPARED_CALLS[name]
    given, values = sole(arguments.options(1)), _after(arguments, skipped)
    if not _is_shape(block) and not isinstance(given, Items):
        # Which form it is cannot be told from a value that is not known.
        values = only(ANY_ITEMS) if isinstance(given, Unknown) else _after(arguments, skipped - 1)
        block = None
    return Start(PYCUDA, kernels, values, arguments, block, arguments.get(0), is_prepared=True)


def _core_launch(arguments: Arguments) -> Start:
    config = sole(arguments.options(1))
    is_known = isinstance(config, Made) and config.maker == "cuda.core.LaunchConfig"
    keywords = config.arguments.keywords if is_known else {}
    values, kernels = _after(arguments, 3), arguments.options(2)
    return Start(CUDA_CORE, kernels, values, arguments, keywords.get("block"), keywords.get("grid"))


def _setting(name: str, kernels: Options, arguments: Arguments) -> list[Start]:
    is_opencl = any(isinstance(o.value, Kernel) for o in kernels) or (
        arguments.node.file.spells(b"enqueue_nd_range")
        and all(isinstance(o.value, Unknown) for o in kernels)
    )
    if not is_opencl:
        return []
    if name == "set_args":
        return [Start(PYOPENCL, kernels, _after(arguments, 0), arguments)]
    return [_one_value(PYOPENCL, kernels, arguments, 0, 1)]


def _one_value(api: Api, kernels: Options, arguments: Arguments, index: int, value: int) -> Start:
    position, given = integer_of(sole(arguments.options(index))), arguments.get(value)
    is_known = position is not None and position >= 0 and given
    values = only(Items((given,)) if is_known and given else Items((), ANYTHING))
    return Start(api, kernels, values, arguments, first_position=position or 0, is_whole=False)


def _by_setting(wrapper: Wrapper, arguments: Arguments) -> Iterator[Start]:
    places = {role: index for index, role in enumerate(wrapper.parameters)}
    block, grid = (
        arguments.get(places[r]) if r in places else None for r in (Role.BLOCK, Role.GRID)
    )
    if Role.REST in places:
        values = _after(arguments, places[Role.REST])
    elif Role.ARGUMENTS in places:
        values = _listed(arguments.get(places[Role.ARGUMENTS]))
    else:
        if Role.INDEX in places and Role.VALUE in places:
            kernels = by_wrapper(wrapper, arguments)
            yield _one_value(
                wrapper.api, kernels, arguments, places[Role.INDEX], places[Role.VALUE]
            )
        return
    yield Start(wrapper.api, by_wrapper(wrapper, arguments), values, arguments, block, grid)


def _after(arguments: Arguments, skipped: int) -> Options:
    given = arguments.positional
    return only(replace(given, items=given.items[skipped:]))


def _listed(values: Lazy | None) -> Options:
    found = without_placeholders(values.get() if values else UNKNOWN)
    return then(found, lambda value: only(items_of(value)))
