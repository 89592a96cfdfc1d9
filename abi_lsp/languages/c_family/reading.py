"""The clang front end's answer for one file and one target."""

import os
import re
from functools import cached_property
from itertools import starmap

from abi_lsp.languages.c_family.build.include_graph import read_source
from abi_lsp.languages.c_family.evidence.bodies import inert_bodies
from abi_lsp.languages.c_family.evidence.closures import hands_on_host_address
from abi_lsp.languages.c_family.evidence.forced_copies import forced_copies
from abi_lsp.languages.c_family.evidence.host_pass import (
    has_nothing_to_compare,
    host_twins,
    may_differ_on_host,
)
from abi_lsp.languages.c_family.evidence.launches import may_launch, untyped_launches
from abi_lsp.languages.c_family.evidence.plain_types import PlainTypes
from abi_lsp.languages.c_family.evidence.usage import TextualUsage, Usage, identity
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.parse.parsing import parse
from abi_lsp.languages.c_family.parse.precompiled import PREAMBLE_NAME, is_installed_header
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.languages.c_family.recovery.function_heads import parameter_cursors
from abi_lsp.languages.c_family.recovery.guessed_instantiations import guessed_instantiations
from abi_lsp.languages.c_family.signatures.declarations import declarations_in, is_definition
from abi_lsp.languages.c_family.signatures.function_reader import FunctionReader
from abi_lsp.languages.c_family.signatures.mentions import MentionCollector
from abi_lsp.languages.c_family.signatures.type_reader import TypeReader
from abi_lsp.languages.c_family.signatures.work_groups import with_thread_limits
from abi_lsp.languages.interface import FrontEndError, InertBodies, Mention, ParseRequest, Reading
from abi_lsp.resources import limits
from gpu_abi.model.evidence import Evidence, HostParameter, UntypedLaunch
from gpu_abi.model.signatures import Signature
from gpu_abi.model.targets import Family

_TEMPLATE = re.compile(rb"template|auto[\s&*]*\w*\s*[,)]")


def read(request: ParseRequest) -> Reading:
    # Only bodies say which instantiations there are.
    if request.has_bodies or (request.expects_instances and _TEMPLATE.search(request.text)):
        return _whole_reading(request)
    return HeadsFirstReading(request)


def _whole_reading(request: ParseRequest) -> "ClangReading":
    """A header's kernel may be launched by way of an earlier header, whose bodies are skipped."""
    request = request._replace(has_bodies=True)
    reading = ClangReading(request)
    unused = [s.name for s in reading.signatures if s.is_kernel and s.is_template]
    users = (request.unsaved.get(path) or read_source(path) for path in request.includers)
    if unused and any(os.fsencode(name) in text for text in users for name in unused):
        return ClangReading(request._replace(has_header_bodies=True))
    return reading


