"""What forbids reordering a struct where only the text can tell. There, any doubt does."""

import re
from collections.abc import Sequence

from abi_lsp.languages.c_family.rewrite.related_names import mentioned
from abi_lsp.languages.syntax.field_texts import code_of
from abi_lsp.source.edits import Refusal

_VARIABLE_TEMPLATE = re.compile(
    rb"\btemplate\s*<[^;{}]*?>(?![^;{}]*\b(?:struct|class|union)\b)[^;{}()=]*?\b(\w+)\s*"
    rb"(?:=[^;{}()]*)?\{\s*[^}\s]"
)
_INSTANCE = re.compile(rb"\b(\w+)\s*<(?=([^;()]*))")


def refuse_hidden_lists(name: str, names: set[bytes], texts: Sequence[bytes]) -> None:
    """libclang shows neither a macro that is not expanded nor a variable template's value."""
    code = b"\n".join(map(code_of, texts))
    in_macro = rb"#[ \t]*define\b(?:.*\\\r?\n)*.*\b%b\b[ \t)]*(?:\w+\s*=?\s*)?\{\s*[^\s}.]"
    if re.search(in_macro % re.escape(name.encode()), code):
        raise Refusal(f"a macro initialises a `{name}` by position")
    variables = set(_VARIABLE_TEMPLATE.findall(code))
    for use in _INSTANCE.finditer(code) if variables else ():
        if use[1] in variables and mentioned(use[2], names):
            raise Refusal(f"the variable template `{use[1].decode()}` may initialise it")
