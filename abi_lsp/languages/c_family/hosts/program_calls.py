"""What the calls do that create and build programs, and look their kernels up."""

from __future__ import annotations

import re
from collections.abc import Sequence

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.hosts.events import Events
from abi_lsp.languages.c_family.hosts.memory import is_handle, whole_of
from abi_lsp.languages.c_family.hosts.nodes import CType, Node
from abi_lsp.languages.c_family.hosts.strings import Strings, is_file_name
from abi_lsp.languages.c_family.hosts.values import (
    UNKNOWN,
    UNSET,
    Address,
    Kernel,
    Object,
    Program,
    Unknown,
    Value,
    joined,
    member,
    options,
    present,
)
from abi_lsp.languages.c_family.launch_names import Action, Entry
from abi_lsp.source.texts import Text
from gpu_abi.hosts import apis
from gpu_abi.model.launches import Api

_OPEN = Text.hole("...")
_DEFINING = re.compile(rb"-[DU]|--(?:un)?define|--pre-include|-include")
_WORD = re.compile(rb'(?:"[^"]*"|\S)+')


class ProgramCalls(Strings):
    def __init__(self) -> None:
        super().__init__()
        self._events = Events()
        self._roots: dict[Value, tuple[int]] = {}

    @property
    def events(self) -> Events:
        """One that nobody reads, while a loop is run ahead."""
        return self._events if self.is_live and not self.is_quiet else Events()

    def take_events(self) -> Events:
        events, self._events = self._events, Events()
        return events

    def look_up(self, api: Api, node: Node, name: Value, module: Value | None) -> Kernel:
        programs = self._programs(UNKNOWN if module is None else module)
        if (
            not programs
            and module is not None
            and self.files_in([module], is_exact=True) is not UNSET
        ):
            programs = (self.program(node, api, module, node, is_built=False),)
        elif len(programs) < len(present(UNKNOWN if module is None else module)):
            programs = ()
        kernel = Kernel(self.site(node), self.frame.calls, api, self.texts(name, node), programs)
        self.events.kernels.append(kernel)
        self.state.pop(self._settings_of(kernel), None)
        return kernel

    def emplaced(self, type_: CType, arguments: Sequence[Node], values: Sequence[Value]) -> Value:
        if is_handle(type_) and len(values) == 1:
            return values[0]
        if is_handle(type_) and type_.name != "cl::Program" and self._is_name(arguments[1]):
            return self.look_up(apis.OPENCL, arguments[1], values[1], values[0])
        self.escape(joined(each for each in values if not isinstance(each, Object)))
        return Unknown()

    def program(
        self, node: Node, api: Api, source: Value, written: Node, *, is_built: bool
    ) -> Program:
        texts = self.texts(source, written)
        named = (self.files_in([t], is_exact=True) if is_file_name(t) else t for t in texts)
        program = Program(node, self.frame.calls, api, self.texts(joined(named), written), is_built)
        self.events.programs.append(program)
        return program

    def build(self, programs: Value, node: Node | None, value: Value) -> None:
        texts = self.texts(value, node) if node and present(value) else ()
        texts += (Text(),) * (0 in options(value))
        for program in self._programs(programs):
            self.events.builds += ((program, _words(each)) for each in texts)

    def strings_in(self, array: Value, count: Value, node: Node) -> list[tuple[Text, ...]]:
        """Returns the ways in which an array may hold that many strings. None are known, or all."""
        if count == 0:
            return [()]
        if not isinstance(array, Address):
            return []
        if array.place[-1] != 0 or len(array.place) == 1:
            return [(each,) for each in self.texts(self.load(array.place, None), node)]
        whole = self.load_elements(whole_of(array))
        indexes = [step for step in whole.members if isinstance(step, int)]
        length = count if isinstance(count, int) else max(indexes, default=-1) + 1
        if length > len(indexes) + 1:
            return []
        items = [self.texts(member(whole, index), node) for index in range(length)]
        is_idle = all(
            t.data.startswith(b"-") and not _DEFINING.match(t.data) for e in items for t in e
        )
        if not isinstance(count, int) and (present(whole.rest) or not is_idle):
            # Any of the last ones may be left out.
            return [(*(each[0] if len(each) == 1 else _OPEN for each in items), _OPEN)]
        varying = [at for at, each in enumerate(items) if len(each) > 1]
        firsts = [each[0] if len(each) == 1 else _OPEN for each in items]
        if len(varying) != 1:
            return [tuple(firsts)]
        at = varying[0]
        return [(*firsts[:at], each, *firsts[at + 1 :]) for each in items[at]]

    def _settings_of(self, kernel: Value) -> tuple[int]:
        """Returns the root under which a path keeps them. A number is quicker to look up."""
        return self._roots.setdefault(kernel, (len(self._roots),))

    def _is_name(self, node: Node) -> bool:
        return node.type.inner.size == 1 or node.type.name == "std::basic_string"

    def _programs(self, value: Value) -> tuple[Program, ...]:
        return tuple(each for each in options(value) if isinstance(each, Program))

    def _program(
        self, node: Node, entry: Entry, nodes: dict[str, Node], values: dict[str, Value]
    ) -> Value:
        is_built = entry.action is Action.LOAD
        written = nodes.get("sources") or nodes.get("source")
        if not written:
            return Unknown()
        source = self.string(values.get("source", UNKNOWN))
        if "sources" in nodes:
            ways = self.strings_in(values["sources"], values.get("count", 1), written)
            source = joined(self.concatenated([[t] for t in each], node) for each in ways)
        elif self._programs(source):
            return source
        elif values.get("count", 0) != 0:
            source = joined(self._with_headers(self.texts(source, written), nodes, values))
        return self.program(node, entry.api, source, written, is_built=is_built)

    def _with_headers(
        self, sources: Sequence[Text], nodes: dict[str, Node], values: dict[str, Value]
    ) -> list[Text]:
        """Puts the headers that NVRTC is given in the place of the lines that include them."""
        texts, names = (
            self.strings_in(values[role], values["count"], nodes[role])
            for role in ("headers", "header_names")
        )
        if len(texts) != 1 or len(names) != 1:
            return list(sources)
        headers = {n.data.decode(errors="replace"): t for n, t in zip(*names, *texts, strict=False)}

        def expanded(text: Text, unused: dict[str, Text]) -> Text:
            parts, end = list[Text](), 0
            for line in lexer.directives(text.data):
                named = lexer.header_name(line.operands) if line.name == b"include" else None
                if named and named.name in headers:
                    parts += (
                        text.sliced(end, line.start),
                        expanded(unused.pop(named.name, Text()), unused),
                    )
                    end = line.end
            return Text.joined([*parts, text.sliced(end)])

        return [expanded(each, dict(headers)) for each in sources]


def _words(options_text: Text) -> tuple[Text, ...]:
    return tuple(Text.of(word.replace(b'"', b"")) for word in _WORD.findall(options_text.data))
