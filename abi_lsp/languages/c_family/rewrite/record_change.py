"""What all fixes to a record share: finding it, the names that lead to it, and its twins."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.rewrite.search import Role, Search, has_word
from abi_lsp.languages.c_family.rewrite.survey import Change
from abi_lsp.languages.c_family.rewrite.tree import (
    Node,
    Place,
    Tree,
    bare,
    innermost,
    parts_of,
    patterns_of,
)
from abi_lsp.languages.rewriting import Context
from abi_lsp.source.edits import Edit
from gpu_abi.model.source import Span

_RECORDS = kinds.RECORDS | kinds.CLASS_TEMPLATES
_OBJECTS = frozenset(
    {CursorKind.VARIABLE, CursorKind.PARAMETER, CursorKind.FIELD, CursorKind.UNEXPOSED_DECL}
)
_TEMPLATES = kinds.CLASS_TEMPLATES | {CursorKind.FUNCTION_TEMPLATE, CursorKind.ALIAS_TEMPLATE}
_TELLING_FIELDS = 3  # Fewer names may be the same by chance.


class RecordTypes:
    """How the types of one unit relate to the record that has a member at `anchor`."""

    def __init__(self, tree: Tree, anchor: Place, tags: set[bytes]) -> None:
        self.tree = tree
        self._anchor = anchor
        self._tags = tags
        self._ours: dict[int, bool] = {}
        self._holds: dict[int, bool] = {}
        self._involves: dict[int, bool] = {}
        self.holders: list[cx.Type] = []
        self.made_from_holders: list[cx.Type] = []  # The records for which `involves` holds.

    def is_ours(self, type_: cx.Type) -> bool:
        if (type_ := bare(type_)).kind != TypeKind.RECORD:
            return False
        if type_.node not in self._ours:
            record = Node(self.tree, cx.declaration_of(type_))
            if not cx.definition(record.cursor).node:
                return record.name in self._tags
            is_near = record.place[0] == self._anchor[0]
            members = (*cx.fields(type_), *cx.methods(type_)) if is_near else ()
            self._ours[type_.node] = self._anchor in map(self.tree.place, members)
        return self._ours[type_.node]

    def holds(self, type_: cx.Type) -> bool:
        """Whether it is the record, or has it among its bytes."""
        if (type_ := innermost(type_)).kind != TypeKind.RECORD:
            return False
        if type_.node not in self._holds:
            found = self.is_ours(type_) or any(map(self.holds, parts_of(type_)))
            self._holds[type_.node] = found
            self.holders += [type_] * found
        return self._holds[type_.node]

    def involves(self, type_: cx.Type) -> bool:
        """Whether the type is made from a holder, as a pointer, function or template instance."""
        if (type_ := innermost(type_)).node not in self._involves:
            self._involves[type_.node] = False
            self._involves[type_.node] = self.holds(type_) or any(
                map(self.involves, _made_from(type_))
            )
            is_record = type_.kind == TypeKind.RECORD
            self.made_from_holders += [type_] * (is_record and self._involves[type_.node])
        return self._involves[type_.node]

    def derives(self, type_: cx.Type) -> bool:
        """Whether it is the record or has it as a base."""
        bases = cx.bases(type_) if (type_ := bare(type_)).kind == TypeKind.RECORD else ()
        return self.is_ours(type_) or any(self.derives(cx.type_of(base)) for base in bases)


class RecordChange(Change):
    """Its anchor is the name of a member of the record."""

    has_new_layout = True  # On some host, so that a second definition would no longer match.

    def __init__(self, context: Context, member: Span) -> None:
        super().__init__(context, member)
        self._tags: set[bytes] = set()
        self._field_names: list[bytes] = []
        self._definition: Span | None = None
        self._layouts: set[object] = set()
        self._namesakes: dict[Place, object] = {}

    @abstractmethod
    def edits_at(self, member: Node, types: RecordTypes) -> Iterable[Edit]:
        """Returns the edits to the record's definition."""

    def edits_of_uses(self, declarations: Sequence[Node], types: RecordTypes) -> Iterable[Edit]:
        return ()

    def edits_in(self, tree: Tree, declarations: Iterable[Node]) -> Iterator[Edit]:
        types, tops = RecordTypes(tree, self.anchor, self._tags), []
        for top in declarations:
            tops.append(top)
            for node in top.walk(kinds.DECLARATIONS):
                if node.place == self.anchor and node.parent and node.parent.kind in _RECORDS:
                    if not node.is_written_out:
                        raise node.refusal("it comes from a macro")
                    self._learn_definition(node.parent)
                    yield from self.edits_at(node, types)
            for node in top.walk(kinds.DECLARATIONS):
                self._learn(node, types)
        yield from self.edits_of_uses(tops, types)
        for made in (Node(tree, cx.declaration_of(each)) for each in types.made_from_holders):
            if not made.is_in_library:
                patterns = list(patterns_of(made.cursor))[1:]
                tree.sealed |= {tree.extent(cx.definition(each)) for each in patterns}
        for place, layout in self._namesakes.items():
            if self.has_new_layout and (
                layout in self._layouts or self._is_alternative(place[0], tree.search)
            ):
                raise tree.reach.refusal_at(*place, "it has a second definition")

    def _refuse_twins(self, search: Search) -> None:
        """Refuses if a struct of any name, in a string too, has the same fields."""
        names = self._field_names
        if not self.has_new_layout or len(names) < _TELLING_FIELDS:
            return
        for path in search.spelling([max(names, key=len)]):
            text = search.text(path)
            is_foreign = search.roles[path] is Role.OTHER_CODE
            for offset in (*_bodies_declaring(names, text), *_listings(names, text * is_foreign)):
                own = self._definition
                if not (own and own.path == path and own.start <= offset < own.end):
                    line = text.count(b"\n", 0, offset)
                    raise search.reach.refusal_on_line(path, line, "another struct has its fields")

    def _is_alternative(self, path: str, search: Search) -> bool:
        """Whether a file may include that one in place of ours, and compile the same uses."""
        ours, theirs = (search.seeing([each]) for each in (self.anchor[0], path))
        return path not in ours and not ours.isdisjoint(theirs)

    def _learn_definition(self, record: Node) -> None:
        fields = [child for child in record.children if child.kind == CursorKind.FIELD]
        self._field_names, self._definition = [field.name for field in fields], record.span
        if not self._layouts:
            self._refuse_twins(record.tree.search)
        self._layouts.add(_layout(record))
        if lexer.spellings(record.name) == [record.name]:
            self._tags.add(record.name)
            self.names.own.add(record.name)

    def _learn(self, node: Node, types: RecordTypes) -> None:
        names, kind = self.names, node.kind
        if kind in kinds.RECORDS and cx.is_definition(node.cursor) and node.name in self._tags:
            if not types.is_ours(node.type):
                self._namesakes[node.place] = _layout(node)
        if kind in kinds.FUNCTIONS:
            if types.involves(cx.result_type(node.type)):
                names.add_local(b"return", node.span)
            if types.tree.is_instance(node.cursor):
                if any(types.involves(each.type) for each in node.walk()):
                    types.tree.sealed.add(node.span)
            if kind in kinds.METHODS and types.derives(cx.type_of(cx.parent(node.cursor))):
                fields = self._field_names if kind == CursorKind.CONSTRUCTOR else []
                for word in (b"this", *fields):
                    names.add_local(word, node.span)
        if kind in _TEMPLATES:
            is_related = has_word(node.text, frozenset(names.own)) or types.involves(node.type)
        else:
            is_named = kind in _OBJECTS or kind in kinds.FUNCTIONS or kind in kinds.ALIASES
            is_related = (is_named or kind in kinds.RECORDS) and types.involves(node.type)
        if not is_related or lexer.spellings(node.name) != [node.name]:
            return
        function = node.enclosing(kinds.FUNCTIONS | {CursorKind.LAMBDA})
        if function or kind == CursorKind.PARAMETER:
            names.add_local(node.name, (function or node.parent or node).span)
            return
        names.homes[node.name].add(node.place[0])
        if kind in kinds.RECORDS or (kind in kinds.ALIASES and not node.parent):
            is_instance = kind in kinds.RECORDS and cx.template_of(node.cursor).node
            (names.leading if is_instance else names.own).add(node.name)
        else:
            names.leading.add(node.name)


