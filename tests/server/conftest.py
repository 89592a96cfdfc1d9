import asyncio
import sys

import pytest
from lsprotocol import types as lsp
from pytest_lsp import ClientServerConfig, client_capabilities


class Editor:
    """A real client, talking to a real server over standard input and output."""

    def __init__(self, client, project):
        self.client = client
        self.project = project
        self.versions = {}

    def uri(self, name):
        return name if ":" in name else (self.project.root / name).as_uri()

    def open(self, name, text):
        self.versions[name] = 1
        document = lsp.TextDocumentItem(self.uri(name), "plaintext", 1, text)
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(document))

    def edit(self, name, text):
        self.versions[name] += 1
        document = lsp.VersionedTextDocumentIdentifier(self.versions[name], self.uri(name))
        change = lsp.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    def close(self, name):
        document = lsp.TextDocumentIdentifier(self.uri(name))
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(document))

    async def hover(self, name, line, column):
        document = lsp.TextDocumentIdentifier(self.uri(name))
        params = lsp.HoverParams(document, lsp.Position(line, column))
        return await asyncio.wait_for(self.client.text_document_hover_async(params), 90)

    async def ask(self, method, name, line=0, column=0):
        """Sends a request of the server's own."""
        position = {"line": line, "character": column}
        params = {"textDocument": {"uri": self.uri(name)}, "position": position}
        return await asyncio.wait_for(self.client.protocol.send_request_async(method, params), 90)

    async def diagnostics(self, name, until=lambda _: True):
        """Those published last, once they meet the condition."""
        async with asyncio.timeout(90):
            while (found := self.client.diagnostics.get(self.uri(name))) is None or not until(
                found
            ):
                await asyncio.sleep(0.01)
        return found

    async def says(self, name, words):
        return await self.diagnostics(name, lambda found: any(words in d.message for d in found))


@pytest.fixture
async def start(project):
    clients = []

    async def start_editor(like="neovim", encoding=None, settings=None):
        client = await ClientServerConfig([sys.executable, "-m", "abi_lsp", "--stdio"]).start()
        clients.append(client)
        capabilities = client_capabilities(like) if like else lsp.ClientCapabilities()
        if encoding:
            capabilities.general = lsp.GeneralClientCapabilities(position_encodings=[encoding])
        options = {"sdk": "none", **(settings or {})}
        await client.initialize_session(
            lsp.InitializeParams(
                capabilities, root_uri=project.root.as_uri(), initialization_options=options
            )
        )
        return Editor(client, project)

    yield start_editor
    for client in clients:
        await client.shutdown_session()
        await client.stop()


@pytest.fixture
async def editor(start):
    return await start()
