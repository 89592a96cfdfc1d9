"""Reads the signature of a kernel or device function."""

import re

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import Attributes, attributes_of
from abi_lsp.languages.c_family.libclang.kernels import KERNEL_ATTRIBUTES
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.templates import (
    involves_explicit_specialization,
    is_in_template,
    template_arguments,
    without_folders,
)
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.parse.single_parse import DoubtfulHead
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.languages.c_family.recovery.function_heads import (
    Head,
    checked_head,
    doubtful_head,
    may_be_hidden_kernel,
    parameter_cursors,
)
from abi_lsp.languages.c_family.signatures.builtins import builtin_arguments, builtin_name
from abi_lsp.languages.c_family.signatures.type_reader import TypeReader
from abi_lsp.languages.c_family.signatures.work_groups import with_block_limits
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.resources.interruption import stop_if_requested
from abi_lsp.source.texts import HOLE_PREFIX
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.targets import Compiler
from gpu_abi.model.types import Pointer, Space, Unresolved
from gpu_abi.symbols import nvcc_symbol

_CLOSURE_SCOPE = re.compile(r"\(lambda at [^()]*\)::$")
_OPERATOR = re.compile(r"operator\b")
_TEMPLATE_PARENTS = kinds.CLASS_TEMPLATES | {CursorKind.FUNCTION_TEMPLATE}


