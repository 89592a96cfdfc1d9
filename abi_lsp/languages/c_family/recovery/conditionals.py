"""Finds the text that would be different if a macro were: one that a missing header may
define, or one that the build leaves in doubt.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.lexer import Directive
from abi_lsp.languages.c_family.libclang.installed import is_installed_header
from abi_lsp.languages.c_family.libclang.unit import Inclusion
from abi_lsp.languages.c_family.parse.arguments import PRELUDE
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.recovery.known_headers import may_define
from abi_lsp.languages.c_family.recovery.ranged_macros import RangedMacros
from abi_lsp.languages.flags import Doubt
from abi_lsp.languages.graphs import reachable
from abi_lsp.languages.reading import ParseRequest
from gpu_abi.model.source import Span

_TYPE_KEYWORDS = (b"struct", b"class", b"union", b"enum")


class _Conditional(NamedTuple):
    start: int
    end: int
    cause: str


class Conditionals:
    """Follows the directives of the project's files in the order of the preprocessor."""

    def __init__(
        self, parsed: Parsed, request: ParseRequest, doubted: Mapping[bytes, Doubt]
    ) -> None:
        self._unit, flags = parsed.unit, request.flags
        # An SDK's own conditions on the compiler shape no type.
        self._is_passed_over = is_installed_header if parsed.missing else parsed.is_library
        self._definitions = parsed.definitions
        self._skipped_in = cache(parsed.skipped_in)
        self._entries = Counter(inclusion.target for inclusion in parsed.inclusions)
        # A precompiled header may hold a part of these, and has no ranges for it.
        self._own_files = set(map(request.snapshot.real_path, (request.path, *request.includers)))
        self._own_files.add(self._unit.path)
        self._inclusions: defaultdict[str, dict[int, Inclusion]] = defaultdict(dict)
        for inclusion in parsed.inclusions:
            self._inclusions[inclusion.path].setdefault(inclusion.offset, inclusion)
        self._missing: dict[tuple[str, bool], None] = {}  # So far: name, and whether it is quoted.
        self._missing |= {(d.missing_file, True): None for d in parsed.doubts if d.missing_file}
        self._open_builds = {d.missing_file: d.cause for d in parsed.doubts if d.explains_errors}
        self._walked: dict[str, tuple[int, int]] = {}  # How much was in doubt at the time.
        undefined = (flag[2:] for flag in flags if flag.startswith("-U"))
        self._bodies: dict[bytes, list[bytes]] = {os.fsencode(name): [] for name in undefined}
        # Of the macros that might have another value.
        self._causes = {name: _cause(name, doubt) for name, doubt in doubted.items()}
        self._remedies = {self._causes[name]: doubt.remedy for name, doubt in doubted.items()}
        self._ranged = RangedMacros(parsed, request, doubted)
        self._virtual: set[bytes] = set()  # Those of them that may stand for `virtual`.
        self._names: dict[bytes, str] = {}  # Of the types and namespaces that might be others.
        self._doubtful: dict[str, list[_Conditional]] = {}
        self._doubtful_files: dict[str, str] = {}
        self._packings: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)  # By offset.
        self._packing = ""
        self._define_all("")
        self._define_all(PRELUDE)
        for inclusion in parsed.inclusions:
            if inclusion.path == PRELUDE:
                self._include(inclusion, b"", "")
        self._walk(self._unit.path, "")

    def around(self, span: Span) -> str | None:
        """Returns why the text might be switched off, or a part of it."""
        touching = self._overlapping(span)
        return next((each.cause for each in touching), self._doubtful_files.get(span.path))

    def inside(self, span: Span) -> str | None:
        """Returns why a part of the text might be different."""
        return next((c.cause for c in self._overlapping(span) if span.start < c.start), None)

    def alternative_to(self, name: Span) -> str | None:
        """Returns why another branch, which has the same name, might be the one that counts."""
        text = self._unit.text(name.path)
        for start, end, cause in self._overlapping(name):
            cuts = [start, *_branch_starts(text, start, end), end]
            for first, last in pairwise(cuts):
                is_other = not first <= name.start < last
                if is_other and text[name.start : name.end] in lexer.words(text, first, last):
                    return cause
        return None

    def in_words(self, text: bytes) -> str | None:
        """Returns why a macro or the name of a type in the text might mean something else."""
        words = (
            sorted(lexer.words(_without_conditions(text))) if self._causes or self._names else []
        )
        return self._macro_cause(words) or next(filter(None, map(self._names.get, words)), None)

    def may_add_virtual(self, text: bytes) -> str | None:
        """Returns why a macro in the text might make a method virtual."""
        return (
            self._macro_cause(sorted(self._virtual & lexer.words(text))) if self._virtual else None
        )

    def of_name(self, name: str) -> str | None:
        """Returns why the name of a type or of a namespace might mean another."""
        return self._names.get(name.encode(errors="surrogateescape"))

    def remedy_for(self, cause: str) -> str | None:
        """Returns that of the doubt which gave the cause, if one did."""
        return next((remedy for own, remedy in self._remedies.items() if own in cause), None)

    @property
    def exist(self) -> bool:
        return any(self._doubtful.values())

    def packing_at(self, span: Span) -> str | None:
        """Returns why another `#pragma pack` might be in force."""
        earlier = (cause for at, cause in reversed(self._packings[span.path]) if at <= span.start)
        return next(earlier, None) or None

    def header_defining(self, macro: bytes) -> str | None:
        """Returns a missing header that may define the macro."""
        name = macro.decode(errors="replace")
        possible = (
            each for each, quoted in self._missing if may_define(each, name, is_quoted=quoted)
        )
        return next(possible, None)

    def _overlapping(self, span: Span) -> Iterator[_Conditional]:
        found = self._doubtful.get(span.path, ())
        return (each for each in found if each.start < span.end and span.start < each.end)

    def _walk(self, path: str, outer_cause: str) -> None:
        self._doubtful.setdefault(path, [])
        self._walked[path] = self._extent_of_doubt()
        if outer_cause:
            self._doubtful_files[path] = outer_cause
        self._note_packing(path, 0)
        directives = lexer.directives(self._unit.text(path))
        guards = _guards(self._unit.text(path))
        opened: list[tuple[int, str]] = []  # The start of each open conditional, and its doubt.
        executed = iter(sorted(self._definitions.get(path, {})))
        next_executed = next(executed, None)
        for directive in directives:
            cause = next((each for _, each in reversed(opened) if each), outer_cause)
            name, start = directive.name, directive.start
            if name in lexer.OPENING_DIRECTIVES:
                own_cause = "" if start in guards else self._doubt(directive)
                is_void = own_cause and not cause and self._is_never_reached(path, start, start)
                opened.append((start, "" if is_void else own_cause))
            elif name.startswith(b"elif") and opened:
                first, own_cause = opened[-1][0], opened[-1][1] or self._doubt(directive)
                is_void = own_cause and not cause and self._is_never_reached(path, first, start)
                opened[-1] = first, "" if is_void else own_cause
            elif name == b"endif" and opened:
                first, own_cause = opened.pop()
                if own_cause:
                    self._doubtful[path].append(_Conditional(first, directive.end, own_cause))
                    names = _names_declared_in(self._unit.text(path), first, directive.end)
                    self._names |= dict.fromkeys(names, own_cause)
            elif name in (b"define", b"undef"):
                while next_executed is not None and next_executed < start:
                    next_executed = next(executed, None)
                is_executed = next_executed is not None and next_executed < directive.end
                if is_executed or cause or name == b"undef":
                    self._ranged.note(directive, is_certain=is_executed and not cause)
                if cause:
                    self._causes[directive.macro] = cause
                    self._virtual |= {directive.macro} if b"virtual" in directive.words else set()
                    if b"_Pragma" in directive.operands and b"pack" in directive.operands:
                        self._packing = cause
                        self._note_packing(path, start)
                elif name == b"undef" and not self._missing:
                    self._bodies.pop(directive.macro, None)
                elif is_executed or (name == b"undef" and all(at in guards for at, _ in opened)):
                    self._bodies[directive.macro] = _body_words(directive)
                    self._causes.pop(directive.macro, None)
            elif name == b"pragma" and directive.macro == b"pack":
                arguments = lexer.words(directive.operands)
                if b"pop" in arguments and cause == self._packing:
                    self._packing = ""
                else:
                    self._packing = self._packing or cause or self._macro_cause(arguments) or ""
                self._note_packing(path, start)
            elif name == b"include" and cause and _is_packing_header(directive):
                self._packing = "" if b"pop" in directive.operands else cause
                self._note_packing(path, start)
            if inclusion := self._inclusions[path].get(start):
                cause = cause or self._macro_cause(_computing_words(directive)) or ""
                self._include(inclusion, directive.operands, cause)
                self._note_packing(path, start)

    def _include(self, inclusion: Inclusion, operands: bytes, cause: str) -> None:
        target = inclusion.target
        if not target:
            header = lexer.header_name(operands)
            self._missing[inclusion.name, not header or header.is_quoted] = None
        elif target not in self._doubtful and self._is_passed_over(target):
            self._doubtful[target] = []
            self._define_all(target)
            for inner in self._inclusions[target].values():
                if inner.target:
                    self._include(inner, b"", "")
        elif target not in self._doubtful or self._is_read_anew(target):
            self._walk(target, cause)

    def _is_read_anew(self, path: str) -> bool:
        """Returns whether a header has no guard, and more is in doubt than when it was read."""
        is_same = self._walked.get(path) in (None, self._extent_of_doubt())
        return not is_same and not _is_read_once(self._unit.text(path))

    def _is_never_reached(self, path: str, opening: int, condition: int) -> bool:
        """Returns whether an outer condition or an earlier branch keeps it from being tested."""
        text = self._unit.text(path)
        if path in self._own_files or (self._entries[path] > 1 and not _is_read_once(text)):
            return False
        skipped = self._skipped_in(path)
        return any(start <= condition < end and start != opening for _, start, end in skipped)

    def _extent_of_doubt(self) -> tuple[int, int]:
        return len(self._missing), len(self._causes)

    def _define_all(self, path: str) -> None:
        for name in self._definitions.get(path, {}).values():
            self._bodies[name.encode(errors="surrogateescape")] = []

    def _note_packing(self, path: str, offset: int) -> None:
        self._packings[path].append((offset, self._packing))

    def _doubt(self, condition: Directive) -> str:
        """Returns why the condition might have another value, or nothing."""
        if not self._missing and not self._causes:
            return ""
        tested, expanded = _operands(condition)
        reached = self._expansion(expanded)
        via = [macro for macro in reached if self._bodies.get(macro)]
        for macro in (*condition.words, *reached):
            if macro in self._causes and macro not in self._ranged.values:
                is_decided = not self._missing and self._ranged.is_decided_without(
                    condition, self._causes, via
                )
                return "" if is_decided else self._causes[macro]
        for macro in (*tested, *reached):
            if macro not in self._bodies and (header := self.header_defining(macro)):
                name = macro.decode(errors="replace")
                source = self._open_builds.get(header, f"the missing `{header}` may define")
                return f"it depends on `{name}`, which {source}"
        ranged = [macro for macro in reached if macro in self._ranged.values]
        is_certain = not ranged or self._ranged.is_constant(condition, ranged, via)
        return "" if is_certain else self._causes[ranged[0]]

    def _macro_cause(self, words: Iterable[bytes]) -> str | None:
        return next(filter(None, map(self._causes.get, self._expansion(words))), None)

    def _expansion(self, words: Iterable[bytes]) -> list[bytes]:
        """Returns the words, and all those in the macros among them."""
        return reachable(words, lambda word: self._bodies.get(word, ()))


