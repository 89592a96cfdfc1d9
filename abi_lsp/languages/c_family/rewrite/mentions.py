"""Demands that a parse has seen each token that may lead to what a fix changes."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.lexer import Directive, TokenKind
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.rewrite.search import Role, Search, has_word
from abi_lsp.languages.c_family.rewrite.switched_off import Block, blocks_of, macro_parts
from abi_lsp.languages.c_family.rewrite.tokenized import Tokenized, tokenized
from abi_lsp.languages.c_family.rewrite.tree import Node, Place, Tree
from gpu_abi.model.source import Span

_SIGNS_OF_CODE = (b";", b"{", b"}", b"struct ", b"void ")


@dataclass
class Names:
    """The words by which code can get at the subject of a fix. Each parse may add some."""

    # Searched for in every file: its own, and those of its aliases, holders and derived classes.
    own: set[bytes] = field(default_factory=set)
    macros: set[bytes] = field(default_factory=set)  # They expand to one of `own`.
    # Searched for where the subject is seen: variables, fields and functions of its type.
    leading: set[bytes] = field(default_factory=set)
    local: dict[str, set[tuple[bytes, int, int]]] = field(default_factory=lambda: defaultdict(set))
    homes: dict[bytes, set[str]] = field(default_factory=lambda: defaultdict(set))  # Declare it.
    unaffected_members: set[bytes] = field(default_factory=set)  # `b.x` is no use of `b`.
    is_function: bool = False
    is_private: bool = False  # Only files that see a declaration can use it.
    keeps_interface: bool = False  # Strings and other languages need not follow.

    def add_local(self, name: bytes, scope: Span) -> None:
        self.local[scope.path].add((name, scope.start, scope.end))

    @property
    def everywhere(self) -> frozenset[bytes]:
        return frozenset(self.own | self.macros)

    @property
    def where_seen(self) -> frozenset[bytes]:
        return self.everywhere | self.leading


class _Reading(NamedTuple):
    skipped: list[tuple[int, int]]
    is_clean: bool  # The unit has no error.
    paths: set[str]  # Of the unit.


class Coverage:
    """What the parses so far have seen of each file."""

    def __init__(self, search: Search, names: Names) -> None:
        self._search = search
        self._names = names
        self._readings: dict[str, list[_Reading]] = defaultdict(list)
        self._damage: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
        self._defined: set[str] = set()  # clang's names for what `own` stands for.
        self._redefined: dict[str, set[bytes]] = defaultdict(set)  # By file.
        self._sealed: set[Span] = set()
        self._list_macros: set[bytes] = set()
        self.seen: set[Place] = set()  # The names that a tree has a node for.

    def has_read(self, path: str) -> bool:
        return path in self._readings

    def add(self, tree: Tree, declarations: Iterable[Node], cured: Container[Place]) -> None:
        parsed, skipped = tree.parsed, tree.skipped
        for path in tree.paths:
            self._readings[path].append(
                _Reading(skipped[path], not (parsed.errors or tree.unfinished), tree.paths)
            )
        if tree.unfinished:
            self._damage[tree.name_of(tree.request.path)][tree.unfinished] = "unfinished code"
        self._sealed |= tree.sealed
        missing = {each.path for each in parsed.missing}
        for error in parsed.errors:
            path = tree.name_of(error.path)
            if path in tree.paths and (path, error.offset) not in cured:
                code = tree.tokens(path)
                if error.path not in missing or not _directive_at(code.text, error.offset):
                    self._damage[path].setdefault(
                        _statement(code, error.offset), f"an error: {error.message}"
                    )
        for node in (each for top in declarations for each in top.walk(kinds.NAMING)):
            path, offset = node.place
            self.seen |= {
                (path, offset + (node.kind == CursorKind.DESTRUCTOR)),
                tree.spelt_at(node.cursor),
            }

    def add_definitions(
        self, tree: Tree, declarations: Iterable[Node], *, sees_subject: bool
    ) -> None:
        """A unit that defines one of the names for itself cannot mean ours by it."""
        for node in (each for top in declarations for each in top.walk(kinds.DECLARATIONS)):
            if node.name in self._names.own and cx.is_definition(node.cursor):
                if sees_subject:
                    self._defined.add(cx.usr(node.cursor))
                elif cx.usr(node.cursor) in self._defined:
                    for path in tree.paths:
                        self._redefined[path].add(node.name)

    def learn_macros(self, paths: Iterable[str]) -> None:
        """Adds the macros of those files that expand to a name, switched off or not."""
        names = self._names
        defined = [
            (each.macro, _expansion(each))
            for path in self._search.spelling(names.where_seen, paths)
            for each in lexer.directives(self._search.text(path))
            if each.name == b"define"
        ]
        known = None
        while known != (known := (names.everywhere, names.where_seen)):
            names.macros |= {macro for macro, words in defined if words & known[0]}
            names.leading |= {macro for macro, words in defined if words & known[1]} - names.macros

    def strangers(self, seeing: set[str]) -> list[str]:
        """Returns the files that use a name, though by their includes they do not see it."""
        if self._names.is_private:
            return []
        spelling = (path for path in self._search.spelling(self._names.everywhere))
        return [
            path
            for path in spelling
            if path not in seeing
            and (self._search.roles[path] is Role.C_FAMILY or not self._names.keeps_interface)
            and any(True for _ in self._mentions(path, sees_subject=False))
        ]

    def judge_switched_off(self, seeing: set[str], paths: Iterable[str]) -> None:
        """Is called after the last parse, for code that can bear on a use without a name."""
        search = self._search
        for path in sorted({*paths, *(each.path for each in self._sealed)} & set(self._readings)):
            text = search.text(path)
            for block in blocks_of(text, [each.skipped for each in self._readings[path]]):
                sealed = (each for each in self._sealed if each.path == path and block.code)
                if any(each.start <= block.start < each.end for each in sealed):
                    problem = "code that is switched off may use it under another name"
                    raise search.reach.refusal_at(path, block.start, problem)
                if block.continues_statement:
                    around = _statement(tokenized(text), block.start)
                    self._damage[path][around] = "code that is switched off"
                self._list_macros.update(block.list_macros)
                if any(search.may_name(path, each, seeing) for each in block.headers):
                    self._refuse_names_from(block, path)

    def _refuse_names_from(self, block: Block, includer: str) -> None:
        """With the block's includes, a name that means something else here would mean ours."""
        for reading in self._readings[includer]:
            unread = {
                name for name, at in self._names.homes.items() if at.isdisjoint(reading.paths)
            }
            for path in sorted(self._search.seeing([includer]) & reading.paths):
                if found := min(unread & lexer.words(self._search.text(path)), default=None):
                    problem = f"an include that is switched off may declare `{_shown(found)}`"
                    raise self._search.reach.refusal_at(includer, block.start, problem)

    def refuse_unseen(self, path: str, *, sees_subject: bool) -> None:
        names = self._names
        if not (has_word(self._search.text(path), names.where_seen) or path in names.local):
            return
        code = tokenized(self._search.text(path))
        for token in map(code.__getitem__, code.indices_of(self._list_macros)):
            if not _directive_at(code.text, token.start):
                self._damage[path][_statement(code, token.start)] = "a macro that is switched off"
        for index in self._mentions(path, sees_subject=sees_subject):
            token = code[index]
            if problem := self._problem(path, code, index):
                name = "it" if token.kind is TokenKind.LITERAL else f"`{_shown(token.text)}`"
                line = code.text.count(b"\n", 0, token.start)
                raise self._search.reach.refusal_on_line(path, line, f"{name} is used {problem}")

    def _mentions(self, path: str, *, sees_subject: bool) -> Iterator[int]:
        names, code = self._names, tokenized(self._search.text(path))
        wanted, own = names.where_seen if sees_subject else names.everywhere, frozenset(names.own)
        wanted -= set() if sees_subject else self._redefined[path]
        scopes = defaultdict(list)
        for name, start, end in names.local.get(path, ()):
            scopes[name].append(range(start, end))
        for index in code.indices_of({*wanted, *scopes}, with_literals=not names.keeps_interface):
            token = code[index]
            word = token.text
            if token.kind is TokenKind.LITERAL:
                if not names.keeps_interface and has_word(word, own) and self._is_code(word):
                    yield index
            elif word in wanted or (word in scopes and any(token.start in s for s in scopes[word])):
                if word in own and names.is_function and not sees_subject:
                    is_use = code[index + 1].text in (b"(", b"<<<")  # It needs a declaration.
                else:
                    is_use = word in own or not self._selects_unaffected(code, index)
                directive = _directive_at(code.text, token.start) if is_use else None
                if directive:
                    is_use = directive.name == b"define" and word in own & _expansion(directive)
                if is_use:
                    yield index

    def _is_code(self, literal: bytes) -> bool:
        """Whether a string may be source text, or the name by which a host looks a kernel up."""
        is_name = literal.strip(b"\"'").partition(b"<")[0].rpartition(b"::")[2] in self._names.own
        return (is_name and self._names.is_function) or any(s in literal for s in _SIGNS_OF_CODE)

    def _selects_unaffected(self, code: Tokenized, index: int) -> bool:
        after = code.find(index + 2) + 1 if code[index + 1].text == b"[" else index + 1
        is_member = code[after].text in (b".", b"->") and code[index - 1].text != b"&"
        return is_member and code[after + 1].text in self._names.unaffected_members

    def _problem(self, path: str, code: Tokenized, index: int) -> str:
        token = code[index]
        if token.kind is TokenKind.LITERAL:
            return "in a string"
        if path not in self._readings:
            return "in a file that cannot be parsed as C or C++"
        for (start, end), message in self._damage[path].items():
            if start <= token.start < end:
                return f"beside {message}"
        if (path, token.start) in self.seen:
            return ""
        if _directive_at(code.text, token.start):
            return "in a macro that no parse expands"
        active = [
            reading
            for reading in self._readings[path]
            if not any(start <= token.start < end for start, end in reading.skipped)
        ]
        if not active:
            return "in code that is switched off"
        is_clean = any(each.is_clean for each in active)
        is_in_head = not self._names.is_function and _is_in_template_head(code, index)
        if token.text in (b"return", b"this") or (is_clean and is_in_head):
            return ""
        return (
            "where the parser does not show how" if is_clean else "in code that an error may hide"
        )


