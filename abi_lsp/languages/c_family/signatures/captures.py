"""What the fields of clang's closures stand for. They have no names of their own."""

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.unit import spelled_at

THIS = "this"


def capture_name(field: cx.Cursor) -> str:
    """Returns the name of what is captured. The field stands where that is first used."""
    word = b"".join(spelled_at(field, 1)).decode(errors="replace")
    if word == "*":
        return THIS
    pointee = cx.pointee(cx.canonical(cx.type_of(field)))
    if pointee.kind == TypeKind.RECORD and (call := call_operator(cx.parent(field))):
        place = cx.location(field).encoded
        members = cx.descendants(call, (CursorKind.MEMBER_REF, CursorKind.THIS))
        if any(cx.location(member).encoded == place for member in members):
            return THIS
    return word


def call_operator(closure: cx.Cursor) -> cx.Cursor | None:
    """Returns the method, or for a generic lambda the template."""
    return next((each for each in cx.children(closure) if cx.spelling(each) == "operator()"), None)