def _without_conditions(text: bytes) -> bytes:
    """Each condition is judged by itself, and may be certain although a macro in it is not."""
    lines = lexer.directives(text) if b"#" in text else ()
    for line in reversed([each for each in lines if each.name.startswith((b"if", b"elif"))]):
        text = text[: line.start] + text[line.end :]
    return text


def _cause(macro: bytes, doubt: Doubt) -> str:
    return f"it depends on `{macro.decode()}`, which {doubt.cause}"


def _is_read_once(text: bytes) -> bool:
    lines = ((line.name, line.macro) for line in lexer.directives(text))
    return (b"pragma", b"once") in lines or bool(_guards(text))


@lru_cache(maxsize=256)
def _guards(text: bytes) -> set[int]:
    """Returns the offset of each `#ifndef` that only keeps the file from being read twice."""
    code = lexer.code_only(text)
    code_start, code_end = len(code) - len(code.lstrip()), len(code.rstrip())
    guards = set()
    opened: list[tuple[Directive, Directive] | None] = []
    for line, following in pairwise([*lexer.directives(text), None]):
        assert line
        if line.name in lexer.OPENING_DIRECTIVES:
            opened.append(
                (line, following) if following and lexer.opens_guard(line, following) else None
            )
        elif opened and line.name.startswith(b"el"):
            opened[-1] = None
        elif opened and line.name == b"endif" and (pair := opened.pop()):
            # With nothing else inside, `#define N 1` gives a default.
            is_around_all = pair[0].start <= code_start and code_end <= line.start
            if is_around_all and next(lexer.tokens(text, pair[1].end, line.start), None):
                guards.add(pair[0].start)
    return guards


