"""Types and expressions as plain data. D's grammar cannot tell the two apart, so both are terms."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from tree_sitter import Node

from abi_lsp.languages.d.lexing import MASK
from abi_lsp.languages.syntax.trees import node_text, spelling

Form = Literal[
    "name",
    "root",  # `.word`, looked up from the module.
    "member",
    "instance",  # The template, then its arguments.
    "call",
    "basic",
    "qualified",
    "pointer",
    "slice",
    "index",  # A static array or an associative one, depending on the second part.
    "vector",
    "callable",  # `word` is `function` or `delegate`.
    "typeof",
    "integer",
    "string",
    "list",
    "unary",
    "binary",
    "ternary",
    "cast",
    "is",  # `is(A == B)`
    "opaque",  # Beyond us. `word` says why.
]


class Term(NamedTuple):
    form: Form
    word: str = ""
    parts: tuple["Term", ...] = ()


BASIC_TYPES = frozenset(
    """void bool byte ubyte short ushort int uint long ulong char wchar dchar float double real
    cent ucent ifloat idouble ireal cfloat cdouble creal noreturn""".split()  # noqa: SIM905
)
_ALIASED_KEYWORDS = ("identifier", "size_t", "ptrdiff_t", "string", "wstring", "dstring", "this")
_MAX_DEPTH = 64
_LEVELS = ("||", "&&", "|", "^", "&", "== != < <= > >=", "<< >> >>>", "+ -", "* / %", "^^")
_PRECEDENCE = {symbol: rank for rank, level in enumerate(_LEVELS) for symbol in level.split()}
_WRAPPERS = (
    *("expression", "expression_list", "index"),
    *("template_argument", "named_argument", "type_specialization"),
)
_TOO_DEEP = Term("opaque", "an expression is nested too deeply")


def read_terms(nodes: Sequence[Node], depth: int = 0) -> Term:
    """Reads one term that the grammar leaves as a run of siblings, as `const a.B!int*[3]`."""
    if depth > _MAX_DEPTH or len(nodes) > 4 * _MAX_DEPTH:
        return _TOO_DEEP
    if len(nodes) == 1:
        return read_term(nodes[0], depth)
    outer, rest = split_qualifiers(nodes)
    term: Term | None = None
    pending = iter(rest)
    for node in pending:
        match node.type:
            case "type_ctor":
                next(pending, None)
                inner = read_terms(_until(pending, ")"), depth + 1)
                term = Term("qualified", node_text(node), (inner,))
            case "(" if term is None:
                term = read_terms(_until(pending, ")"), depth + 1)
            case ".":
                term = _member(term, next(pending, node), depth)
            case "*" if term:
                term = Term("pointer", "", (term,))
            case "[" if term:
                inside = _until(pending, "]")
                index = (read_terms(inside, depth + 1),) if inside else ()
                term = Term("index" if index else "slice", "", (term, *index))
            case "function" | "delegate":
                term = Term("callable", node.type)
            case "parameters" | "at_attribute" | "member_function_attribute" | "pure" | "nothrow":
                pass
            case _ if term is None:
                term = read_term(node, depth + 1)
            case _:
                return _opaque(nodes)
    return qualified(term, outer) if term else _opaque(nodes)


def read_term(node: Node, depth: int = 0) -> Term:
    kind, children, depth = node.type, node.children, depth + 1
    if kind in _ALIASED_KEYWORDS:
        return Term("name", node_text(node))
    if kind in BASIC_TYPES:
        return Term("basic", kind)
    if depth > _MAX_DEPTH:
        return _TOO_DEEP
    match kind:
        case "type" | "property_expression" | "primary_expression" | "index_expression":
            return read_terms(children, depth)
        case _ if kind in _WRAPPERS:
            return read_terms(children, depth)
        case "int_literal" | "char_literal" | "true" | "false":
            return Term("integer", node_text(node))
        case "string_literal" if (text := node_text(node))[0] == text[
            -1
        ] == '"' and MASK not in text:
            return Term("string", text[1:-1])
        case "template_instance":
            return _instance(Term("name", node_text(children[0])), node, depth)
        case "vector_type":
            return Term("vector", "", (read_terms(children[2:-1], depth),))
        case "typeof_expression":
            is_null = spelling(children[2]) == "null"
            inner = read_terms(children[2:-1], depth)
            return Term("basic", "typeof(null)") if is_null else Term("typeof", "", (inner,))
        case "array_literal":
            return Term("list", "", read_list(node, depth))
        case "unary_expression" | "binary_expression" | "cast_expression" | "call_expression":
            return _operation(node, depth)
        case "ternary_expression":
            runs = split_at(children, "?", ":")
            return Term("ternary", "", tuple(read_terms(run, depth) for run in runs))
        case "is_expression" if len(children) == 6 and children[3].type == "==":
            return Term("is", "", (read_term(children[2], depth), read_term(children[4], depth)))
    return _opaque([node])


def read_list(node: Node, depth: int = 0) -> tuple[Term, ...]:
    """Returns the comma-separated terms between the node's brackets."""
    return tuple(read_terms(run, depth) for run in split_at(node.children[1:-1], ",") if run)


