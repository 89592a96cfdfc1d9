"""What a function's parameters may be: its callers' arguments, its defaults and annotations."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from abi_lsp.languages.python.conditions import both, guards_of
from abi_lsp.languages.python.containers import ANY_ENTRY
from abi_lsp.languages.python.functions import bound_parameters, opaque_decorator
from abi_lsp.languages.python.objects import class_member, lineage, self_of
from abi_lsp.languages.python.options import (
    UNKNOWN,
    Choices,
    Lazy,
    Option,
    Options,
    Unknown,
    merged,
    one_of,
    only,
    sole,
    under,
)
from abi_lsp.languages.python.scopes import (
    Parameter,
    body_of,
    call_of,
    class_of,
    decorator_names,
    is_meant_to_fail,
    name_of,
    parameters_of,
    scope_of,
)
from abi_lsp.languages.python.syntax import File, Node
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
    Table,
)
from abi_lsp.resources import limits
from gpu_abi.hosts.python_values import Holder, Memory, Number, Scalar

_ANNOTATED: dict[str, object] = {
    "int": Number(int),
    "float": Number(float),
    "bool": Number(bool),
    "complex": Number(complex),
    "cupy.ndarray": Memory(Holder.CUPY_ARRAY),
    "pycuda.gpuarray.GPUArray": Memory(Holder.PYCUDA_ARRAY),
    "pyopencl.array.Array": Memory(Holder.OPENCL_ARRAY),
    "pyopencl.Buffer": Memory(Holder.OPENCL_BUFFER),
}


class Site(NamedTuple):
    choices: Choices
    parameters: dict[str, Lazy]


def parameter(name: str, frame: Frame) -> Options:
    """For a frame that stands for every run of its function."""
    function, reader = frame.scope, frame.reader
    declared, is_self = parameters_of(function)[name], name == self_of(function)
    if is_self and frame.receiver:
        return only(frame.receiver)
    if (unknown := opaque_decorator(function)) and not is_self:
        return only(unknown)
    if found := sites_of(frame):
        given = [o for site in found for o in under(site.choices, site.parameters[name].get())]
        if is_self or any(isinstance(o.value, Scalar | Unknown) for o in given):
            return given
        # The project's own calls may leave out what its users give.
        stated = _annotated(declared, frame) if _is_public(frame) else []
        if not any(isinstance(each.value, Number) for each in stated):
            return given
        question = frame.question("callers", is_doubt=False)
        return [*given, *under(frozenset({(question, -1)}), _for_anyone(declared, frame))]
    is_class = declared.position == 0 and "classmethod" in decorator_names(function)
    if is_self or (is_class and class_of(function)):
        classes = _with_subclasses(frame)
        parts = (only(Instance(each, frame.level) if is_self else each) for each in classes)
        return one_of(parts, is_doubt=False) or UNKNOWN
    if declared.stars:
        return only(
            Items((), ANYTHING, False, True) if declared.stars == 1 else Table((ANY_ENTRY,))
        )
    is_open = reader.follows_callers and frame.level == 0 and function.kind != "lambda"
    return _for_anyone(declared, frame) if is_open else _unknown(declared, frame)


def sites_of(frame: Frame) -> list[Site]:
    def numbered() -> list[Site]:
        # An object's own methods may call one another many times, each time overwriting a member.
        is_doubt = bool(frame.receiver) and name_of(frame.scope) != "__init__"
        question = frame.question("callers", is_doubt=is_doubt)
        found = enumerate(islice(_sites(frame), limits.PYTHON_CALLERS))
        return [Site(site.choices | {(question, n)}, site.parameters) for n, site in found]

    return frame.kept("sites", numbered, [])


def _unknown(declared: Parameter, frame: Frame) -> Options:
    instances = [o for o in _annotated(declared, frame) if isinstance(o.value, Instance)]
    return instances or only(Unknown(f"comes from the parameter `{declared.name}`", True))


def _for_anyone(declared: Parameter, frame: Frame) -> Options:
    parts = [[each] for each in _annotated(declared, frame)]
    if not parts or any(isinstance(part[0].value, Unknown) for part in parts):
        parts = [list(_unknown(declared, frame))]
    if declared.default and frame.outer:
        parts.insert(0, list(frame.outer.evaluate(declared.default)))
    question = frame.question(declared.name, is_doubt=False)
    frame.reader.open_questions.add(question)
    return [o for arm, part in enumerate(parts) for o in under(frozenset({(question, arm)}), part)]


def _annotated(declared: Parameter, frame: Frame) -> list[Option]:
    if not (declared.annotation and frame.outer):
        is_float = _is_documented_as_float(declared.name, frame.scope)
        return [Option(Number(float), origin=declared.node)] * is_float
    found = _instances_of(declared.annotation, frame.outer, frame.level)
    return [Option(value, origin=declared.node) for value in found]


def _is_documented_as_float(name: str, function: Node) -> bool:
    """In NumPy's, Google's or Sphinx's style. An `int` there is too often meant loosely."""
    first = next(iter(body_of(function).children), function)
    if first.kind != "string" or b"float" not in first.data:
        return False
    lines = ("".join(line.split()) for line in first.text.splitlines())
    types = ("float", "float,optional", "floatorNone", "floatorNone,optional", "Optional[float]")
    whole = {form for each in types for form in (f"{name}:{each}", f":type{name}:{each}")}
    starts = (f":paramfloat{name}:", *(f"{name}({each}):" for each in types))
    return any(line in whole or line.startswith(starts) for line in lines)