def _made_from(type_: cx.Type) -> list[cx.Type]:
    if type_.kind in kinds.POINTER_TYPES or type_.kind == TypeKind.MEMBER_POINTER:
        return [cx.pointee(type_)]
    if type_.kind in kinds.FUNCTION_TYPES:
        count = cx.parameter_count(type_)
        return [cx.result_type(type_), *(cx.parameter_type(type_, i) for i in range(count))]
    count = cx.template_argument_count(type_) if type_.node else 0
    bases = cx.bases(type_) if type_.kind == TypeKind.RECORD else ()
    return [*(cx.template_argument_type(type_, i) for i in range(count)), *map(cx.type_of, bases)]


def _layout(record: Node) -> object:
    """Returns what two definitions of one struct agree on."""
    return tuple(cx.size_of(part) for part in parts_of(record.type))


def _bodies_declaring(names: list[bytes], text: bytes) -> Iterator[int]:
    """Yields the offsets of the braces whose declarations are of those names, in that order."""
    offset = 0
    for piece in text.split(b"{"):
        body, start, offset = piece.partition(b"}")[0], offset, offset + len(piece) + 1
        if start and body.count(b";") <= 2 * len(names) and all(name in body for name in names):
            plain = body.replace(b'\\n"', b"\n").replace(b"\\n", b"\n").replace(b'"', b" ")
            words = lexer.spellings(plain)
            declared = [
                word
                for before, word, after in zip(words, words[1:], words[2:], strict=False)
                if (lexer.is_word(before) or before in (b"*", b">", b","))
                and lexer.is_word(word)
                and after in (b";", b",", b"[")
            ]
            if declared == names and b";" in words and not _is_in_comment(text, start - 1):
                yield start - 1


def _listings(names: list[bytes], text: bytes) -> Iterator[int]:
    """Yields where another language lists those names as strings, as NumPy and ctypes do."""
    if all(b"'%b'" % name in text or b'"%b"' % name in text for name in names):
        found = [token for token in lexer.tokens(text) if token.text[1:-1] in names]
        for index, first in enumerate(found):
            if [token.text[1:-1] for token in found[index : index + len(names)]] == names:
                yield first.start


def _is_in_comment(text: bytes, offset: int) -> bool:
    return not any(token.start <= offset < token.end for token in lexer.tokens(text))
