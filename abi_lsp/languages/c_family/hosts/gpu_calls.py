"""What the calls of the launch APIs do."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from abi_lsp.languages.c_family.hosts.events import Given, Launch, SymbolCopy
from abi_lsp.languages.c_family.hosts.memory import whole_of
from abi_lsp.languages.c_family.hosts.nodes import Node
from abi_lsp.languages.c_family.hosts.program_calls import ProgramCalls
from abi_lsp.languages.c_family.hosts.strings import Call, string_place
from abi_lsp.languages.c_family.hosts.values import (
    LENGTH,
    UNKNOWN,
    UNSET,
    Address,
    Object,
    Setting,
    Site,
    Status,
    Unknown,
    Value,
    joined,
    member,
    options,
    present,
)
from abi_lsp.languages.c_family.launch_names import Action, Entry
from gpu_abi.hosts import apis
from gpu_abi.model.launches import Extent

_OF_PROGRAMS = (Action.CREATE, Action.LOAD, Action.BUILD, Action.NAME, Action.PASS_ON)
_BUFFER_POINTER = 1  # The marker in a launch's `extra`.
_LARGE, _ANY_BLOCK = 64, 1024


class GpuCalls(ProgramCalls):
    def api_call(self, call: Call, entry: Entry) -> Value:
        nodes = dict(zip(entry.roles, call.arguments, strict=False))
        rest = call.arguments[entry.roles.index("...") :] if "..." in entry.roles else []
        fixed = call.arguments[: len(call.arguments) - len(rest)]
        by_value = entry.is_declared and "size" not in entry.roles
        evaluated = [
            joined(self.addresses(each))
            if by_value and each is nodes.get("value")
            else self.value(each)
            for each in fixed
        ]
        values = dict(zip(entry.roles, evaluated, strict=False))
        site, api = Site(call.node, self.frame), entry.api
        if entry.is_declared and "kernel" in nodes and self._is_name(nodes["kernel"]):
            values["kernel"] = self.look_up(
                api, nodes["kernel"], values["kernel"], values.get("module")
            )
        if entry.action in _OF_PROGRAMS and len(call.arguments) < len(entry.roles):
            return Unknown()
        match entry.action:
            case Action.LAUNCH:
                self._launch(Launch(site, api, values.get("kernel", UNKNOWN)), nodes, values, rest)
            case Action.UNREAD_LAUNCH:
                self.events.launches.append(
                    Launch(site, api, UNKNOWN, reason=f"`{call.name}` is not checked")
                )
            case Action.SET if pointer := nodes.get("value") or nodes.get("pointer"):
                role, size = "value" if "value" in nodes else "pointer", values.get("size")
                size = size if isinstance(size, int) else None if by_value else -1
                kernel, index = values.get("kernel", UNKNOWN), values.get("index", UNKNOWN)
                self.set_argument(
                    kernel, index, size, values[role], pointer, site, role == "pointer"
                )
            case Action.LOOK_UP if "name" in nodes:
                kernel = self.look_up(api, nodes["name"], values["name"], values.get("module"))
                if "status" in nodes:
                    self.store_at(self._targets(values["status"], call.node), Status(kernel))
                self._result(kernel, values, call.node)
                return Status(kernel) if "out" in nodes else kernel
            case Action.CREATE | Action.LOAD:
                return self._result(
                    self._program(call.node, entry, nodes, values), values, call.node
                )
            case Action.BUILD if "options" in nodes:
                self.build(values["module"], nodes["options"], values["options"])
            case Action.BUILD if "words" in nodes:
                words = self.strings_in(values["words"], values["count"], nodes["words"])
                for program in self._programs(values["module"]):
                    self.events.builds += ((program, each) for each in words or (None,))
            case Action.NAME if "name" in nodes:
                names = self.texts(values["name"], nodes["name"])
                programs = self._programs(values["module"])
                self.events.expressions += ((each, name) for each in programs for name in names)
            case Action.PASS_ON if "out" in nodes and nodes["out"].type.inner.size == 1:
                self.write_string(values["out"], values["in"])
            case Action.PASS_ON:
                self._result(self.string(values.get("in", UNKNOWN)), values, call.node)
            case Action.COPY_SYMBOL if "symbol" in nodes:
                size, offset = values.get("size"), values.get("offset", 0)
                offset = (
                    0
                    if "offset" in nodes and not nodes["offset"].children and offset is UNKNOWN
                    else offset
                )
                end = size + offset if isinstance(size, int) and isinstance(offset, int) else None
                self.events.copies.append(
                    SymbolCopy(call.node, nodes["symbol"], nodes.get("size"), end)
                )
                for each in (
                    self._targets(values["host"], call.node) if entry.roles[0] == "host" else ()
                ):
                    self.forget(whole_of(each), depth=0)
        return UNKNOWN

    def typed_launch(self, call: Call, callee: Node, configuration: Node) -> None:
        kernel = self.value(callee)
        sizes = [(each, self.value(each)) for each in configuration.operands[1:]]
        nodes = {role: pair[0] for role, pair in zip(("grid", "block"), sizes, strict=False)}
        values = {role: pair[1] for role, pair in zip(("grid", "block"), sizes, strict=False)}
        self._launch(
            Launch(Site(call.node, self.frame), apis.TYPED, kernel), nodes, values, call.arguments
        )

    def set_argument(
        self,
        kernel: Value,
        index: Value,
        size: int | None,
        pointer: Value,
        node: Node,
        call: Site,
        is_shared_memory: bool = False,
    ) -> None:
        """A negative size is not known, and None is that of the value."""
        kernel = joined(present(kernel))
        position = index if isinstance(index, int) else None
        site = pointer.site if isinstance(pointer, Address) else self.site(node)
        if not any(site.frame is each for each in call.frame.stack):
            site = self.site(node)
        is_zero = isinstance(pointer, Address) and self.peek(pointer.place) == 0
        facts = (is_shared_memory, is_zero, _is_conditional([site]))
        setting = Setting(kernel, position, site, call, size, pointer, *facts)
        self.events.settings.append(setting)
        if position is not None:
            self.store((self._settings_of(kernel), position), setting)

    def enqueue(self, launch: Launch) -> None:
        kernel = joined(present(launch.kernel))
        settings = self.peek((self._settings_of(kernel),))
        self.events.launches.append(launch._replace(kernel=kernel, settings=settings))
        if isinstance(settings, Object) and self.is_live and not self.is_quiet:
            # Each has now been checked, so one for each position will do for later launches.
            firsts = {at: options(each)[0] for at, each in settings.members.items()}
            self.state[self._settings_of(kernel)] = Object(firsts, UNSET)

    def extent(self, value: Value, count: int = 3) -> Extent:
        if not isinstance(value, Object):
            # With a null local size, OpenCL takes the one that the kernel requires.
            return (value, 1, 1) if isinstance(value, int) and value else (None,)
        axes = (field_named(value, axis) for axis in "xyz")
        sizes = (member(value, at) for at in range(count)) if 0 in value.members else axes
        return tuple(each if isinstance(each, int) and each else None for each in sizes)

    def _targets(self, pointer: Value, node: Node) -> tuple[Address, ...]:
        return self.pointees(pointer, node) if present(pointer) else ()

    def _result(self, value: Value, values: dict[str, Value], node: Node) -> Value:
        if "out" not in values:
            return value
        self.store_at(self._targets(values["out"], node), value)
        return UNKNOWN

    def _launch(
        self, launch: Launch, nodes: dict[str, Node], values: dict[str, Value], rest: Sequence[Node]
    ) -> None:
        if "config" in nodes:
            pointees = self.pointees(values["config"], nodes["config"])
            config = joined(self.peek(each.place) for each in pointees)
            values = {"kernel": field_named(config, "func"), **_configured(config), **values}
            launch = launch._replace(kernel=values["kernel"])
        shapes = {}
        for role in ("grid", "block"):
            axes = [values.get(f"{role}.{axis}") for axis in "xyz"]
            node = nodes.get(role) or nodes.get(f"{role}.x") or nodes.get("config")
            value = values.get(role, UNKNOWN)
            if axes[0] is not None:
                value = Object(dict(enumerate(each or UNKNOWN for each in axes)), UNSET)
            count = values.get("dimensions", 3)
            if isinstance(value, Address) and isinstance(count, int):
                held = self.peek(whole_of(value) if value.place[-1] == 0 else value.place)
                value = held if isinstance(held, Object) or count == 1 else UNKNOWN
            if node and isinstance(count, int) and any(extent := self.extent(value, min(count, 3))):
                if not self._may_be_ruled_out(extent, launch, is_block=role == "block"):
                    shapes[role] = self.site(node), extent
        launch = launch._replace(block=shapes.get("block"), grid=shapes.get("grid"))
        if launch.api.is_opencl:
            for index, each in enumerate(rest):
                self.set_argument(
                    launch.kernel, index, None, joined(self.addresses(each)), each, launch.call
                )
            self.enqueue(launch._replace(grid=None))
            return
        given: dict[int, tuple[Given, ...]]
        if launch.api is apis.TYPED:
            given = {at: (Given(self.site(e), UNSET, self.value(e)),) for at, e in enumerate(rest)}
            launch = launch._replace(arguments=given, is_complete=True)
        elif rest:
            given = {
                at: self._given(joined(self.addresses(e)), launch.call) for at, e in enumerate(rest)
            }
            launch = launch._replace(arguments=given, is_complete=True)
        elif present(array := values.get("arguments", UNKNOWN)):
            launch = self._with_array(launch, joined(present(array)))
        elif present(extra := values.get("extra", 0)):
            launch = self._with_buffer(launch, extra)
        else:
            launch = launch._replace(is_complete=array == 0)
        sites = [each.site for choices in launch.arguments.values() for each in choices]
        is_conditional = _is_conditional(sites or [launch.call])
        self.events.launches.append(launch._replace(is_conditional=is_conditional))

    def _may_be_ruled_out(self, extent: Extent, launch: Launch, *, is_block: bool) -> bool:
        """Returns whether a condition may keep the shape from the devices that refuse it."""
        count = prod(filter(None, extent))
        if any(each in self.guarded for each in (count, *extent) if each and each >= _LARGE):
            return True
        # The kernel's bound may follow `__CUDA_ARCH__`, and the host may ask which GPU it has.
        is_chosen = is_block and any(frame.open_branches for frame in self.frame.stack)
        return is_chosen and count <= _ANY_BLOCK and launch.call.node.source.is_pass_dependent

    def _given(self, pointer: Value, fallback: Site) -> tuple[Given, ...]:
        return tuple(
            Given(each.site, each, self.peek(each.place))
            if isinstance(each, Address)
            else Given(fallback, each, UNKNOWN)
            for each in present(pointer) or (UNKNOWN,)
        )

    def _with_array(self, launch: Launch, array: Value) -> Launch:
        starts = [each for each in options(array) if isinstance(each, Address)]
        if len(starts) < len(options(array)):
            return launch._replace(list_address=None, buffer=array)
        lists = []
        for each in starts:
            is_array = each.place[-1] == 0 or (each.type and each.type.is_array)
            if is_array:
                lists.append(self.load_elements(string_place(each)))
            elif len(each.place) == 1 and not (each.type and each.type.record):  # The only pointer.
                lists.append(Object({0: self.load(each.place, each.type)}, UNSET))
            else:
                return launch
        whole = joined(lists)
        assert isinstance(whole, Object)
        used = [at for at, each in whole.members.items() if isinstance(at, int) and present(each)]
        count = max(used, default=-1) + 1
        given = {at: self._given(member(whole, at), launch.call) for at in range(count)}
        is_complete = not present(whole.rest) and isinstance(whole.members.get(LENGTH, 0), int)
        return launch._replace(arguments=given, is_complete=is_complete, list_address=starts[0])

    def _with_buffer(self, launch: Launch, extra: Value) -> Launch:
        launch = launch._replace(api=apis.PACKED_BUFFER)
        items = (
            self.load_elements(string_place(extra)).members if isinstance(extra, Address) else {}
        )
        start = next((items.get(at + 1) for at in (0, 2) if items.get(at) == _BUFFER_POINTER), None)
        if not isinstance(start, Address) or whole_of(start) != start.place != (
            *whole_of(start),
            0,
        ):
            return launch
        return launch._replace(list_address=start, buffer=self.peek(whole_of(start)))


def field_named(value: Value, name: str) -> Value:
    """Returns a field of one of the APIs' structs, whatever the release calls the struct."""
    members = value.members.items() if isinstance(value, Object) else ()
    found = (each for key, each in members if isinstance(key, str) and key.endswith(f".{name}"))
    return next(found, 0 if isinstance(value, Object) and value.rest == 0 else Unknown())


def _is_conditional(sites: Sequence[Site]) -> bool:
    """Returns whether they are written behind a condition that may differ from call to call."""
    stacks = (each.frame.stack[1:] or [each.frame] for each in sites)
    return all(any(frame.open_branches for frame in stack) for stack in stacks)


def _configured(config: Value) -> dict[str, Value]:
    values = {
        "arguments": field_named(config, "kernelParams"),
        "extra": field_named(config, "extra"),
    }
    for role in ("grid", "block"):
        whole = field_named(config, f"{role}Dim")
        axes = (field_named(config, f"{role}Dim{axis}") for axis in "XYZ")
        values[role] = whole if isinstance(whole, Object) else Object(dict(enumerate(axes)), UNSET)
    return values