def _instances_of(node: Node, outer: Frame, level: int) -> list[object]:
    parts = node.children
    if node.kind in ("type", "union_type", "binary_operator", "parenthesized_expression"):
        return [value for part in parts for value in _instances_of(part, outer, level)]
    if node.kind in ("generic_type", "subscript"):
        head = parts[0].text.rpartition(".")[2]
        inner = parts[1].children if node.kind == "generic_type" else parts[1:]
        each = [_instances_of(part, outer, level) for part in inner]
        if head in ("Optional", "Union"):
            return [value for values in each for value in values] + [None] * (head == "Optional")
        if head.lower() == "tuple" and b"..." not in node.data:
            parts_ = ([[Option(v, origin=node)] for v in values] for values in each)
            return [Items(tuple(Lazy(partial(one_of, part)) for part in parts_))]
        return [Unknown()]
    match value := sole(outer.evaluate(node)):
        case None:
            return [None]
        case External(name=name) if name in _ANNOTATED:
            return [_ANNOTATED[name]]
        case Dtype(type=dtype, is_class=True, is_ctypes=False):
            return [Scalar(dtype)]
        case Class():
            return [Instance(value, level)]
    return [Unknown()]


def _is_public(frame: Frame) -> bool:
    name = name_of(frame.scope)
    is_named = not name.startswith("_") or name in ("__init__", "__call__")
    return is_named and frame.level == 0 and scope_of(frame.scope).kind != "function_definition"


def _sites(frame: Frame) -> Iterator[Site]:
    function, reader, receiver = frame.scope, frame.reader, frame.receiver
    if function.kind == "lambda":
        return
    name = name_of(function)
    if receiver:
        nearest = sole(class_member(receiver, name) or ())
        if name != "__init__" or not isinstance(nearest, Function) or nearest.node is not function:
            nodes = (node for each in lineage(receiver.of) for node in each.node.identifiers(name))
            for call in filter(None, map(call_of, nodes)):
                if self_of(scope := scope_of(call)) and scope is not function:
                    yield from _sites_at(call, reader.frame_of(scope, frame.level, receiver), frame)
            return
        if receiver.arguments:
            if parameters := bound_parameters(nearest, receiver.arguments):
                yield Site(frozenset(), parameters)
            return
    if not reader.follows_callers or frame.level >= limits.PYTHON_CALLER_LEVELS:
        return
    owner = receiver.of.node if receiver else class_of(function)
    names = (
        [name] if name != "__init__" or not owner else [name_of(owner), *[name] * (not receiver)]
    )
    is_found = False
    for site in _sites_in(function.file, names, frame):
        is_found = True
        yield site
    is_local = scope_of(function).kind == "function_definition" or name == "__call__"
    if not is_local and (_is_public(frame) or (not is_found and frame.level < 2)):
        path = PurePath(function.file.path)
        owners = (name_of(owner),) if owner else (path.stem, path.parent.name, "from .")
        for file in reader.files.mentioning(names[0], owners, function.file):
            yield from _sites_in(file, names, frame)


def _sites_in(file: File, names: list[str], frame: Frame) -> Iterator[Site]:
    for name in names:
        for call in filter(None, map(call_of, file.root.identifiers(name))):
            if (scope := scope_of(call)) is not frame.scope and not is_meant_to_fail(call):
                yield from _sites_at(call, frame.reader.frame_of(scope, frame.level + 1), frame)


def _sites_at(call: Node, at: Frame, called: Frame) -> Iterator[Site]:
    for callee, choices, _ in at.evaluate(call.children[0]):
        if not isinstance(callee, Class | Function):
            continue
        for arguments, more, _ in at.reader.arguments(call, at):
            assert isinstance(arguments, Arguments)
            function = callee
            if isinstance(callee, Class):
                if called.receiver and callee != called.receiver.of:
                    continue
                made = Instance(callee, at.level, arguments)
                function = sole(class_member(made, "__init__") or ())
            if isinstance(function, Function) and function.node is called.scope:
                parameters, joint = bound_parameters(function, arguments), merged(choices, more)
                if parameters is not None and joint is not None:
                    yield from (Site(way, parameters) for way in _reached(call, at, joint))


def _reached(call: Node, frame: Frame, choices: Choices) -> list[Choices]:
    """Returns the ways to a call in a branch, since its condition may select the arguments."""
    ways = [choices]
    if any(each.kind in ("if_statement", "conditional_expression") for each in call.ancestors()):
        for guard in guards_of(call, frame, with_exits=False):
            ways = both(ways, guard.ways)
    return ways


def _with_subclasses(frame: Frame) -> list[Class]:
    """Returns the method's class, and those that inherit the method."""
    reader, owner = frame.reader, class_of(frame.scope)
    assert owner
    found = [Class(owner, reader.frame_of(scope_of(owner), frame.level))]
    if not reader.follows_callers or frame.level:
        return found
    for cls in found:
        name, home = name_of(cls.node), cls.node.file
        for file in (home, *reader.files.mentioning(name, (f"({name}", f".{name})"), home)):
            for node in file.root.identifiers(name):
                listed = node.parent.parent if node.parent.kind == "attribute" else node.parent
                if listed.parent.kind == "class_definition" and listed.kind == "argument_list":
                    other = Class(listed.parent, reader.frame_of(scope_of(listed.parent), 0))
                    method = sole(class_member(other, name_of(frame.scope)) or ())
                    if isinstance(method, Function) and method.node is frame.scope:
                        if other not in found and len(found) < limits.PYTHON_CALLERS:
                            found.append(other)
    return found
