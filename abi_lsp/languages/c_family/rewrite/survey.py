"""Works out a fix in every file that may see its subject, and tries it there, or refuses."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family.build.dialects import HEADER_SUFFIXES, is_included_only
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.parse.parsing import parse
from abi_lsp.languages.c_family.rewrite.commands import parses
from abi_lsp.languages.c_family.rewrite.meaning import Fact, facts_of, first_difference
from abi_lsp.languages.c_family.rewrite.mentions import Coverage, Names
from abi_lsp.languages.c_family.rewrite.search import Role, Search, has_word
from abi_lsp.languages.c_family.rewrite.tree import Node, Place, Shifts, Tree
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.languages.rewriting import Context
from abi_lsp.resources import limits
from abi_lsp.source.edits import Edit, Refusal, edited
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.source import Span


class Change(ABC):
    """One fix, which is shown each translation unit in turn."""

    keeps_layout = True  # If not, sizes and what follows from them may differ.

    def __init__(self, context: Context, name: Span) -> None:
        self.context = context
        self.anchor: Place = context.reach.name_of(name.path), name.start
        self.names = Names()
        self.declaring = {self.anchor[0]}  # Whatever includes one of these files is parsed.
        self.changed: set[Place] = set()  # The declarations that get another type.
        self.rewritten: set[Place] = set()  # Names that it accounts for, though no node shows them.
        self._claims: dict[Place, frozenset[Edit]] = {}

    def edits(self) -> list[Edit]:
        return edits_of_all([self])

    def concerns(self, tree: Tree, declaration: cx.Cursor) -> bool:
        """Returns False for a declaration that need not be looked at."""
        return True

    @abstractmethod
    def edits_in(self, tree: Tree, declarations: Iterable[Node]) -> Iterable[Edit]:
        """The declarations come lazily, since names that are learnt bring in more files."""

    def cured_errors(self, declarations: Sequence[Node]) -> Container[Place]:
        """Returns the places of the errors that the fix is for, which hide no code."""
        return ()

    def refuse_result(self, declarations: Sequence[Node]) -> None:  # noqa: B027 - optional
        """Is called for each unit after the edits."""

    def claim(self, node: Node, edits: Iterable[Edit], *, is_instance: bool) -> frozenset[Edit]:
        """Returns the edits, if every reading of the node's text calls for the same."""
        wanted = frozenset(edits)
        known = self._claims.get(node.place, frozenset() if is_instance else wanted)
        if known != wanted:
            problem = "in a template" if is_instance else "that has several meanings"
            raise node.refusal(f"the order matters to code {problem}")
        if not is_instance:
            self._claims[node.place] = wanted
        return wanted


def edits_of_all(changes: Sequence[Change]) -> list[Edit]:
    """Surveys each change by itself, and tries them together. Refuses if it would refuse one.

    No change may alter what another rests on, since each sees the code without the others.
    """
    context = changes[0].context
    for change in changes:
        context.reach.refuse_writing(change.anchor[0])
    trees = _Trees(context, are_kept=len(changes) > 1)
    surveys = [_Survey(change, trees) for change in changes]
    for survey in surveys:
        survey.run()
    trees.forget()
    edits = {edit for survey in surveys for edit in survey.edits}
    if len(edits) < sum(len(survey.edits) for survey in surveys):
        raise Refusal("two fixes rewrite the same place")
    _verify(surveys, edits, trees)
    return sorted(edits)


class _Trees:
    """The parses before the edits, and the time that is left."""

    def __init__(self, context: Context, *, are_kept: bool) -> None:
        self._deadline = time.monotonic() + limits.FIX_SECONDS
        self._context = context
        self._kept: dict[str, list[Tree]] | None = {} if are_kept else None
        self.search = Search(context.reach)

    def of(self, path: str) -> Iterable[Tree]:
        trees = (Tree(*each, self.search) for each in parses(path, self.search, self._context))
        if self._kept is None:
            return trees
        if path not in self._kept:
            self._kept[path] = []
            for tree in trees:
                self._kept[path].append(tree)
                if sum(map(len, self._kept.values())) > limits.SHARED_PARSES:
                    raise Refusal("the fixes need too many parses at once")
        return self._kept[path]

    def forget(self) -> None:
        self._kept = None

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise Refusal(f"checking its uses takes more than {limits.FIX_SECONDS} seconds")


class _Unit(NamedTuple):
    request: ParseRequest
    paths: set[str]
    examined: set[str]
    errors: Counter[str]
    facts: list[tuple[Place, set[Fact]]]  # Of each declaration.