def _shown(name: bytes) -> str:
    return name.decode(errors="replace")


def _directive_at(text: bytes, offset: int) -> Directive | None:
    return next((each for each in lexer.directives(text) if each.start <= offset <= each.end), None)


def _expansion(definition: Directive) -> set[bytes]:
    """Returns the words of a macro's body, but for its parameters."""
    parameters, body = macro_parts(definition)
    return lexer.words(body) - lexer.words(parameters)


def _is_in_template_head(code: Tokenized, index: int) -> bool:
    """libclang has no nodes for an explicit instantiation, nor for a specialisation's arguments."""
    first = index
    while code[first].text not in (b"template", b";", b"{", b"}", b"=", b""):
        first -= 1
    last = index
    while code[last].text not in (b";", b"{", b""):
        last += 1
    has_list = code[last].text == b"{" and code[last - 1].text not in (b")", b">", b"const")
    is_explicit = code[first + 1].text != b"<" or code[first + 2].text == b">"
    return code[first].text == b"template" and is_explicit and not has_list


def _statement(code: Tokenized, offset: int) -> tuple[int, int]:
    first = last = code.index(offset)
    while code[first - 1].text not in (b";", b"") and not (
        code[first - 1].text == b"}" and code[first].kind is TokenKind.WORD
    ):
        first -= 1
    while code[last].text not in (b";", b""):
        last += 1
    return code[first].start, code[last].end
