"""From a kernel's name in a host's string to the kernel, and back."""

from lsprotocol import types as lsp

from abi_lsp.server.connection import Server
from abi_lsp.server.documents import Document
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span


async def definition(server: Server, params: lsp.DefinitionParams) -> list[lsp.Location] | None:
    document = await server.current(params.text_document.uri)
    kernels = _named_at(document, params.position) if document else []
    return list(map(server.locator(), kernels)) or None


async def references(server: Server, params: lsp.ReferenceParams) -> list[lsp.Location] | None:
    document = await server.current(params.text_document.uri)
    if not document:
        return None
    kernels = _declared_at(document, params.position) or _named_at(document, params.position)
    if not kernels:
        return None
    files = Snapshot(server.session.unsaved())

    def real(span: Span) -> Span:
        return span._replace(path=files.real_path(span.path))

    wanted = set(map(real, kernels))
    names = {(files.read(path) or b"")[start:end] for path, start, end in wanted}
    found = await server.session.references(names)
    spans = {real(each.span) for each in found if not wanted.isdisjoint(map(real, each.kernels))}
    spans |= wanted if params.context.include_declaration else set()
    return list(map(server.locator(), sorted(spans)))


def _named_at(document: Document, position: lsp.Position) -> list[Span]:
    offset = document.latest.lines.offset(position.line, position.character)
    known = document.answers.outline.references if document.answers else ()
    names = [each for each in known if each.is_name and each.span.start <= offset <= each.span.end]
    # One arm of a `match` lies inside the expression that stands for all.
    length = min((each.span.end - each.span.start for each in names), default=0)
    innermost = (each for each in names if each.span.end - each.span.start == length)
    return list(dict.fromkeys(kernel for each in innermost for kernel in each.kernels))


def _declared_at(document: Document, position: lsp.Position) -> list[Span]:
    offset = document.latest.lines.offset(position.line, position.character)
    subjects = (mention.subject for target in document.targets for mention in target.at(offset))
    return [s.span for s in subjects if isinstance(s, Signature) and s.is_kernel and s.span]