@lru_cache(maxsize=4096)
def _names_declared_in(text: bytes, start: int, end: int) -> tuple[bytes, ...]:
    return tuple(_declared_names(lexer.spellings(lexer.code_only(text[start:end]))))


def _declared_names(tokens: list[bytes]) -> Iterator[bytes]:
    """Yields the types that the tokens define, and the namespaces that they make visible."""
    depth, keyword = 0, b""
    for before, token, after in zip([b"", *tokens], tokens, tokens[1:], strict=False):
        if depth == 0 and token in (b"typedef", b"using", b"namespace"):
            keyword = token
        elif keyword == b"namespace" and token == b"{":
            keyword = b""  # What a namespace holds counts too.
        elif depth == 0 and lexer.is_word(token):
            is_record = before in _TYPE_KEYWORDS and after in (b"{", b"<", b":")
            if is_record or (keyword and after in (b";", b"=", b",", b"[")):
                yield token
        else:
            depth = max(0, depth + (token in (b"{", b"(")) - (token in (b"}", b")")))
        keyword = b"" if token == b";" and depth == 0 else keyword


def _branch_starts(text: bytes, start: int, end: int) -> Iterator[int]:
    depth = 0
    for line in lexer.directives(text):
        if start <= line.start < end:
            depth += (line.name in lexer.OPENING_DIRECTIVES) - (line.name == b"endif")
            if depth == 1 and line.name.startswith(b"el"):
                yield line.start


def _operands(condition: Directive) -> tuple[list[bytes], list[bytes]]:
    """Returns the macros that are only tested for being defined, and those that are expanded."""
    if condition.name.endswith(b"def"):
        return [condition.macro], []
    tested, expanded = [], []
    tokens = iter(lexer.spellings(condition.operands))
    for token in tokens:
        if token == b"defined":
            tested.append(next(filter(lexer.is_word, tokens), b"true"))
        elif token.startswith(b"__has_"):
            next((each for each in tokens if each == b")"), None)  # Its operand is no macro.
        elif lexer.is_word(token):
            expanded.append(token)
    return tested, expanded


def _body_words(definition: Directive) -> list[bytes]:
    """Returns the words that a macro expands to, without its own parameters."""
    parameters, body = lexer.macro_parts(definition)
    own = {*(parameters or ()), b"defined"}
    return [word for word in body if lexer.is_word(word) and word not in own]


def _is_packing_header(include: Directive) -> bool:
    """Returns whether it is one of those by which Windows code packs its structs."""
    return b"pshpack" in include.operands or b"poppack" in include.operands


def _computing_words(include: Directive) -> list[bytes]:
    return [] if lexer.header_name(include.operands) else include.words
