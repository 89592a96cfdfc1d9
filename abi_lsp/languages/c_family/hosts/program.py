"""Runs a file's functions, and those of other files that they depend on, until nothing changes."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from abi_lsp.languages.c_family.build.dialects import is_included_only
from abi_lsp.languages.c_family.hosts.calls import Calls
from abi_lsp.languages.c_family.hosts.events import Events
from abi_lsp.languages.c_family.hosts.memory import OutOfSteps, is_handle, is_worth_following
from abi_lsp.languages.c_family.hosts.nodes import Entity, Source
from abi_lsp.languages.c_family.hosts.summary import Key
from abi_lsp.languages.c_family.hosts.values import Kernel
from abi_lsp.languages.c_family.hosts.wrapper_names import Neighbours, calls_api, uses_api, uses_of
from abi_lsp.languages.c_family.launch_names import declared_entry, launch_tokens
from abi_lsp.languages.c_family.lexer import Token
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import is_device_only
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.templates import is_in_template
from abi_lsp.languages.host_code import HostRequest
from abi_lsp.project.named_files import nearest
from abi_lsp.resources import limits
from gpu_abi.model.source import Span

_ROUNDS = 5


class _Run(NamedTuple):
    events: Events
    asked: dict[Key, int]


class HostProgram:
    def __init__(
        self,
        request: HostRequest,
        source: Source,
        neighbours: Neighbours,
        read_other: Callable[[str], Source | None],
        *,
        has_strings: bool,
    ) -> None:
        self.request, self.source, self.neighbours = request, source, neighbours
        self._read_other, self._has_strings = read_other, has_strings
        self._others: dict[str, Source | None] = {}
        self._runs: dict[Entity, _Run] = {}
        self._seen_keys: set[Key] = set()
        self._used_elsewhere: dict[Key, bool] = {}
        self.is_cut_short = False
        declared = {each.function: declared_entry(each) for each in request.wrappers}
        self.is_typed_only = not (has_strings or declared or self._uses_handles())
        self.machine = Calls(
            source.path, declared, self._definition, is_typed_only=self.is_typed_only
        )

    @cached_property
    def events(self) -> list[Events]:
        """Those of each run of one of the file's own functions."""
        try:
            self._run_all()
        # A tree of a shape that is not foreseen must not cost the file its other answers.
        except (OutOfSteps, RecursionError, LookupError, ValueError):
            self.is_cut_short = True
            return []
        return [run.events for run in self._runs.values()]

    def is_used_elsewhere(self, key: Key) -> bool:
        """Returns whether code that is not followed may name the field or the global variable."""
        if key not in self._used_elsewhere:
            users = self._other_users(key)
            self._used_elsewhere[key] = any(uses_of(text, name)[0] for _, text, name in users)
        return self._used_elsewhere[key]

    def holders_of(self, kernel: Kernel) -> list[Key]:
        return self._holders.get(kernel, [])

    def unreached(self, covered: list[Span]) -> Iterator[tuple[Span, str]]:
        """Yields the launches that the text has, and that neither a run nor the build rules out."""
        path = self.source.path
        spans = (each for each in (*covered, *self.machine.dead_code) if each.path == path)
        found = {token for span in set(spans) for token in self._launches_in(span)}
        for token in self._launch_tokens:
            if token not in found:
                yield Span(path, token.start, token.end), os.fsdecode(token.text)

    @cached_property
    def _holders(self) -> dict[Kernel, list[Key]]:
        found: dict[Kernel, list[Key]] = {}
        for key, value in self.machine.summary.holders():
            if isinstance(value, Kernel):
                found.setdefault(value, []).append(key)
        return found

    def _uses_handles(self) -> bool:
        """Returns whether it may do more than launch with `<<<...>>>`."""
        text = self.request.text.replace(b"LaunchKernelGGL", b"")
        parsed = self.source.parsed
        own = (path for path in parsed.headers if not parsed.is_library(path))
        is_near = any(
            uses_api(parsed.unit.text(each).replace(b"LaunchKernelGGL", b"")) for each in own
        )
        return calls_api(text) or (
            (is_near or not self.source.is_gpu_code) and self.neighbours.may_call_wrapper()
        )

    def _run_all(self) -> None:
        machine = self.machine
        functions = self._functions
        called = {used for each in functions for used in each.uses if used is not each}
        leading = [each for each in functions if self._leads(each)]
        for variable in self.source.variables if not self.is_typed_only else ():
            if variable.kind == CursorKind.VARIABLE:
                machine.peek((machine.root_of(variable),))
        for function in sorted(leading, key=lambda each: each in called):
            if not machine.entered[function]:
                self._run(function)
        for number in range(_ROUNDS + 1):
            for function in leading:
                if function not in self._runs and (
                    function in machine.skipped or self._is_missed(function)
                ):
                    self._run(function)
            if self.is_typed_only:
                return
            while keys := [
                k for run in self._runs.values() for k in run.asked if k not in self._seen_keys
            ]:
                for key in dict.fromkeys(keys):
                    self._run_writers(key)
            versions = machine.summary.versions
            stale = {
                f: [k for k, seen in run.asked.items() if seen != versions[k]]
                for f, run in self._runs.items()
            }
            if not any(stale.values()):
                return
            for key in (
                (key for keys in stale.values() for key in keys) if number == _ROUNDS else ()
            ):
                machine.summary.doubt(key)
            for function in filter(stale.__getitem__, stale):
                self._run(function)

    @cached_property
    def _users(self) -> dict[str, list[Entity]]:
        """The file's functions that name each field and global."""
        found: dict[str, list[Entity]] = {}
        for function in self._functions:
            for used in function.uses:
                if used.kind == CursorKind.FIELD or used.is_shared:
                    found.setdefault(used.key, []).append(function)
        return found

    @cached_property
    def _functions(self) -> list[Entity]:
        """Without the templates that have instantiations, and device code that launches nothing."""
        source, found = self.source, []
        patterns = set()
        for function in source.functions:
            pattern = function.cursor
            while (pattern := cx.template_of(pattern)).node:
                patterns.add(source.entity(pattern))
            extent = source.unit.extent(function.cursor)
            if is_device_only(function.cursor) and not self._launches_in(extent):
                continue
            found += [function] * bool(function.body)
        return [each for each in found if each not in patterns]

    def _leads(self, function: Entity) -> bool:
        assert function.body
        if self.machine.leads_to_api(function) or is_device_only(function.cursor):
            return True
        is_generic = function.kind == CursorKind.FUNCTION_TEMPLATE or is_in_template(
            cx.parent(function.cursor)
        )
        if is_generic or self.source.damage.errors_in(*function.body.span) or self._has_strings:
            text = function.body.written  # clang may have lost the name of what is called.
            return (
                uses_api(text)
                or b"<<<" in text
                or b"Symbol" in text
                or (
                    self._has_strings
                    and (b"kernel" in text or b"__global__" in text or b"#" in text)
                )
            )
        return False

    def _is_missed(self, function: Entity) -> bool:
        """Returns whether its callers' constants have kept every run from one of its launches."""
        assert function.body
        spans = self.machine.reached.get(function, ())
        reached = {token for span in spans for token in self._launches_in(span)}
        return not reached.issuperset(self._launches_in(function.body.span))

    def _launches_in(self, span: Span) -> list[Token]:
        return _within(self._launch_tokens, span)

    @cached_property
    def _launch_tokens(self) -> list[Token]:
        """Those that are not switched off."""
        tokens = list(launch_tokens(self.request.text))
        skipped = self.source.parsed.skipped_in(self.source.path) if tokens else ()
        off = {token for span in skipped for token in _within(tokens, span)}
        return [token for token in tokens if token not in off]

    def _run(self, function: Entity) -> None:
        machine = self.machine
        machine.summary.asked = {}
        machine.run(function)
        machine.summary.commit(function)
        self._runs[function] = _Run(machine.take_events(), machine.summary.asked)

    def _run_writers(self, key: Key) -> None:
        self._seen_keys.add(key)
        machine = self.machine
        if not isinstance(key, str) or not (variable := machine.globals.get(key)):
            return
        if variable.kind == CursorKind.FIELD and variable.initializer and variable.owner:
            machine.resume({})
            value = machine.initial_value(variable.initializer, variable.type)
            machine.summary.add_initial((variable.owner, key), value)
        name, users = os.fsencode(variable.name), list(self._users.get(key, ()))
        is_of_use = is_worth_following(variable.type) or machine.follows_numbers
        writers = (
            [path for path, text, _ in self._other_users(key) if uses_of(text, name)[1]]
            if is_of_use and self._is_needed(variable)
            else []
        )
        if len(writers) > limits.HOST_FILES // 3:
            machine.summary.doubt(key)
            writers = []
        for path in writers:
            if not (other := self._other(path)):
                machine.summary.doubt(key)
                continue
            for each in other.variables:
                if each.kind == CursorKind.VARIABLE and each.key == key:
                    machine.adopt(each)
            users += (
                f
                for f in other.functions
                if f.body and f.definition and uses_of(f.definition.written, name)[1]
            )
        for function in users:
            if function not in self._runs and (
                not machine.entered[function] or function in machine.skipped
            ):
                self._run(function)

    def _is_needed(self, variable: Entity) -> bool:
        """Returns whether other files are worth parsing for it. If not, any value may be there."""
        type_ = variable.type
        while type_.is_array:
            type_ = type_.inner
        is_list = variable.type.is_array and type_.kind in kinds.POINTER_TYPES
        is_source = variable.kind == CursorKind.VARIABLE
        if (
            is_handle(type_)
            or type_.is_integer
            or is_list
            or is_source
            or (type_.record and type_.name != "std::basic_string")
        ):
            return True
        if variable.path != self.source.path and variable.path not in self._others:
            self.machine.summary.doubt(variable.key)
        return False

    def _other_users(self, key: Key) -> Iterator[tuple[str, bytes, bytes]]:
        """Yields the path and the text of each other file that may see it, with its name."""
        variable = self.machine.globals.get(key) if isinstance(key, str) else None
        if not variable or variable.is_library:
            return
        is_field = variable.kind == CursorKind.FIELD
        if not is_included_only(variable.path) if is_field else not variable.is_external:
            return
        name = os.fsencode(variable.name)
        for path, text in self.neighbours.spelling(name, self.neighbours.all):
            if self.neighbours.may_see(path, variable.path, name, is_field=is_field):
                yield path, text, name

    def _definition(self, function: Entity) -> Entity | None:
        type_, source = function.type.canonical, function.source
        types = [cx.parameter_type(type_, at) for at in range(cx.parameter_count(type_))]
        has_handle = any(is_handle(source.type(each)) for each in (*types, cx.result_type(type_)))
        if not has_handle and function.name not in self.neighbours.wrappers:
            return None
        paths = nearest(
            self.source.path, self.neighbours.defining(function.name, anywhere=has_handle)
        )
        others = list(filter(None, map(self._other, paths))) if len(paths) <= 2 else []
        key = cx.usr(function.cursor)
        named = [f for each in others for f in each.functions if f.name == function.name and f.body]
        found = [each for each in named if cx.usr(each.cursor) == key] or named
        return found[0] if len(found) == 1 else None

    def _other(self, path: str) -> Source | None:
        if path not in self._others:
            is_allowed = len(self._others) < limits.HOST_FILES
            real = self.request.snapshot.real_path(path)
            self._others[path] = self._read_other(real) if is_allowed else None
        return self._others[path]


def _within(tokens: list[Token], span: Span) -> list[Token]:
    start, end = (bisect_left(tokens, at, key=lambda token: token.start) for at in span[1:])
    return tokens[start:end]