class FunctionReader:
    def __init__(
        self, parsed: Parsed, request: ParseRequest, damage: Damage, types: TypeReader
    ) -> None:
        self._parsed = parsed
        self._unit = parsed.unit
        self._request = request
        self._damage = damage
        self._types = types
        self._known: dict[int, Signature | None] = {}
        self._scopes: dict[int, tuple[str, bool]] = {}

    def read(self, function: cx.Cursor) -> Signature | None:
        """Returns None for a function that does not run on the device."""
        if function.node not in self._known:
            self._known[function.node] = self._read(function)
        return self._known[function.node]

    def is_kernel(self, function: cx.Cursor) -> bool:
        return self._is_kernel(function, attributes_of(function))

    def doubt_about(self, function: cx.Cursor) -> DoubtfulHead | None:
        """Returns the unknown macros that were left out of its head, if there are any."""
        heads = self._parsed.doubtful_heads
        return heads.get(self._unit.position(function)) if heads else None

    def _is_kernel(self, function: cx.Cursor, attributes: Attributes) -> bool:
        if self._request.language.is_single_source:
            is_marked = CursorKind.GLOBAL_ATTRIBUTE in attributes.kinds
        else:
            is_marked = attributes.has(*KERNEL_ATTRIBUTES)
        return is_marked or self._damage.has_lost_kernel_mark(function)

    def _read(self, function: cx.Cursor) -> Signature | None:
        stop_if_requested()
        language = self._request.language
        attributes = attributes_of(function)
        is_kernel = self._is_kernel(function, attributes)
        is_device = CursorKind.DEVICE_ATTRIBUTE in attributes.written_kinds
        if not (is_kernel or is_device or not language.is_single_source):
            return None
        scope, is_dependent = self._scope(cx.parent(function))
        if cx.is_deleted(function) or _CLOSURE_SCOPE.search(scope):
            return None
        is_template = is_dependent or function.kind == CursorKind.FUNCTION_TEMPLATE
        head = self._head(function, is_kernel)
        if self._damage.exists:
            if not is_kernel and may_be_hidden_kernel(function, language, self._unit, self._damage):
                return None
            head = checked_head(head, function, language, self._unit, self._damage)
        name, owner = cx.spelling(function), cx.parent(function)
        arguments = template_arguments(function, name)
        if doubt := self.doubt_about(function):
            if doubt.may_hide_kernel and not (is_kernel or is_device):
                return None
            name = doubt.written_name or name
            head = doubtful_head(head, doubt, self._unit.position(function)[0], self._damage)
        # In a class template, libclang spells a constructor or a destructor as `Box<T>`.
        kind = cx.templated_kind(function) if function.kind in _TEMPLATE_PARENTS else function.kind
        is_special = kind in (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR)
        of_class = name.removeprefix("~").removeprefix(cx.spelling(owner)) if is_special else ""
        is_internal = cx.linkage(function) != kinds.EXTERNAL_LINKAGE
        stem = cx.mangled_name(function) if head.is_certain and not is_template else ""
        signature = Signature(
            name=name + arguments,
            language=language,
            is_kernel=is_kernel,
            parameters=(*self._this(function), *head.parameters),
            result=None if is_kernel else head.result,
            symbol=self._symbol(function, stem, is_kernel, is_internal),
            symbol_stem=stem,
            is_variadic=head.is_variadic,
            is_internal=is_internal,
            is_inline=bool(cx.is_inline(function)),
            is_only_declared=not _is_defined(function),
            is_force_inlined=attributes.has("always_inline", "forceinline"),
            kept_call_cause=self._kept_call_cause(function, attributes, is_internal),
            span=self._unit.name_span(function),
            scope=scope,
            is_template=is_template,
            template_arguments=of_class + arguments,
            is_in_template=is_in_template(owner),
            is_operator=bool(_OPERATOR.match(name)),
        )
        if not is_kernel or not attributes.names:
            return signature
        head_span = self._unit.extent(function)._replace(end=self._unit.position(function)[1])
        is_doubtful = self._damage.text_cause(head_span) or self._damage.conditional_cause(
            head_span
        )
        family = self._request.toolchain.target.family
        return (
            signature if is_doubtful else with_block_limits(function, signature, self._unit, family)
        )

    def _head(self, function: cx.Cursor, is_kernel: bool) -> Head:
        written = cx.type_of(function)
        type_ = cx.canonical(written)
        cursors = parameter_cursors(function)
        parameters = []
        for index, cursor in enumerate(cursors):
            passed = cx.parameter_type(type_, index)
            declared = cx.type_of(cursor)
            # A record is read as it is written, since nvcc heeds its template arguments' typedefs.
            is_as_declared = passed.kind in (TypeKind.INVALID, TypeKind.RECORD)
            resolved = self._types.read(declared if is_as_declared else passed)
            attributes = attributes_of(cursor)
            if attributes.has("pass_object_size", "pass_dynamic_object_size"):
                resolved = Unresolved("`pass_object_size` adds an argument that is not modelled")
            name = cx.spelling(cursor)
            span = self._unit.name_span(cursor) if name else self._unit.extent(cursor)
            if is_kernel and isinstance(resolved, Pointer) and not resolved.scalar:
                resolved = self._types.with_written_int(resolved, declared)
            parameter = Parameter(name, resolved, self._types.spell(declared), span)
            if is_kernel:
                parameter = parameter._replace(
                    pointee=self._types.pointee(passed),
                    builtin="" if isinstance(resolved, Pointer) else builtin_name(declared),
                    builtin_arguments=builtin_arguments(parameter.spelling),
                    rejection=self._damage.rejection(cursor),
                    is_grid_constant=attributes.has("grid_constant"),
                    may_be_several=parameter.spelling.endswith("...") or HOLE_PREFIX in name,
                )
            parameters.append(parameter)
        result = None
        if (returned := cx.result_type(type_)).kind != TypeKind.VOID:
            spelling = self._types.spell(cx.result_type(written))
            span = self._unit.name_span(function)
            returned = cx.result_type(written) if returned.kind == TypeKind.RECORD else returned
            result = Parameter("", self._types.read(returned), spelling, span)
        is_variadic = type_.kind == TypeKind.FUNCTION and bool(cx.is_variadic(type_))
        return Head(tuple(parameters), result, is_variadic)

    def _this(self, function: cx.Cursor) -> tuple[Parameter, ...]:
        is_template = function.kind == CursorKind.FUNCTION_TEMPLATE
        kind = cx.templated_kind(function) if is_template else function.kind
        if kind not in kinds.METHODS or cx.is_static_method(function):
            return ()
        if cx.parameter_count(cx.type_of(function)) and "(this " in cx.printed(function):
            return ()  # The object is an ordinary first parameter.
        space = Space.DEFAULT
        if self._request.language is Language.OPENCL:
            qualifier = re.search(r"\)[^()]*__(\w+)[^()]*$", cx.type_spelling(cx.type_of(function)))
            space = Space(qualifier[1]) if qualifier else Space.PRIVATE
        owner = cx.spelling(cx.parent(function))
        pointer = self._types.pointer(space)
        return (Parameter("this", pointer, f"{without_folders(owner)} *", is_this=True),)

    def _symbol(
        self, function: cx.Cursor, stem: str, is_kernel: bool, is_internal: bool
    ) -> str | None:
        request = self._request
        if (
            not stem
            or HOLE_PREFIX in stem
            or (self._parsed.has_bundled_library and "St3__1" in stem)
        ):
            return None
        if request.toolchain.compiler is Compiler.NVCC:
            is_hashed = is_internal and not is_kernel
            symbol = None if is_hashed else nvcc_symbol(stem, is_relocatable=request.is_relocatable)
            # nvcc's back references depend on the depth of templates, which the stem then hides.
            is_changed = symbol not in (None, stem.replace("_ZL", "_Z", 1))
            is_open = is_changed and involves_explicit_specialization(function, self._unit)
            return None if is_open else symbol
        # For relocatable code, clang makes such a kernel visible under a hash of the command.
        return None if is_kernel and is_internal and request.is_relocatable else stem

    def _kept_call_cause(
        self, function: cx.Cursor, attributes: Attributes, is_internal: bool
    ) -> str:
        if attributes.has("noinline", "optnone"):
            return "the function is `noinline`"
        if cx.is_virtual_method(function):
            return "the function is virtual"
        if self._request.is_relocatable and not is_internal:
            if not cx.is_inline(function) and not cx.template_of(function).node:
                return "other files can call it as relocatable device code"
        return ""

    def _scope(self, parent: cx.Cursor) -> tuple[str, bool]:
        """Returns the qualifier of a name in `parent`, and whether that is in a template."""
        if not parent.node or parent.kind == CursorKind.UNIT:
            return "", False
        if parent.node not in self._scopes:
            outer, is_dependent = self._scope(cx.parent(parent))
            if parent.kind in kinds.RECORDS:
                outer = without_folders(cx.type_spelling(cx.type_of(parent))) + "::"
            elif name := cx.spelling(parent):
                outer += f"{name}::"
            self._scopes[parent.node] = outer, is_dependent or parent.kind in _TEMPLATE_PARENTS
        return self._scopes[parent.node]


def _is_defined(function: cx.Cursor) -> bool:
    template = cx.template_of(function)
    return bool(cx.definition(function).node or (template.node and cx.definition(template).node))
