"""Works out what an expression may be, without running anything."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from abi_lsp.languages.python import (
    arrays,
    callers,
    containers,
    functions,
    gpu_libraries,
    imports,
    objects,
    standard_library,
    strings,
)
from abi_lsp.languages.python.call_shapes import called_name
from abi_lsp.languages.python.dtype_names import opencl_dtype
from abi_lsp.languages.python.dtypes import ctypes_record, is_ctypes_class
from abi_lsp.languages.python.expressions import HANDLERS, arguments_of
from abi_lsp.languages.python.files import Files
from abi_lsp.languages.python.footprints import TRAIL
from abi_lsp.languages.python.options import (
    UNKNOWN,
    Option,
    Options,
    Unknown,
    only,
    then,
)
from abi_lsp.languages.python.scopes import class_of, name_of, scope_of
from abi_lsp.languages.python.syntax import BrokenSyntax, Node
from abi_lsp.languages.python.values import (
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
    OutOfSteps,
    Package,
    Program,
    Reader,
    Str,
    Table,
    unknown_from,
)
from abi_lsp.project.wrappers import Wrapper
from abi_lsp.resources import limits
from abi_lsp.resources.interruption import stop_if_requested
from gpu_abi.hosts.python_values import Memory, Number, Scalar

MODELS = arrays.MODELS | standard_library.MODELS | gpu_libraries.MODELS


class Evaluator(Reader):
    def __init__(
        self, files: Files, wrappers: Sequence[Wrapper], long_size: int, *, follows_callers: bool
    ) -> None:
        self.files, self.file, self.long_size = files, files.analysed, long_size
        self.wrappers = {wrapper.function: wrapper for wrapper in wrappers}
        self.follows_callers = follows_callers
        self.open_questions = set()
        self._frames: dict[object, Frame] = {}
        self._steps, self._last_step = 0, limits.PYTHON_STEPS

    def start_budget(self) -> None:
        stop_if_requested()
        self._last_step = min(self._steps + limits.PYTHON_STEPS, limits.PYTHON_FILE_STEPS)

    def spend(self) -> None:
        self._steps += 1
        if self._steps > self._last_step:
            raise OutOfSteps

    def frame_at(self, node: Node) -> Frame:
        return self.frame_of(scope_of(node), 0)

    def frame_of(self, scope: Node, level: int, receiver: Instance | None = None) -> Frame:
        if scope.kind == "module" or (
            scope.kind == "class_definition" and scope_of(scope).kind == "module"
        ):
            level = 0
        if not (frame := self._frames.get((scope, level, receiver))):
            outer = None if scope.kind == "module" else self.frame_of(scope_of(scope), level)
            label = f"{outer.label}.{name_of(scope)}" if outer else ""
            frame = Frame(self, scope, outer, level, receiver=receiver, label=label)
            if receiver and receiver.arguments:
                frame.depth = receiver.arguments.frame.depth + 1
            self._frames[scope, level, receiver] = frame
        return frame

    def evaluate(self, node: Node, frame: Frame) -> Options:
        return frame.once(node, partial(self._evaluated, node, frame))

    def _evaluated(self, node: Node, frame: Frame) -> Options:
        self.spend()
        TRAIL.bits |= node.bit
        try:
            handler = HANDLERS.get(node.kind)
            found = handler(node, frame) if handler and not node.raw.has_error else UNKNOWN
        except BrokenSyntax:
            return UNKNOWN
        if node.kind == "identifier":
            return found
        return [each if each.origin else Option(each.value, each.choices, node) for each in found]

    def parameter(self, name: str, frame: Frame) -> Options:
        while frame.base:
            frame = frame.base
        if frame.parameters is not None:
            return frame.parameters[name].get()
        return frame.once(("parameter", name), partial(callers.parameter, name, frame))

    def imported(self, name: Node) -> Options:
        return imports.imported(name, self)

    def is_modelled(self, name: str) -> bool:
        return name in MODELS or bool(arrays.scalar_class(name, self.long_size))

    def arguments(self, call: Node, frame: Frame) -> Options:
        found = frame.once(("arguments", call), partial(arguments_of, call, frame))
        if all(isinstance(each.value, Arguments) for each in found):
            return found
        return only(Arguments(call, frame, containers.ANY_ITEMS, {}, has_more_keywords=True))

    def attribute(self, owner: object, name: str, node: Node, frame: Frame) -> Options:
        match owner:
            case None:
                return ()
            case External():
                dotted = gpu_libraries.usual_name(f"{owner.name}.{name}")
                found = standard_library.CONSTANTS.get(dotted)
                return only(
                    found or arrays.scalar_class(dotted, self.long_size) or External(dotted)
                )
            case Package():
                members = imports.package_member(owner, name, frame)
                return objects.with_outside_stores(members, name, frame, None)
            case Instance():
                if (base := gpu_libraries.as_base(owner)) and not objects.is_defined(owner, name):
                    return then(base, lambda value: self.attribute(value, name, node, frame))
                return objects.member(owner, name, node, frame)
            case Class():
                members = objects.class_member(owner, name) or UNKNOWN
                return objects.with_outside_stores(members, name, frame, owner.node.file)
            case Made(maker="super"):
                return _inherited(owner.arguments.frame, name)
            case Memory() | Scalar() | Dtype():
                return arrays.attribute(owner, name)
            case Program():
                return gpu_libraries.program_attribute(owner, name, node, frame)
            case Kernel():
                return gpu_libraries.kernel_attribute(owner, name)
            case Str() if owner == strings.REWRITTEN and not hasattr(str, name):
                return self.attribute(Unknown(), name, node, frame)
            case Str(is_path=True):
                return standard_library.path_attribute(owner, name)
            case Str() | Items() | Table() | Made():
                return only(Method(owner, name))
            case Unknown() if name in ("get_function", "data_ptr"):
                return only(Method(owner, name))
        return arrays.attribute_of_anything(name) or unknown_from(owner)

    def call(self, callee: object, arguments: Arguments | Unknown) -> Options:
        self.spend()
        if not isinstance(arguments, Arguments):  # There were too many ways to give them.
            return UNKNOWN
        match callee:
            case None:
                return ()
            case Function():
                return functions.result(callee, arguments)
            case External(name=name) if model := MODELS.get(name):
                return model(arguments)
            case External(name=name) if name.startswith(_VECTOR_MAKERS):
                return only(Scalar(opencl_dtype(name.rpartition("_")[2])))
            case Class() if is_ctypes_class(callee):
                return only(Scalar(ctypes_record(callee), is_ctypes=True))
            case Class() if arguments.frame.depth <= limits.PYTHON_OBJECT_DEPTH:
                return only(Instance(callee, arguments.frame.level, arguments))
            case Dtype():
                return arrays.constructed(callee, arguments)
            case Method():
                return _method(callee.receiver, callee.name, arguments)
            case Instance() | Made(maker="functools.partial"):
                targets = call_targets(callee, arguments)
                return then(targets, lambda target: self.call(*target)) or UNKNOWN
            case External(name=name):
                if made := arrays.with_stated_dtype(name, arguments):
                    return made
                return strings.unknown_result(arguments, only(Unknown(f"comes from `{name}`")))
        made = (
            arrays.with_stated_dtype(f".{called_name(arguments.node)}", arguments)
            if arguments.keywords
            else ()
        )
        return made or strings.unknown_result(arguments, unknown_from(callee))


_VECTOR_MAKERS = ("pyopencl.cltypes.make_", "pyopencl.array.vec.make_")


def call_targets(callee: Instance | Made, arguments: Arguments) -> Options:
    """Returns each callee, with its arguments, to which a callable object hands the call."""
    if isinstance(callee, Instance):
        return then(objects.class_member(callee, "__call__") or (), lambda f: only((f, arguments)))
    first = callee.arguments
    whole = replace(
        arguments,
        positional=replace(first.positional, items=first.positional.items[1:])
        + arguments.positional,
        keywords=first.keywords | arguments.keywords,
        has_more_keywords=first.has_more_keywords or arguments.has_more_keywords,
    )
    return then(first.options(0), lambda inner: only((inner, whole)))


def _method(owner: Any, name: str, arguments: Arguments) -> Options:
    match owner:
        case Str(is_path=True):
            return standard_library.path_method(owner, name, arguments)
        case Str():
            return strings.method(owner, name, arguments)
        case Items() | Table():
            return containers.method(owner, name, arguments)
        case Memory() | Scalar():
            return arrays.method(owner, name, arguments)
        case Program():
            return gpu_libraries.program_method(owner, name, arguments)
        case Kernel():
            return gpu_libraries.kernel_method(owner, name, arguments)
        case Made():
            return standard_library.made_method(owner, name, arguments)
    if name == "data_ptr":  # Of a PyTorch tensor.
        return only(Number(int, is_presumed=True))
    return gpu_libraries.looked_up(only(owner), arguments, 0)


def _inherited(frame: Frame, name: str) -> Options:
    if not (own := objects.self_of(frame.scope)):
        return UNKNOWN

    def found(owner: object) -> Options:
        is_known = isinstance(owner, Instance)
        return (is_known and objects.class_member(owner, name, class_of(frame.scope))) or UNKNOWN  # type: ignore[arg-type]

    return then(frame.reader.parameter(own, frame), found)