class _Survey:
    def __init__(self, change: Change, trees: _Trees) -> None:
        self.change, self._trees = change, trees
        self._reach = change.context.reach
        self._search = trees.search
        self._coverage = Coverage(self._search, change.names)
        self._seeing = self._search.seeing(change.declaring)
        self._read_with: set[str] = set()  # The files of the units that see the subject.
        self._seen_with: set[str] = set()  # Those of them that may use it.
        self._parsed: set[str] = set()
        self.units: list[_Unit] = []
        self.edits: set[Edit] = set()

    def run(self) -> None:
        change = self.change
        own = self._reach.path
        self._check_count(len(self._waiting()))
        self._parse(own)  # First, since it is sure to see the subject.
        while waiting := self._waiting():
            self._check_count(len(self._parsed) + len(waiting))
            for path in waiting:
                if not (is_included_only(path) and self._coverage.has_read(path)):
                    self._parse(path)
        self._coverage.seen |= change.rewritten
        sighted = self._seeing | self._seen_with | set(self._vaguely_seeing())
        # A fragment sees what its includer does, and may be included only in switched-off code.
        included = (each for path in sorted(sighted) for each in self._search.included_by(path))
        sighted |= {path for path in included if not path.lower().endswith(HEADER_SUFFIXES)}
        self._coverage.learn_macros(sighted)
        self._coverage.judge_switched_off(self._seeing, sighted | self._read_with)
        for path in sorted({*sighted, *change.names.local, *self._coverage.strangers(sighted)}):
            self._coverage.refuse_unseen(path, sees_subject=path in sighted)
        self._refuse_forced_overloads()
        if not self.edits:
            raise self._reach.refusal_at(*change.anchor, "no parse shows it as it is written")

    def _refuse_forced_overloads(self) -> None:
        """A namesake that parses alone is an overload, if the build forces the header on it."""
        names, search = self.change.names, self._search
        if names.is_function and search.may_be_forced(self._seeing):
            unsure = sorted(set(self._vaguely_seeing()) - self._read_with - search.listed)
            for path in search.spelling(names.own, unsure):
                offset = max(map(search.text(path).find, names.own))
                problem = "a build file may force its header on a file with a namesake"
                raise self._reach.refusal_at(path, offset, problem)

    def _waiting(self) -> list[str]:
        """Returns the files to parse next: sources, then the headers that none of them has read."""
        search = self._search
        self._seeing = search.seeing(self.change.declaring)
        left = sorted(self._seeing - self._parsed)
        if sources := [path for path in left if not self._is_included(path)]:
            return sources
        self._coverage.learn_macros(self._seeing | self._read_with)
        strangers = self._coverage.strangers(self._seeing)
        self._coverage.learn_macros(strangers)
        others = {*strangers, *self._vaguely_seeing()} - self._parsed
        left += sorted(path for path in others if search.roles[path] is Role.C_FAMILY)
        left = [p for p in left if not (is_included_only(p) and self._coverage.has_read(p))]
        return sorted(dict.fromkeys(left), key=is_included_only)

    def _is_included(self, path: str) -> bool:
        is_listed = path in self._search.listed
        return not is_listed and any(user != path for user in self._search.includers(path))

    def _vaguely_seeing(self) -> list[str]:
        search = self._search
        perhaps = sorted(search.perhaps_seeing(self._seeing) - self._seeing)
        perhaps = [path for path in perhaps if search.roles[path] is Role.C_FAMILY]
        return search.spelling(self.change.names.where_seen, perhaps)

    def _parse(self, path: str) -> None:
        """A link's folder may hold other headers, and its suffix may mean another language."""
        real_path = self._reach.snapshot.real_path
        ways = sorted(self._reach.paths_to(path) or [path], key=lambda way: real_path(way) == way)
        distinct = {(real_path(str(Path(way).parent)), Path(way).suffix): way for way in ways}
        self._parsed.add(path)
        for way in distinct.values():
            is_spare = self._coverage.has_read(path) and path not in self._search.listed
            for tree in self._trees.of(way):
                self._trees.check_time()
                if is_spare and tree.parsed.errors:  # It is not meant to be compiled like this.
                    continue
                self._examine(tree)
                # A header is parsed through a source, which may have no other command.
                self._parsed |= {self._reach.name_of(tree.parsed.unit.path)} - self._search.listed

    def _examine(self, tree: Tree) -> None:
        change, examined, tops = self.change, set(), []
        tree.sealed = set()  # Another change may have seen it before.
        verdicts: dict[tuple[str, int], bool] = {}

        def is_wanted(path: str) -> bool:
            names = change.names
            key = path, len(names.own) + len(names.leading)
            if path not in examined and key not in verdicts:
                is_near = path in self._seeing or path == tree.name_of(tree.request.path)
                verdicts[key] = is_near or has_word(self._search.text(path), names.where_seen)
                examined.update([path] * verdicts[key])
            return path in examined

        def declarations() -> Iterator[Node]:
            for cursor in tree.declarations(is_wanted):
                self._trees.check_time()
                if change.concerns(tree, cursor):
                    tops.append(Node(tree, cursor))
                    yield tops[-1]

        self.edits.update(change.edits_in(tree, declarations()))
        self._coverage.add(tree, tops, change.cured_errors(tops))
        if sees_subject := not tree.paths.isdisjoint(change.declaring):
            self._read_with |= tree.paths
            # A file that came before any name was known cannot mean it.
            self._seen_with |= tree.paths - ({path for path, _ in verdicts} - examined)
        self._coverage.add_definitions(tree, tops, sees_subject=sees_subject)
        errors = _errors(tree)
        if any(not verdict and path in examined for (path, _), verdict in verdicts.items()):
            # A header was first passed over, but the parse after the edits will show all of it.
            cursors = tree.declarations(examined.__contains__)
            tops = [Node(tree, each) for each in cursors if change.concerns(tree, each)]
        facts = [(top.place, self._facts_of([top])) for top in tops]
        self.units.append(_Unit(tree.request, tree.paths, examined, errors, facts))

    def _facts_of(self, declarations: Iterable[Node]) -> set[Fact]:
        change = self.change
        return facts_of(declarations, change.changed, keeps_layout=change.keeps_layout)

    def compare(
        self, unit: _Unit, after: Tree, edits: Shifts, all_changed: Container[Place]
    ) -> None:
        """Refuses if the edits have changed the meaning of anything that concerns the change.

        A declaration that another change is made to is left to that one's survey.
        """
        change = self.change

        def is_ours(place: Place) -> bool:
            return place in change.changed or place not in all_changed

        cursors = after.declarations(unit.examined.__contains__)
        tops = [Node(after, each) for each in cursors if change.concerns(after, each)]
        old = {fact for place, facts in unit.facts if is_ours(place) for fact in facts}
        new = self._facts_of(top for top in tops if is_ours(top.place))
        if found := first_difference(old, new, edits):
            (path, offset), problem = found
            raise self._reach.refusal_at(path, offset if offset >= 0 else change.anchor[1], problem)
        change.refuse_result(tops)

    def _check_count(self, files: int) -> None:
        if files > limits.SURVEYED_FILES:
            raise Refusal(f"more than {limits.SURVEYED_FILES} files may use it")