def split_qualifiers(nodes: Sequence[Node]) -> tuple[list[str], Sequence[Node]]:
    """Returns the leading qualifiers without parentheses, and the nodes that they apply to."""
    count = 0
    while count + 1 < len(nodes) and nodes[count].type == "type_ctor":
        if nodes[count + 1].type == "(":
            break
        count += 1
    return [node_text(node) for node in nodes[:count]], nodes[count:]


def qualified(term: Term, words: Sequence[str]) -> Term:
    for word in words:
        term = Term("qualified", word, (term,))
    return term


def subterms(term: Term) -> Iterator[Term]:
    pending = [term]
    while pending:
        yield (term := pending.pop())
        pending += term.parts


def _member(owner: Term | None, node: Node, depth: int) -> Term:
    is_instance = node.type == "template_instance"
    name = node_text(node.children[0] if is_instance else node)
    term = Term("member", name, (owner,)) if owner else Term("root", name)
    return _instance(term, node, depth) if is_instance else term


def _instance(template: Term, node: Node, depth: int) -> Term:
    after_mark = node.children[1].children[1:]
    runs = split_at(after_mark[1:-1], ",") if after_mark[0].type == "(" else [after_mark]
    return Term("instance", "", (template, *(read_terms(run, depth) for run in runs if run)))


def _operation(node: Node, depth: int) -> Term:
    """Reads a chain of operators and groups it again, as the grammar ranks some wrongly."""
    operands, symbols = _chain([node], depth)
    return _TOO_DEEP if len(symbols) > _MAX_DEPTH else _grouped(operands, symbols)


def _chain(nodes: Sequence[Node], depth: int) -> tuple[list[Term], list[str]]:
    if len(nodes) != 1 or depth > _MAX_DEPTH:
        return [read_terms(nodes, depth)], []
    kind, children, depth = nodes[0].type, nodes[0].children, depth + 1
    if kind == "binary_expression":
        parts = children[0].children
        at = next((i for i, part in enumerate(parts) if part.type in _PRECEDENCE), None)
        if at is None:
            return [_opaque(nodes)], []
        left, right = _chain(parts[:at], depth), _chain(parts[at + 1 :], depth)
        return left[0] + right[0], [*left[1], parts[at].type, *right[1]]
    if kind == "unary_expression":
        (first, *rest), symbols = _chain(children[1:], depth)
        return [Term("unary", children[0].type, (first,)), *rest], symbols
    if kind == "cast_expression":
        if children[2].type != "type":
            return [_opaque(nodes)], []
        (first, *rest), symbols = _chain(children[4:], depth)
        return [Term("cast", "", (read_term(children[2], depth), first)), *rest], symbols
    if kind == "call_expression":
        callee, arguments = read_terms(children[:-1], depth), read_list(children[-1], depth)
        if callee.form == "pointer" and len(arguments) == 1:  # How it may read `a.b * (c)`.
            return [callee.parts[0], arguments[0]], ["*"]
        return [Term("call", spelling(nodes[0]), (callee, *arguments))], []
    return [read_term(nodes[0], depth)], []


def _grouped(operands: Sequence[Term], symbols: Sequence[str]) -> Term:
    if not symbols:
        return operands[0]
    lowest = min(map(_PRECEDENCE.__getitem__, symbols))
    places = [index for index, symbol in enumerate(symbols) if _PRECEDENCE[symbol] == lowest]
    at = places[0 if symbols[places[0]] == "^^" else -1]
    left = _grouped(operands[: at + 1], symbols[:at])
    right = _grouped(operands[at + 1 :], symbols[at + 1 :])
    if symbols[at] == "^^" and left.form in ("unary", "cast"):
        return Term("opaque", "`^^` after a prefix operator is not evaluated")
    as_type = _with_suffixes(Term("pointer", "", (left,)), right) if symbols[at] == "*" else None
    return as_type or Term("binary", symbols[at], (left, right))


def _with_suffixes(type_: Term, suffixes: Term) -> Term | None:
    """Returns the type meant by a template argument like `T*[3]`, which parses as a product."""
    form, _, parts = suffixes
    if form == "list" and len(parts) <= 1:
        return Term("index" if parts else "slice", "", (type_, *parts))
    if form in ("index", "slice") and (inner := _with_suffixes(type_, parts[0])):
        return Term(form, "", (inner, *parts[1:]))
    if form == "unary" and suffixes.word == "*":
        return _with_suffixes(Term("pointer", "", (type_,)), parts[0])
    return None


def split_at(nodes: Sequence[Node], *separators: str) -> list[list[Node]]:
    runs: list[list[Node]] = [[]]
    for node in nodes:
        if node.type in separators:
            runs.append([])
        else:
            runs[-1].append(node)
    return runs


def _until(pending: Iterator[Node], closer: str) -> list[Node]:
    return list(takewhile(lambda node: node.type != closer, pending))


def _opaque(nodes: Sequence[Node]) -> Term:
    text = " ".join(map(spelling, nodes))
    shown = text if len(text) <= 40 else text[:39] + "…"
    return Term("opaque", f"`{shown}` needs compile-time evaluation")
