"""From instantiations back to the text that they came from."""

import re

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Unit


def written_record(record: cx.Cursor, unit: Unit) -> cx.Cursor:
    """Returns the definition whose text lists the members: for an instantiation, its template's."""
    while (template := cx.template_of(record)).node:
        if record.kind == CursorKind.PARTIAL_SPECIALIZATION and not _is_same_text(record, template):
            break
        if _is_explicit_specialization(record, unit):
            break
        defined = cx.definition(template)
        record = defined if defined.node else template
    return record


def template_arguments(function: cx.Cursor, name: str) -> str:
    """Returns `<float, 4>` for an instantiation of a function template, else nothing."""
    if cx.template_of(function).kind != CursorKind.FUNCTION_TEMPLATE:
        return ""
    printed = cx.printed(function)
    if not (found := re.search(rf"(?<!\w){re.escape(name)}\s*<", printed)):
        return ""
    depth = 0
    for bracket in _ANGLE.finditer(printed, found.end() - 1):
        depth += 1 if bracket[0] == "<" else -1
        if depth == 0:
            return without_folders(printed[found.end() - 1 : bracket.end()])
    return ""


def is_in_template(declaration: cx.Cursor) -> bool:
    """Returns whether it, or a class around it, is a class template or an instantiation of one."""
    while declaration.kind in kinds.RECORDS | kinds.CLASS_TEMPLATES:
        if declaration.kind in kinds.CLASS_TEMPLATES or cx.template_of(declaration).node:
            return True
        declaration = cx.parent(declaration)
    return False


def involves_explicit_specialization(function: cx.Cursor, unit: Unit) -> bool:
    """Returns whether a type that it is instantiated for is local to a `template <>` one."""
    indexes = range(cx.function_argument_count(function))
    pending = [cx.function_argument_type(function, index) for index in indexes]
    type_ = cx.canonical(cx.type_of(function))
    pending += [cx.parameter_type(type_, index) for index in range(cx.parameter_count(type_))]
    seen = set()
    while pending:
        type_ = cx.canonical(pending.pop())
        if not type_.node or type_.node in seen:
            continue
        seen.add(type_.node)
        indexes = range(cx.template_argument_count(type_))
        pending += [cx.pointee(type_), *(cx.template_argument_type(type_, at) for at in indexes)]
        scope, is_local = cx.declaration_of(type_), False
        while (scope := cx.parent(scope)).kind in kinds.RECORDS | kinds.FUNCTIONS:
            is_local |= scope.kind in kinds.FUNCTIONS
            if is_local and _is_explicit_specialization(scope, unit):
                return True
            pending.append(cx.type_of(scope))
    return False


def _is_explicit_specialization(declaration: cx.Cursor, unit: Unit) -> bool:
    path, start, _ = unit.extent(declaration)
    return lexer.leading_spellings(unit.text(path), start, 3) == [b"template", b"<", b">"]


def is_closure(record: cx.Cursor) -> bool:
    return cx.spelling(record).startswith("(lambda at ")  # libclang has no query for it.


def without_folders(spelling: str) -> str:
    """Drops the folders from `(lambda at /a/b/c.hip:3:9)` and its like."""
    return _FOLDERS.sub(" at ", spelling) if " at " in spelling else spelling


# These match what libclang prints, which holds paths that no lexer could take apart.
_ANGLE = re.compile(r"<|(?<!-)>")
_FOLDERS = re.compile(r" at (?:[A-Za-z]:)?[^:]*[/\\](?=[^/\\]+:\d+:\d+\))")


def _is_same_text(one: cx.Cursor, other: cx.Cursor) -> bool:
    return cx.location(one).encoded == cx.location(other).encoded