def _verify(surveys: Sequence[_Survey], edits: set[Edit], trees: _Trees) -> None:
    """Parses each unit that reads an edited file again, and has each survey compare."""
    reach = trees.search.reach
    paths = sorted({edit.span.path for edit in edits})
    for path in paths:
        reach.refuse_writing(path)
    texts = edited({path: reach.text(path) for path in paths}, edits)
    snapshot = Snapshot(reach.buffers_with(texts))
    shifts, unapplied = Shifts(edits), Shifts(edits, are_applied=False)
    changed = {place for survey in surveys for place in survey.change.changed}
    by_request: dict[int, list[tuple[_Survey, _Unit]]] = {}
    for survey in surveys:
        for unit in (each for each in survey.units if not each.paths.isdisjoint(paths)):
            by_request.setdefault(id(unit.request), []).append((survey, unit))
    for pairs in by_request.values():
        trees.check_time()
        unit = pairs[0][1]
        text = texts.get(reach.name_of(unit.request.path), unit.request.text)
        request = unit.request._replace(text=text, snapshot=snapshot)
        tree = Tree(request, parse(request), trees.search, shifts)
        new = _errors(tree) - unit.errors
        if error := next((each for each in tree.parsed.errors if each.message in new), None):
            path = tree.name_of(error.path) if error.path else request.path
            line = (snapshot.read(path) or b"").count(b"\n", 0, error.offset)
            problem = f"{reach.shown(request.path)} would no longer compile: {error.message}"
            raise reach.refusal_on_line(path, line, problem)
        if new:
            raise Refusal(f"{reach.shown(request.path)} would no longer parse")
        for survey, own in pairs:
            survey.compare(own, tree, unapplied, changed)


def _errors(tree: Tree) -> Counter[str]:
    """Code that was blanked out counts as an error with no message."""
    return Counter([error.message for error in tree.parsed.errors] + [""] * bool(tree.unfinished))
