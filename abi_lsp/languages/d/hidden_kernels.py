"""The kernels of a module that a `version`, `debug` or `static if` switches off."""

from collections.abc import Iterator

from abi_lsp.languages.d import declarations as d
from abi_lsp.languages.d.resolver import Resolver
from abi_lsp.languages.reading import SwitchedOffKernel
from gpu_abi.model.source import Span


def switched_off_kernels(resolver: Resolver, members: d.Members) -> Iterator[SwitchedOffKernel]:
    scope = resolver.modules.main

    def walk(
        members: d.Members, base: int, is_marked: bool, cause: str
    ) -> Iterator[SwitchedOffKernel]:
        for offset, each in members:
            at = base + offset
            if isinstance(each, d.Function) and is_marked and cause:
                span = Span(scope.source.path, at + each.name.start, at + each.name.end)
                yield SwitchedOffKernel(each.name.text, span, cause)
            elif isinstance(each, d.Template):
                yield from walk(each.members, at, is_marked, cause)
            elif isinstance(each, d.Group):
                yield from walk(each.members, at, is_marked or _marks_kernel(each), cause)
                is_marked |= each.is_open and _marks_kernel(each)
            elif isinstance(each, d.Conditional):
                holds = resolver.decide(each, scope) if not cause else None
                own = {False: each.spelling, True: f"{each.spelling} else"}
                for branch, when in ((each.then, False), (each.otherwise, True)):
                    inner = own[when] if holds is when else cause
                    yield from walk(branch.members, at, is_marked, inner)
                    cause = inner if branch.is_open else cause

    return walk(members, 0, False, "")


def _marks_kernel(group: d.Group) -> bool:
    heads = (term.parts[0] if term.form == "call" else term for term, *_ in group.attributes.marks)
    return any(head.word == "kernel" for head in heads)