class ClangReading:
    def __init__(self, request: ParseRequest) -> None:
        self._request = request
        self._host_headers: list[str] = []
        self._parsed = parsed = parse(request)
        self._damage = damage = Damage(parsed, request)
        self._types = TypeReader(parsed, request, damage)
        self._functions = FunctionReader(parsed, request, damage, self._types)
        self._declarations = declarations_in(parsed.unit, request.path)
        self._guessed = guessed_instantiations(self._declarations, request.text, damage)

        chosen: dict[int, cx.Cursor] = {}
        for cursor in self._declarations.functions:
            key = identity(cursor)
            if key not in self._guessed and (
                key not in chosen or is_definition(cursor, parsed.unit)
            ):
                chosen[key] = cursor
        self._written = {
            key: (cursor, signature)
            for key, cursor in chosen.items()
            if (signature := self._functions.read(cursor))
        }
        if (
            sum(bool(cx.template_of(c).node) for c, _ in self._written.values())
            > limits.INSTANTIATIONS
        ):
            raise FrontEndError(f"the file has more than {limits.INSTANTIATIONS} instantiations")
        if (
            request.toolchain.target.family is Family.AMD_SPIRV
            and request.language.is_single_source
        ):
            kernels = {key: pair for key, pair in self._written.items() if pair[1].is_kernel}
            limited = with_thread_limits(list(kernels.values()), request, parsed.unit)
            for (key, (cursor, _)), signature in zip(kernels.items(), limited, strict=True):
                self._written[key] = cursor, signature
        self._cursors = {_key(signature): cursor for cursor, signature in self._written.values()}

    @cached_property
    def signatures(self) -> list[Signature]:
        instantiated = {
            identity(template)
            for cursor, _ in self._written.values()
            for template in _templates_behind(cursor)
        }
        listed = [pair[1] for key, pair in self._written.items() if key not in instantiated]
        return sorted(listed, key=lambda signature: signature.span or ())

    @property
    def dependencies(self) -> list[str]:
        headers = (path for path in self._parsed.headers if not is_installed_header(path))
        return [path for path in dict.fromkeys(headers) if path != self._request.path]

    @property
    def errors(self) -> list[str]:
        described = []
        for path, offset, message, *_ in self._parsed.errors:
            is_written = path and not path.endswith(PREAMBLE_NAME)
            line = self._parsed.unit.text(path).count(b"\n", 0, offset) + 1 if is_written else 0
            described.append(f"{path}:{line}: {message}" if line else message)
        return described

    @property
    def uses_sdk(self) -> bool:
        return self._parsed.uses_sdk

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

    def suggests_usage(self, signature: Signature) -> bool:
        return self._textual_usage.suggests(signature)

    def examined(self) -> list[Signature] | None:
        kernels = {key: pair for key, pair in self._written.items() if pair[1].is_kernel}
        launches = self._launches()
        for cursor in (*self._foreign(), *(cursor for cursor, _ in launches)):
            if (signature := self._functions.read(cursor)) and signature.is_kernel:
                kernels.setdefault(identity(cursor), (cursor, signature))
        hosts = self._host_parameters(list(kernels.values()))
        enriched = {}
        for key, (cursor, signature) in kernels.items():
            evidence = Evidence(
                tuple(forced_copies(cursor, self._parsed.unit)) if key in self._written else (),
                tuple(launch for kernel, launch in launches if identity(kernel) == key),
                hosts.get(_key(signature)),
            )
            if any(evidence) or key not in self._written:
                enriched[id(signature)] = signature._replace(evidence=evidence)
        known = {_key(signature) for _, signature in kernels.values()}
        hidden = [each for each in self._launched_by_headers() if _key(each) not in known]
        if not enriched and not hidden:
            return None
        written = [enriched.pop(id(each), each) for each in self.signatures]
        return [*written, *enriched.values(), *hidden]

    def inert_bodies(self) -> InertBodies:
        if any(error.is_syntax for error in self._parsed.unit.errors):
            return InertBodies()
        return inert_bodies(
            self._parsed.unit, self._request.text, self._declarations, self.signatures
        )

    def files_read(self) -> list[str]:
        return [*self._parsed.headers, *self._host_headers]

    def mentions(self) -> list[Mention]:
        collector = MentionCollector(self._parsed.unit, self._request, self._types, self._signature)
        return collector.collect(self._declarations)

    @cached_property
    def _usage(self) -> Usage:
        return Usage(self._declarations)

    @cached_property
    def _textual_usage(self) -> TextualUsage:
        return TextualUsage(self._request.text, self._declarations, self._parsed.unit)

    @cached_property
    def _plain_types(self) -> PlainTypes:
        return PlainTypes(self._parsed.unit, self._request.path, self._request.text)

    def _foreign(self) -> list[cx.Cursor]:
        is_guessed = self._damage.exists and self._damage.guessed_names
        return [] if is_guessed else self._declarations.foreign

    def _launched_by_headers(self) -> list[Signature]:
        request = self._request
        if not hands_on_host_address(request, self._parsed.unit, self._declarations, self._types):
            return []
        deep = ClangReading(request._replace(has_header_bodies=True))
        found = filter(None, map(deep._functions.read, deep._foreign()))
        return [signature for signature in found if signature.is_kernel]

    def _launches(self) -> list[tuple[cx.Cursor, UntypedLaunch]]:
        functions = self._declarations.functions if may_launch(self._request.text) else []
        return [
            (kernel, launch)
            for function in functions
            for kernel, launch in untyped_launches(
                function, self._parsed.unit, self._types, self._damage
            )
            if identity(kernel) not in self._guessed and identity(function) not in self._guessed
        ]

    def _host_parameters(
        self, written: list[tuple[cx.Cursor, Signature]]
    ) -> dict[object, tuple[HostParameter, ...]]:
        request = self._request
        if not (written and request.language.is_single_source):
            return {}
        if not may_differ_on_host(request, self.dependencies) or all(
            starmap(self._is_plain, written)
        ):
            return {}
        kernels = [signature for _, signature in written]
        host = ClangReading(
            request._replace(
                is_host_pass=True,
                has_bodies=bool(_TEMPLATE.search(request.text))
                or bool(self._declarations.foreign or request.includer),
            )
        )
        self._host_headers = host.files_read()
        foreign = filter(None, map(host._functions.read, host._declarations.foreign))
        twins = host_twins(
            kernels, [each for each in (*host.signatures, *foreign) if each.is_kernel]
        )
        return {
            _key(kernel): tuple(HostParameter(p.type, p.pointee) for p in twin.parameters)
            for kernel, twin in twins
        }

    def _is_plain(self, kernel: cx.Cursor, signature: Signature) -> bool:
        """Whether the host pass has nothing to add."""
        return all(
            has_nothing_to_compare(parameter) or self._plain_types.is_plain(cursor)
            for parameter, cursor in zip(
                signature.parameters, parameter_cursors(kernel), strict=False
            )
        )

    def _signature(self, function: cx.Cursor) -> Signature | None:
        key = identity(function)
        if key in self._written:
            return self._written[key][1]
        # Our stand-ins declare functions only so that bodies parse.
        path = self._parsed.unit.position(function)[0]
        if key in self._guessed or not path or is_installed_header(path):
            return None
        return self._functions.read(function)


class HeadsFirstReading(ClangReading):
    """Gives the signatures from a parse that skips bodies, and parses again for the rest."""

    def with_usage(self, signature: Signature) -> Signature:
        return self._whole.with_usage(signature)

    def examined(self) -> list[Signature] | None:
        return self._whole.examined() or self._whole.signatures

    def inert_bodies(self) -> InertBodies:
        return self._whole.inert_bodies()

    def mentions(self) -> list[Mention]:
        return self._whole.mentions()

    @cached_property
    def _whole(self) -> ClangReading:
        return _whole_reading(self._request)


def _key(signature: Signature) -> object:
    """The same in every parse of one text."""
    return signature.span, signature.qualified_name, signature.symbol


def _templates_behind(function: cx.Cursor) -> list[cx.Cursor]:
    found = []
    while (function := cx.template_of(function)).node:
        found.append(function)
    return found
