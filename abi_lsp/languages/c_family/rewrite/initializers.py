"""Rewrites the initialisers that depend on the order of a record's fields, or refuses."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.rewrite import effects
from abi_lsp.languages.c_family.rewrite.lists import comments_following, item_spans, permuted_items
from abi_lsp.languages.c_family.rewrite.record_change import RecordChange, RecordTypes
from abi_lsp.languages.c_family.rewrite.search import has_word
from abi_lsp.languages.c_family.rewrite.tree import Node, bare, parts_of
from abi_lsp.source.edits import Edit
from gpu_abi.model.source import Span

Order = Sequence[int | None]  # The old index of each field; None for a new one.

_LISTS = frozenset({CursorKind.INITIALIZER_LIST, CursorKind.PARENTHESIZED_LIST})
_POSITIONAL = _LISTS | {CursorKind.UNEXPOSED_DECL}
_AGGREGATES = kinds.ARRAY_TYPES | {TypeKind.RECORD, TypeKind.VECTOR, TypeKind.EXT_VECTOR}


class Initializers:
    """Those of one translation unit."""

    def __init__(
        self, change: RecordChange, types: RecordTypes, names: Sequence[bytes], order: Order
    ) -> None:
        self._change = change
        self._types = types
        self._tree = types.tree
        self._order = order
        self._ranks = {names[old]: new for new, old in enumerate(order) if old is not None}
        self._is_c = not types.tree.parsed.is_cxx

    def edits(self, declarations: Sequence[Node]) -> Iterator[Edit]:
        tree, types = self._tree, self._types
        untyped: list[tuple[Node, Node]] = []
        instances = [Node(tree, cursor) for cursor in tree.instances()]
        for top in declarations:
            is_written = not tree.is_instance(top.cursor)
            for node in top.walk():
                if types.involves(node.type) and node.kind == CursorKind.DECL_REF:
                    instances += _instantiated_values(node.target)
                elif is_written and node.kind in _LISTS and _is_untyped(node):
                    untyped += [(top, node)] * (not self._calls_other_constructor(node))
                elif is_written and self._awaits_arguments(node):
                    raise node.refusal("a template may initialise it by position with parentheses")
                elif is_written and node.kind in _POSITIONAL:
                    yield from self._in_use(node, is_instance=False)
                elif is_written and node.kind == CursorKind.CONSTRUCTOR:
                    yield from self._in_constructor(node)
        # A class template's default values are in none of its functions.
        generic = (each for each in types.holders if cx.template_of(cx.declaration_of(each)).node)
        instances += [Node(tree, field) for each in generic for field in cx.fields(each)]
        typed = {node.place for instance in instances for node in self._in_instance(instance)}
        for top, node in untyped:
            if node.operands and node.place not in typed:
                is_named = has_word(top.text, self._change.names.where_seen)
                if is_named or any(types.involves(each.type) for each in top.walk()):
                    raise node.refusal("an initialiser has a type that is not known yet")

    def _calls_other_constructor(self, list_: Node) -> bool:
        """Inside another list, the arguments of a constructor have no type."""
        outer = list_.parent
        if not outer or outer.kind != CursorKind.INITIALIZER_LIST or _is_untyped(outer):
            return False
        return not self._types.involves(outer.type)

    def _awaits_arguments(self, node: Node) -> bool:
        """Whether a struct with no constructor is made from values of types not known yet."""
        is_call = node.kind == CursorKind.CALL and node.target.kind not in kinds.FUNCTIONS
        is_list = node.kind == CursorKind.IMPLICIT and not node.type.node
        made = node if is_call else node.parent if is_list else None
        if not (made and self._types.is_ours(made.type) and len(node.operands) > 1):
            return False
        is_through_pointer = is_call and node.children[0].kind in kinds.EXPRESSIONS
        methods = (each for each in cx.methods(bare(made.type)) if not cx.is_defaulted(each))
        return not is_through_pointer and all(
            each.kind != CursorKind.CONSTRUCTOR for each in methods
        )

    def _in_instance(self, instance: Node) -> Iterator[Node]:
        """Yields its lists. They may need no edit but the one that the template's text gets."""
        tree, (path, start, end) = self._tree, instance.span
        errors = (e for e in tree.parsed.errors if tree.name_of(e.path) == path)
        if cx.is_invalid(instance.cursor) or any(start <= e.offset <= end for e in errors):
            if self._types.involves(instance.type):
                raise instance.refusal("an error in a template may hide an initialiser")
        for cursor in cx.descendants(instance.cursor, _POSITIONAL):
            node = Node(tree, cursor)
            if node.kind not in _LISTS or not _is_untyped(node):
                if instance.is_in_library and self._types.is_ours(node.type) and node.operands[1:]:
                    user = tree.reach.shown(tree.request.path)
                    raise node.refusal(f"{user} has a library take its fields by position")
                self._in_use(node, is_instance=True)
                yield node

    def _in_use(self, node: Node, *, is_instance: bool) -> frozenset[Edit]:
        types = self._types
        if node.kind == CursorKind.UNEXPOSED_DECL:
            if node.name.startswith(b"[") and types.derives(node.type):
                raise node.refusal("a structured binding names the fields by position")
            return frozenset()
        items, is_ours = node.operands, types.is_ours(node.type)
        is_blank = not items or _is_zero(items)
        if (
            is_blank
            and not is_instance
            and types.holds(node.type)
            and node.kind == CursorKind.INITIALIZER_LIST
        ):
            # Under other flags the macro may stand for values.
            if lexer.spellings(node.text) not in ([b"{", b"}"], [b"{", b"0", b"}"]):
                raise node.refusal("a list comes from a macro or holds conditional code")
        if not items or (
            len(items) == 1 and bare(items[0].inner().type).node == bare(node.type).node
        ):
            return frozenset()
        if is_ours and node.kind == CursorKind.PARENTHESIZED_LIST:
            raise node.refusal("it is initialised by position with parentheses")
        if types.holds(node.type):
            self._refuse_elided_braces(node)
        if is_ours and self._is_c and (_is_zero(items) or all(map(_is_designated, items))):
            return frozenset()
        return self._change.claim(
            node, self._in_list(node) if is_ours else (), is_instance=is_instance
        )

    def _in_list(self, list_: Node) -> Iterator[Edit]:
        items, code = list_.operands, list_.tokens
        spans = item_spans(items, list_)
        first, last = code.index(spans[0].start), code.index(spans[-1].end)
        is_closed = b"}" in (code[last].text, code[last + 1].text)
        if not list_.is_written_out or code[first - 1].start != list_.place[1] or not is_closed:
            raise list_.refusal("a list comes from a macro or holds conditional code")
        if code[last].text == b"," and code[last + 1].text != b"}":
            raise list_.refusal("a list comes from a macro or holds conditional code")
        if all(map(_is_designated, items)):
            names = [item.children[0].name for item in items]
            yield from self._sorted(list_, spans, names, [item.operands[-1] for item in items])
            return
        if any(map(_is_designated, items)):
            raise list_.refusal("an initialiser mixes designators with positions")
        bases, fields = len(cx.bases(bare(list_.type))), cx.fields(bare(list_.type))
        places = spans[bases:]
        given = {index: code.text[span.start : span.end] for index, span in enumerate(places)}
        if not given:
            return
        ranks = [self._order.index(index) for index in given]
        effects.refuse_reordering([effects.effect_of(each) for each in items[bases:]], ranks, list_)
        sources = [old if old in given else None for old in self._order[: max(ranks) + 1]]
        values = [
            self._zero(None if old is None else fields[old], list_)
            if source is None
            else given[source]
            for old, source in zip(self._order, sources, strict=False)
        ]
        # The items keep their places, and the last place takes any that are new.
        count = len(places) - 1
        values[count:] = [b", ".join(values[count:])]
        for index, (place, value) in enumerate(zip(places, values, strict=True)):
            if value != given[index]:
                yield Edit(place, value)
        yield from comments_following(code, places, [*sources[:count], sources[-1]])

    def _in_constructor(self, constructor: Node) -> list[Edit]:
        if not self._types.is_ours(cx.type_of(cx.parent(constructor.cursor))):
            return []
        parts, code = constructor.children, constructor.tokens
        named = [i for i, part in enumerate(parts) if part.kind == CursorKind.FIELD_REF]
        fields, values = [parts[i] for i in named], [parts[i + 1] for i in named]
        if any(map(reads_fields, values)):
            raise constructor.refusal("a constructor initialises one field from another")
        if not all(field.is_written_out for field in fields):
            raise constructor.refusal("a constructor comes from a macro")
        record = Node(self._tree, cx.parent(constructor.cursor))
        self._refuse_evaluation(
            record, {f.name: v for f, v in zip(fields, values, strict=True)}, constructor
        )
        spans = [
            Span(path, start, code[code.find(code.index(start) + 2)].end)
            for path, start in (field.place for field in fields)
        ]
        if spans and b"#" in code.spellings(spans[0].start, spans[-1].end):
            raise constructor.refusal("a constructor holds conditional code")
        return self._sorted(constructor, spans, [field.name for field in fields], ())

    def _refuse_evaluation(self, record: Node, values: dict[bytes, Node], where: Node) -> None:
        fields = [child for child in record.children if child.kind == CursorKind.FIELD]
        found = [
            max(effect_of_field(field), effects.effect_of(values[field.name]))
            if field.name in values
            else effect_of_field(field)
            for field in fields
        ]
        effects.refuse_reordering(found, [self._ranks[field.name] for field in fields], where)

    def _sorted(
        self, around: Node, spans: Sequence[Span], names: Sequence[bytes], values: Sequence[Node]
    ) -> list[Edit]:
        ranks = [self._ranks[name] for name in names]
        effects.refuse_reordering(
            list(map(effects.effect_of, values)), ranks[: len(values)], around
        )
        return permuted_items(
            around.tokens, spans, sorted(range(len(spans)), key=ranks.__getitem__)
        )

    def _zero(self, field: cx.Cursor | None, list_: Node) -> bytes:
        """Returns the value of a field that was left out, but now comes before one that was not."""
        if self._is_c:
            return b"{0}" if field is None or bare(cx.type_of(field)).kind in _AGGREGATES else b"0"
        if field and default_of(Node(self._tree, field)):
            raise list_.refusal(f"an initialiser relies on the default of `{cx.spelling(field)}`")
        return b"{}"

    def _refuse_elided_braces(self, list_: Node) -> None:
        """Without its own braces, an aggregate takes several items, and which cannot be told."""
        items, type_ = list_.operands, bare(list_.type)
        is_array = type_.kind in kinds.ARRAY_TYPES
        wanted = [bare(cx.element(type_))] * len(items) if is_array else parts_of(type_)
        if any(_is_designated(a) and not _is_designated(b) for a, b in pairwise(items)):
            raise list_.refusal("an initialiser mixes designators with positions")
        for position, item in enumerate(items):
            member = wanted[position] if position < len(wanted) else None
            if _is_designated(item):
                fields = [child for child in item.children if child.kind == CursorKind.FIELD_REF]
                if len(fields) > 1 and not self._is_c:
                    raise list_.refusal("an initialiser has nested designators")
                member, item = bare(fields[-1].type) if fields else wanted[0], item.operands[-1]
            value = item.inner()
            is_whole = value.kind in (*_LISTS, CursorKind.STRING) or (
                member and member.node in (bare(item.type).node, bare(value.type).node)
            )
            if not member or (member.kind in _AGGREGATES and not is_whole and not _is_zero(items)):
                raise list_.refusal("an initialiser leaves out inner braces")


