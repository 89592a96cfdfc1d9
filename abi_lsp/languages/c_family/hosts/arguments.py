"""Says what arrives for each argument, from what the interpreter knows of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from abi_lsp.languages.c_family.hosts.events import Given, Launch
from abi_lsp.languages.c_family.hosts.memory import whole_of
from abi_lsp.languages.c_family.hosts.nodes import CType, Entity
from abi_lsp.languages.c_family.hosts.program import HostProgram
from abi_lsp.languages.c_family.hosts.values import (
    UNSET,
    Address,
    Allocation,
    Object,
    Packed,
    Setting,
    Site,
    Value,
    options,
)
from abi_lsp.languages.c_family.libclang.attributes import is_device_only
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from gpu_abi.model.launches import UNKNOWN, Carrier, HostArgument, Sent, Transport
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record, Space, Type, Unresolved

_MEMORY_CLASSES = ("cl::Buffer", "cl::Memory", "cl::Pipe", "cl::Image")
_HANDLES = ("_cl_sampler", "_cl_command_queue", "cl::Sampler", "cl::DeviceCommandQueue")
# With these in a file, the host's own memory may be meant for the device.
_SHARING = (
    *(b"HostRegister", b"pageable", b"system-allocated", b"system allocated"),
    *(
        b"systemallocated",
        b"xnack",
        b" hmm ",
        b"heterogeneous memory",
        b"memadvise",
        b"memprefetch",
    ),
    *(b"hsa_amd_memory_lock", b"unified_shared_memory"),
)


class Arguments:
    def __init__(self, program: HostProgram) -> None:
        self._program, self._path = program, program.source.path
        self._pointer_size = program.source.types.pointer(Space.DEFAULT).size

    def of_launch(self, launch: Launch, call: Span) -> tuple[HostArgument, ...]:
        if launch.list_address and launch.api.transport is Transport.PACKED:
            return tuple(self._packed(launch, launch.list_address, call))
        found = []
        for position, choices in launch.arguments.items():
            sents = [self._given(each, launch) for each in choices]
            found.append(self._argument(position, [each.site for each in choices], sents, call))
        return tuple(found)

    def of_setting(self, position: int, setting: Setting, call: Span) -> HostArgument:
        return self._argument(position, [setting.site], list(self._set(setting)), call)

    def _argument(
        self, position: int, sites: Sequence[Site], sents: Sequence[Sent], call: Span
    ) -> HostArgument:
        values = tuple(dict.fromkeys(sents))
        if len(values) > 1:
            values = tuple(each._replace(is_certain=False) for each in values)
        span = sites[0].node.shown
        if span.path == self._path and sites[0].node.source is self._program.source:
            return HostArgument(span, position, values, is_in_place=False)
        values = tuple(each._replace(origin=each.origin or span) for each in values)
        return HostArgument(call, position, values, is_in_place=False)

    def _given(self, given: Given, launch: Launch) -> Sent:
        if given.pointer is UNSET:
            sent = Sent(Carrier.BYTES, _spelled(given.site.node.type))
        elif isinstance(given.pointer, Address) and not self._is_punned(given.pointer):
            sent = _pointed_to(given.pointer)
            sent = sent._replace(number=given.held) if isinstance(given.held, int) else sent
        else:
            return UNKNOWN
        function = launch.call.frame.function
        if sent.carrier is Carrier.BYTES and not (function and is_device_only(function.cursor)):
            kernel = launch.kernel if isinstance(launch.kernel, Entity) else None
            if memory := self._host_memory(given.held, kernel):
                return sent._replace(host_memory=memory[0], origin=memory[1])
        return sent

    def _set(self, setting: Setting) -> Iterator[Sent]:
        size = setting.size if setting.size is None or setting.size >= 0 else None
        if setting.is_shared_memory:
            yield Sent(Carrier.MEMORY, "shared virtual memory")
            return
        for pointer in options(setting.pointer):
            if pointer == 0 and pointer is setting.pointer:
                if size in (None, self._pointer_size):
                    yield UNKNOWN  # It may be a null buffer, or that much local memory.
                    if size is None:
                        return
                else:
                    yield Sent(Carrier.LOCAL, "local memory", size=size)
            elif isinstance(pointer, Address) and self._is_punned(pointer):
                yield UNKNOWN
            elif isinstance(pointer, Address):
                sent = _pointed_to(pointer, is_opencl=True)
                is_null = setting.is_zero and sent.type and sent.type.size == self._pointer_size
                sent = sent._replace(number=0) if is_null else sent
                is_sized = setting.size is None or size is not None
                yield (
                    sent._replace(size=size)
                    if is_sized or sent.carrier is not Carrier.BYTES
                    else UNKNOWN
                )
            elif pointer != 0:
                is_value = size not in (None, self._pointer_size)
                held = setting.site.node.bare.type
                is_typed = held.kind == TypeKind.POINTER and held.inner.size == size
                address = Address((pointer, 0), held.inner, setting.site)
                if is_typed and held.inner.size > 1:
                    yield _pointed_to(address, is_opencl=True)._replace(size=size)
                else:
                    yield UNKNOWN._replace(size=size) if is_value else UNKNOWN

    def _is_punned(self, address: Address) -> bool:
        """Returns whether it is a slot for values of any type."""
        is_slot = address.type and (
            address.type.is_integer or address.type.inner.kind == TypeKind.VOID
        )
        return bool(is_slot) and whole_of(address) in self._program.machine.punned

    def _packed(self, launch: Launch, start: Address, call: Span) -> Iterator[HostArgument]:
        whole = _pointed_to(start).type
        if isinstance(whole, Record) and whole.bases:
            return
        if isinstance(whole, Record):
            spans = (f.span if f.span and f.span.path == self._path else call for f in whole.fields)
            for position, (field, span) in enumerate(zip(whole.fields, spans, strict=True)):
                sent = Sent(Carrier.BYTES, _with_article(field.spelling), field.type)
                yield HostArgument(span, position, (sent,), field.bit_offset // 8, False)
            return
        for position, (offset, packed) in enumerate(_packed_values(launch.buffer)):
            type_ = packed.type and _read(packed.type, packed.site)
            sent = (
                Sent(Carrier.BYTES, _spelled(packed.type), type_)
                if packed.type and type_
                else UNKNOWN
            )
            yield self._argument(position, [packed.site], [sent], call)._replace(offset=offset)

    def _host_memory(self, value: Value, kernel: Entity | None) -> tuple[str, Span] | None:
        """Returns its name and its place, if it surely is such memory."""
        if isinstance(value, Object):
            # A struct often holds the host's copy beside the device's.
            uses = kernel.uses if kernel else ()
            named = {each.key for each in uses if each.kind == CursorKind.FIELD} & set(
                value.members
            )
            members = [v for key, v in value.members.items() if key in named or not named]
            inner = [
                self._host_memory(each, kernel) for each in members if not isinstance(each, int)
            ]
            is_sure = named or (all(inner) and value.rest in (0, UNSET))
            return next(filter(None, inner), None) if is_sure else None
        found = [self._host_root(each) for each in options(value)]
        return found[0] if all(found) and not self._is_shared else None

    def _host_root(self, value: Value) -> tuple[str, Span] | None:
        root = value.place[0] if isinstance(value, Address) else None
        if root in self._program.machine.exposed:
            return None
        if isinstance(root, Allocation) and root.maker:
            is_replaced = root.maker == "new" and self._has_own_new
            return None if is_replaced else (f"memory from `{root.maker}`", root.node.span)
        if not isinstance(root, Entity) or root.source.damage.cause(root.cursor):
            return None
        is_vector = root.type.name == "std::vector"
        span = root.source.unit.name_span(root.cursor)
        return f"the {'elements of' if is_vector else 'local variable'} `{root.name}`", span

    @cached_property
    def _is_shared(self) -> bool:
        own = self._program.request.text.lower()
        return any(word.lower() in own for word in _SHARING) or self._is_spelled(_SHARING[0])

    @cached_property
    def _has_own_new(self) -> bool:
        return self._is_spelled(b"operator new")

    def _is_spelled(self, words: bytes) -> bool:
        """Returns whether they are in the file, or in a header of the project that it includes."""
        parsed = self._program.source.parsed
        paths = (self._path, *(each for each in parsed.headers if not parsed.is_library(each)))
        return any(words in parsed.unit.text(path) for path in paths)


def _packed_values(buffer: Value) -> list[tuple[int, Packed]]:
    """Returns what is written to a buffer of bytes, by offset, or nothing unless all is known."""
    if not isinstance(buffer, Object) or buffer.rest not in (UNSET, 0):
        return []
    written = [
        (at, each) for at, each in buffer.members.items() if isinstance(at, int) and each != 0
    ]
    known = [(at, each) for at, each in written if isinstance(each, Packed)]
    return sorted(known, key=lambda pair: pair[0]) if len(known) == len(written) else []


def _pointed_to(address: Address, *, is_opencl: bool = False) -> Sent:
    type_ = address.type
    if not type_ or type_.kind == TypeKind.VOID:
        return UNKNOWN
    if is_opencl and (type_.record or type_.kind == TypeKind.POINTER or type_.is_array):
        element = type_.inner if type_.is_array else type_
        while (
            len(element.fields) == 1
            and not element.name.startswith("cl::")
            and _holds_memory(element)
        ):
            element = element.fields[0].type
        name = element.name or element.inner.name
        if name == "_cl_mem" or (element.record and name.startswith(_MEMORY_CLASSES)):
            return Sent(Carrier.MEMORY, _spelled(element))
        if name in _HANDLES or name == "cl::LocalSpaceArg":
            return Sent(Carrier.HANDLE if name in _HANDLES else Carrier.LOCAL, _spelled(element))
        if name.startswith("cl::") or element.derives_from("cl::"):
            return UNKNOWN
    if not (known := _read(type_, address.site)):
        return UNKNOWN
    is_element = whole_of(address) != address.place
    # A member of one byte is a flag. Only an element of one is a place in a buffer.
    is_part = is_element or (len(address.place) > 1 and known.size > 1)
    return Sent(Carrier.BYTES, _spelled(type_), known, is_part=is_part)


def _holds_memory(type_: CType) -> bool:
    """Returns whether it is OpenCL's handle of a buffer, or a class around nothing but one."""
    if type_.inner.name == "_cl_mem" or type_.name.startswith(_MEMORY_CLASSES):
        return True
    return len(type_.fields) == 1 and _holds_memory(type_.fields[0].type)


def _read(type_: CType, site: Site) -> Type | None:
    if type_.size < 0:
        return None
    known = type_.source.types.read(type_.written)
    is_guess = site.node.is_doubtful or type_.is_doubtful
    return None if is_guess or isinstance(known, Unresolved) else known


def _spelled(type_: CType) -> str:
    return _with_article(type_.source.types.spell(type_.written))


def _with_article(spelling: str) -> str:
    is_vowel = spelling[:1] in "aeioAEIO" or spelling.startswith("un")
    return f"{'an' if is_vowel else 'a'} `{spelling}`"
