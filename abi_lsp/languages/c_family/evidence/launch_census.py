"""Counts a file's launches, and says of each whether anything checks it."""

from collections.abc import Iterator, Sequence

from abi_lsp.languages.c_family.evidence.launches import CHECKED_LAUNCHERS, named_by
from abi_lsp.languages.c_family.launch_names import CHEVRONS, LAUNCHERS, launch_tokens
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.signatures.function_reader import FunctionReader
from abi_lsp.languages.links import Launch
from abi_lsp.languages.reading import ParseRequest
from gpu_abi.layout.c_family.nvcc_doubts import trusted_type
from gpu_abi.model.evidence import UntypedLaunch
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span
from gpu_abi.model.types import Unresolved

# clang turns `<<<...>>>` into a call of one of these.
_CONFIGURING = frozenset(
    name
    for api in ("cuda", "hip")
    for name in (f"__{api}PushCallConfiguration", f"{api}ConfigureCall")
)
_UNKNOWN_TYPE = "the type of an argument is unknown"


class LaunchCensus:
    def __init__(
        self,
        unit: Unit,
        request: ParseRequest,
        functions: FunctionReader,
        kernels: Sequence[Signature],
        untyped: Sequence[tuple[cx.Cursor, UntypedLaunch]],
    ) -> None:
        self._unit = unit
        self._request = request
        self._functions = functions
        self._instances = {k.bare_name: k for k in kernels if k.is_kernel and not k.is_template}
        self._untyped = untyped

    def launches(self, uses: Sequence[cx.Cursor]) -> tuple[Launch, ...]:
        """`uses` hold every call in the file's own code, each before those inside it."""
        calls = [use for use in uses if use.kind == CursorKind.CALL]
        path, found = self._request.path, dict[Span, Launch]()
        for launch in self._parsed(calls):
            # A template's instantiations share its place, and may know more than it does.
            known = found.get(launch.span)
            if launch.span.path == path and not (known and known.is_checked):
                found[launch.span] = launch
        covered = [*found, *(span for span in self._unit.skipped_ranges() if span.path == path)]
        for _, spelling, start, end in launch_tokens(self._request.text):
            if not any(span.start <= start < span.end for span in covered):
                name = spelling.decode()
                is_typed = name in (CHEVRONS, "hipLaunchKernelGGL")
                reason = "an error hides the launch" if is_typed else f"`{name}` is not checked"
                found[Span(path, start, end)] = Launch(Span(path, start, end), reason=reason)
        return tuple(found[span] for span in sorted(found))

    def _parsed(self, calls: Sequence[cx.Cursor]) -> Iterator[Launch]:
        for position, call in enumerate(calls):
            name = cx.spelling(call)
            if name in LAUNCHERS:
                yield self._through_array(call, name)
            elif name in _CONFIGURING:
                holders = (calls[earlier] for earlier in range(position - 1, -1, -1))
                if holder := next(filter(_is_configured, holders), None):
                    yield self._typed(holder)

    def _typed(self, call: cx.Cursor) -> Launch:
        """The compiler converts each argument, so one is checked if the parameter is known."""
        span, callee = self._unit.extent(call), cx.referenced(call)
        if callee.kind == CursorKind.FUNCTION:
            kernel = self._functions.read(callee)
        else:
            names = cx.descendants(cx.children(call)[0], {CursorKind.OVERLOADED_REF})
            kernel = self._instances.get(cx.spelling(names[0])) if names else None
        if not kernel:
            given = max(0, cx.declared_parameter_count(call))
            return Launch(
                span, given, reason="the kernel is a pointer, or awaits template arguments"
            )
        known = self._known_parameters(kernel)
        return Launch(span, len(known), sum(known), True, "" if all(known) else _UNKNOWN_TYPE)

    def _through_array(self, call: cx.Cursor, name: str) -> Launch:
        span = self._unit.extent(call)
        for cursor, launch in self._untyped:
            if launch.call == span and (kernel := self._functions.read(cursor)):
                known = self._known_parameters(kernel)
                pairs = zip(known, launch.arguments, strict=False)
                checked = sum(is_known and given.type is not None for is_known, given in pairs)
                is_whole = checked == min(len(known), len(launch.arguments))
                return Launch(span, len(known), checked, True, "" if is_whole else _UNKNOWN_TYPE)
        if name not in CHECKED_LAUNCHERS:
            return Launch(span, reason=f"`{name}` is not checked")
        named = named_by(cx.parameter(call, 0))
        kernel = (
            self._functions.read(named) if named and named.kind == CursorKind.FUNCTION else None
        )
        reason = "the kernel or its array of arguments is not written out here"
        return Launch(span, len(kernel.parameters) if kernel else 0, reason=reason)

    def _known_parameters(self, kernel: Signature) -> list[bool]:
        types = (trusted_type(p.type, self._request.toolchain.compiler) for p in kernel.parameters)
        return [not isinstance(type_, Unresolved) for type_ in types]


def _is_configured(call: cx.Cursor) -> bool:
    return any(cx.spelling(child) in _CONFIGURING for child in cx.children(call)[1:2])