def default_of(field: Node) -> Node | None:
    """An array's length is an operand too."""
    has_default = cx.printed(field.cursor, initializers=True) != cx.printed(field.cursor)
    return field.operands[-1] if has_default and field.operands else None


def effect_of_field(field: Node) -> effects.Effect:
    """Returns what happens when the field is made, copied or destroyed with no value given."""
    default = default_of(field)
    own = effects.effect_of(default) if default else effects.Effect.NONE
    return max(own, effects.effect_of_lifetime(field.type, field.tree))


def reads_fields(value: Node) -> bool:
    """Through `this`, written or not. A member of another object has that as its operand."""
    uses = value.walk({CursorKind.MEMBER_REF, CursorKind.THIS})
    return any(use.kind == CursorKind.THIS or not use.operands for use in uses)


def _is_designated(item: Node) -> bool:
    if item.kind != CursorKind.IMPLICIT or len(item.children) < 2:
        return False
    code = item.tokens
    return (
        item.children[0].kind == CursorKind.FIELD_REF
        or code[code.index(item.span.start)].text == b"["
    )


def _is_zero(items: Sequence[Node]) -> bool:
    only = items[0].inner()
    is_literal = (
        len(items) == 1 and only.kind == CursorKind.INTEGER and not _is_designated(items[0])
    )
    return is_literal and cx.constant_value(only.cursor) == 0


def _is_untyped(list_: Node) -> bool:
    return list_.type.kind == TypeKind.VOID or cx.size_of(list_.type) == kinds.DEPENDENT_SIZE


def _instantiated_values(named: Node) -> list[Node]:
    """Returns the default arguments or the variable, if they may come from a template."""
    is_instance = cx.template_of(named.cursor).node
    if named.kind in kinds.FUNCTIONS:
        return [e for e in named.children if e.kind == CursorKind.PARAMETER] if is_instance else []
    is_variable = named.kind in (CursorKind.VARIABLE, CursorKind.UNEXPOSED_DECL)
    # Only its name among clang's tells the instance of a variable template.
    return [named] if is_variable and (is_instance or ">" in cx.usr(named.cursor)) else []
