"""The C family's answer for one file and one target."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial

from abi_lsp.languages.c_family.evidence.copies.forced_copies import forced_copies
from abi_lsp.languages.c_family.evidence.host_pass import host_twins
from abi_lsp.languages.c_family.evidence.linking import LinkReader, uses_in
from abi_lsp.languages.c_family.evidence.usage import Usage
from abi_lsp.languages.c_family.hosts.code import CFamilyHostCode
from abi_lsp.languages.c_family.hosts.host_pass import host_request
from abi_lsp.languages.c_family.hosts.nodes import Source
from abi_lsp.languages.c_family.hosts.wrapper_names import Neighbours, calls_api
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.installed import is_installed_header
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.parse.arguments import PRELUDE
from abi_lsp.languages.c_family.parse.parsing import parse
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.languages.c_family.recovery.unlisted_kernels import gaps, switched_off_kernels
from abi_lsp.languages.c_family.signatures.declarations import declarations_in, identity
from abi_lsp.languages.c_family.signatures.emitted_kernels import EmittedKernel, emitted_kernels
from abi_lsp.languages.c_family.signatures.function_reader import FunctionReader
from abi_lsp.languages.c_family.signatures.guessed_instantiations import guessed_instantiations
from abi_lsp.languages.c_family.signatures.header_functions import header_functions
from abi_lsp.languages.c_family.signatures.mentions import MentionCollector
from abi_lsp.languages.c_family.signatures.type_reader import TypeReader
from abi_lsp.languages.c_family.signatures.work_groups import with_thread_limits
from abi_lsp.languages.host_code import HostCode, HostRequest
from abi_lsp.languages.links import Links
from abi_lsp.languages.reading import (
    FrontEndError,
    Gap,
    Mention,
    ParserCrash,
    ParseRequest,
    SwitchedOffKernel,
)
from abi_lsp.resources import limits
from gpu_abi.model.evidence import Evidence, HostParameter
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage
from gpu_abi.model.targets import Family
from gpu_abi.rules.finding import Finding
from gpu_abi.rules.host_device_layout import check_symbol

_Functions = dict[int, tuple[cx.Cursor, Signature]]  # By `identity`.


class ClangReading:
    def __init__(self, request: ParseRequest) -> None:
        self._request = request
        self._parsed = parsed = parse(request)
        self._damage = damage = Damage(parsed, request)
        self._types = TypeReader(parsed, request, damage)
        self._functions = FunctionReader(parsed, request, damage, self._types)
        self._declarations = declarations_in(parsed.unit, request.path)
        self._guessed = guessed_instantiations(
            self._declarations, request.text, damage, parsed.unit
        )
        self.uses_sdk = parsed.uses_sdk
        self.last_stage = Stage.HOST_PASS if request.language.is_single_source else Stage.BODIES

    @property
    def errors(self) -> list[str]:
        described = []
        for path, offset, message, *_ in self._parsed.errors:
            line = self._parsed.unit.text(path).count(b"\n", 0, offset) + 1
            described.append(message if path in ("", PRELUDE) else f"{path}:{line}: {message}")
        return described

    def signatures_at(self, stage: Stage) -> list[Signature]:
        if stage is Stage.SIGNATURES:
            return self._listed
        hosts = self._host_parameters() if stage is Stage.HOST_PASS else {}
        enriched = {}
        for key, (_, kernel) in self._kernels.items():
            evidence = self._evidence[key]._replace(host_parameters=hosts.get(_key(kernel)))
            if any(evidence):
                enriched[id(kernel)] = kernel._replace(evidence=evidence)
        return [*[enriched.pop(id(each), each) for each in self._listed], *enriched.values()]

    def with_usage(self, signature: Signature) -> Signature:
        cursor = self._cursors.get(_key(signature))
        if cursor is None:
            return signature
        is_taken = self._usage.is_address_taken(cursor)
        cause = signature.kept_call_cause
        if not cause and is_taken:
            cause = "the function's address is taken"
        elif not cause and self._usage.is_recursive(cursor):
            cause = "the function is recursive"
        return signature._replace(is_address_taken=is_taken, kept_call_cause=cause)

    def mentions(self) -> list[Mention]:
        collector = MentionCollector(self._parsed.unit, self._request, self._types, self._signature)
        for key, kernel in self._emitted.items():
            collector.add_uses(self._kernels[key][1], kernel.names)
        return collector.collect(self._declarations)

    def switched_off(self) -> list[SwitchedOffKernel]:
        listed = {signature.bare_name for _, signature in self._written.values()}
        return list(switched_off_kernels(self._parsed, self._request, listed))

    def gaps(self) -> list[Gap]:
        return list(gaps(self._parsed, self._request))

    def links(self) -> Links:
        unit, request, uses = self._parsed.unit, self._request, uses_in(self._declarations)
        links = LinkReader(unit, request, self._types, self._damage).read(self._declarations, uses)
        if request.is_host_pass:
            return links
        passed = (p.pointee or p.type for s in self._listed if s.is_kernel for p in s.parameters)
        pointees = self._types.pointees_of([*passed, *(symbol.type for symbol in links.symbols)])
        links = links._replace(
            header_functions=header_functions(
                self._parsed, request.path, self._functions, self._damage
            )
        )
        return links._replace(pointees=pointees)

    def host_code(self, request: HostRequest) -> HostCode:
        if not self._request.language.is_single_source or self._request.is_host_pass:
            return HostCode()
        read_other = partial(host_source, request)
        facts = (request, Neighbours(request), self._source_for_launches, read_other)
        return CFamilyHostCode(*facts, self._check_passes)

    def source(self, kernel_of: Callable[[cx.Cursor], Signature | None] | None = None) -> Source:
        facts = (self._parsed, self._damage, self._types, self._declarations)
        return Source(self._request.path, *facts, kernel_of)

    def _source_for_launches(self) -> Source:
        """Returns the host's pass if it may differ, and types matter to a launch or a copy."""
        own, text = self._source, self._request.text
        is_untyped = b"Symbol" in text or calls_api(text.replace(b"LaunchKernelGGL", b""))
        if not is_untyped or not own.is_pass_dependent:
            return own
        listed = {_key(kernel): kernel for _, kernel in self._kernels.values()}

        def twin(function: cx.Cursor) -> Signature | None:
            kernel = self._host._kernel_named(function)
            return kernel and listed.get(_key(kernel), kernel)

        return self._host.source(twin)

    def _kernel_named(self, function: cx.Cursor) -> Signature | None:
        key = identity(function)
        if key in self._written:
            signature: Signature | None = self._written[key][1]
        else:
            signature = None if key in self._guessed else self._functions.read(function)
        return signature if signature and signature.is_kernel else None

    def _check_passes(self, declared: Span, name: str, copy: Span) -> Iterator[Finding]:
        """Compares the layouts of the device variable that is declared there."""
        if not self._source.is_pass_dependent:
            return
        types = []
        for reading in (self._host, self):
            cursor = reading._parsed.unit.cursor_at(declared.path, declared.start)
            if cursor.kind != CursorKind.VARIABLE or reading._damage.cause(cursor):
                return
            types.append(reading._types.read(cx.type_of(cursor)))
        yield from check_symbol(name, copy, types[0], types[1], self._request.toolchain.compiler)

    @cached_property
    def _source(self) -> Source:
        return self.source(self._kernel_named)

    @cached_property
    def _host(self) -> "ClangReading":
        return ClangReading(self._request.for_host())

    @cached_property
    def _written(self) -> _Functions:
        """The file's own functions, templates and instantiations."""
        request = self._request
        chosen: dict[int, cx.Cursor] = {}
        for cursor in self._declarations.functions:
            key = identity(cursor)
            if key not in self._guessed and (key not in chosen or cx.is_definition(cursor)):
                chosen[key] = cursor
        written = {
            key: (cursor, signature)
            for key, cursor in chosen.items()
            if not request.is_host_pass or self._functions.is_kernel(cursor)
            if (signature := self._functions.read(cursor))
        }
        _refuse_too_many(cursor for cursor, _ in written.values())
        is_amd_spirv = request.toolchain.target.family is Family.AMD_SPIRV
        if is_amd_spirv and request.language.is_single_source and not request.is_host_pass:
            kernels = {
                key: pair
                for key, pair in written.items()
                if pair[1].is_kernel and not self._functions.doubt_about(pair[0])
            }
            limited = with_thread_limits(list(kernels.values()), request, self._parsed.unit)
            for (key, (cursor, _)), signature in zip(kernels.items(), limited, strict=True):
                written[key] = cursor, signature
        return written

    @cached_property
    def _listed(self) -> list[Signature]:
        """Without the templates that have instantiations."""
        instantiated = {
            identity(template)
            for cursor, _ in self._written.values()
            for template in _templates_behind(cursor)
        }
        listed = [pair[1] for key, pair in self._written.items() if key not in instantiated]
        listed += [self._kernels[key][1] for key in self._emitted]
        return sorted(listed, key=lambda signature: (signature.place or (), signature.span or ()))

    @cached_property
    def _foreign(self) -> dict[int, cx.Cursor]:
        """The kernels that other files define."""
        found = {identity(each): each for each in self._parsed.kernels()}
        return {
            key: cursor
            for key, cursor in found.items()
            if key not in self._written and key not in self._guessed
            if self._functions.is_kernel(cursor)
        }

    @cached_property
    def _emitted(self) -> dict[int, EmittedKernel]:
        if not self._foreign:
            return {}
        facts = (self._declarations, self._guessed, self._parsed, self._damage, self._request.path)
        emitted = {identity(each.cursor): each for each in emitted_kernels(self._foreign, *facts)}
        _refuse_too_many(each.cursor for each in emitted.values())
        return emitted

    @cached_property
    def _kernels(self) -> _Functions:
        """The file's own, and those from other files that it emits."""
        kernels = {key: pair for key, pair in self._written.items() if pair[1].is_kernel}
        # The host pass only has to offer a twin for each, so it need not know the causes.
        others: list[tuple[cx.Cursor, Span | None]] = (
            [(cursor, None) for cursor in self._foreign.values()]
            if self._request.is_host_pass
            else [(each.cursor, each.cause) for each in self._emitted.values()]
        )
        for cursor, cause in others:
            if signature := self._functions.read(cursor):
                kernels[identity(cursor)] = cursor, signature._replace(emitted_at=cause)
        return kernels

    @cached_property
    def _evidence(self) -> dict[int, Evidence]:
        return {
            key: Evidence(tuple(forced_copies(cursor, self._parsed.unit)))
            for key, (cursor, _) in self._kernels.items()
        }

    @cached_property
    def _cursors(self) -> dict[object, cx.Cursor]:
        return {_key(signature): cursor for cursor, signature in self._written.values()}

    @cached_property
    def _usage(self) -> Usage:
        return Usage(self._declarations)

    def _host_parameters(self) -> dict[object, tuple[HostParameter, ...]]:
        kernels = [kernel for _, kernel in self._kernels.values()]
        if not any(kernel.parameters for kernel in kernels):
            return {}
        twins = host_twins(kernels, [each for _, each in self._host._kernels.values()])
        return {
            _key(kernel): tuple(HostParameter(p.type, p.pointee) for p in twin.parameters)
            for kernel, twin in twins
        }

    def _signature(self, function: cx.Cursor) -> Signature | None:
        key = identity(function)
        if key in self._written:
            return self._written[key][1]
        if key in self._emitted:
            return self._kernels[key][1]
        # Our stand-ins declare functions only so that bodies parse.
        path = self._parsed.unit.position(function)[0]
        if key in self._guessed or not path or is_installed_header(path):
            return None
        return self._functions.read(function)


def host_source(request: HostRequest, path: str) -> Source | None:
    """Parses a file of the host's project as the host's compiler would."""
    try:
        parse_request = host_request(request, path)
        return ClangReading(parse_request).source() if parse_request else None
    except ParserCrash:
        raise
    except FrontEndError:
        return None


def _key(signature: Signature) -> object:
    """Returns a value that survives `_replace` of the signature's other facts."""
    return signature.span, signature.qualified_name, signature.symbol_stem


def _refuse_too_many(functions: Iterable[cx.Cursor]) -> None:
    if sum(bool(cx.template_of(each).node) for each in functions) > limits.INSTANTIATIONS:
        raise FrontEndError(f"the file has more than {limits.INSTANTIATIONS} instantiations")


def _templates_behind(function: cx.Cursor) -> list[cx.Cursor]:
    found = []
    while (function := cx.template_of(function)).node:
        found.append(function)
    return found
