"""Starts the server, and routes each request to its handler."""

import gc
import logging
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import Any

from lsprotocol import types as lsp

from abi_lsp.server.connection import ACTION_KINDS, APPLY_FIX, SHOW_FILE, Server
from abi_lsp.workers.client import Worker

_Handler = Callable[[Server, Any], Awaitable[Any]]
_OPTIONS = {
    lsp.TEXT_DOCUMENT_HOVER: None,
    lsp.TEXT_DOCUMENT_INLAY_HINT: None,
    lsp.TEXT_DOCUMENT_CODE_ACTION: lsp.CodeActionOptions(list(ACTION_KINDS), resolve_provider=True),
    lsp.CODE_ACTION_RESOLVE: None,
    lsp.TEXT_DOCUMENT_DEFINITION: None,
    lsp.TEXT_DOCUMENT_REFERENCES: None,
    lsp.WORKSPACE_SYMBOL: None,
}
# Each with the type that its parameters are shaped like.
_OWN_REQUESTS = {
    "abi-lsp/summary": None,
    "abi-lsp/doctor": lsp.DocumentSymbolParams,
    "abi-lsp/targets": lsp.DocumentSymbolParams,
    "abi-lsp/card": lsp.HoverParams,
    "abi-lsp/byteMaps": lsp.HoverParams,
}


def serve(worker: Worker) -> int:
    logging.basicConfig(level=logging.ERROR)
    server = Server(worker, on_initialized=_handlers)  # The first file is usually still to come.
    server.protocol.protocol.own_requests = _OWN_REQUESTS
    for method in (*_OPTIONS, *_OWN_REQUESTS):
        server.protocol.feature(method, _OPTIONS.get(method))(_routed(server, method))
    for command in (APPLY_FIX, SHOW_FILE):
        server.protocol.command(command)(_routed_command(server, command))
    gc.freeze()  # The protocol's many classes need not be scanned again on every collection.
    gc.enable()
    try:
        server.protocol.start_io()
    finally:
        server.session.shut_down()
    return server.protocol.protocol.exit_status


def _routed(server: Server, method: str) -> Callable[[Any], Awaitable[Any]]:
    async def handle(params: Any) -> Any:
        return await _handlers()[method](server, params)

    return handle


def _routed_command(server: Server, command: str) -> Callable[..., Awaitable[Any]]:
    async def handle(*arguments: Any) -> Any:
        return await _handlers()[command](server, arguments)

    return handle


@cache
def _handlers() -> Mapping[str, _Handler]:
    """Returns the handlers. They load late, so that `initialize` need not wait for them."""
    from abi_lsp.server import actions, hovering, navigation, overview, panel

    return {
        lsp.TEXT_DOCUMENT_HOVER: hovering.hover,
        lsp.TEXT_DOCUMENT_INLAY_HINT: hovering.inlay_hints,
        lsp.TEXT_DOCUMENT_CODE_ACTION: actions.list_actions,
        lsp.CODE_ACTION_RESOLVE: actions.resolve,
        APPLY_FIX: actions.apply_fix,
        SHOW_FILE: actions.show_file,
        lsp.TEXT_DOCUMENT_DEFINITION: navigation.definition,
        lsp.TEXT_DOCUMENT_REFERENCES: navigation.references,
        lsp.WORKSPACE_SYMBOL: overview.symbols,
        "abi-lsp/summary": overview.summary,
        "abi-lsp/doctor": panel.doctor,
        "abi-lsp/targets": panel.targets,
        "abi-lsp/card": panel.card,
        "abi-lsp/byteMaps": panel.byte_maps,
    }
