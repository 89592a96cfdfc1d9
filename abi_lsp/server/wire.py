"""The rules of JSON-RPC and of LSP's life cycle that pygls leaves out."""

import asyncio
import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lsprotocol import types as lsp
from pygls import exceptions
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, LanguageServerProtocol

_POLL_SECONDS = 1.0


class StrictProtocol(LanguageServerProtocol):
    """Answers every request, however it is malformed and whenever it comes."""

    own_requests: Mapping[str, type | None] = {}  # Those beyond LSP, with their parameters' types.
    exit_status = 0

    def structure_message(self, data: dict[str, Any]) -> Any:
        return data  # pygls would convert it here, and lose the id of one that does not convert.

    def handle_message(self, message: Any) -> None:
        fields = message if isinstance(message, dict) else {}
        id_, method = fields.get("id"), fields.get("method")
        has_id = type(id_) in (int, str)
        try:
            if method is None and ("result" in fields or "error" in fields):
                self._take_response(fields)
            elif fields.get("jsonrpc") != self.VERSION or not isinstance(method, str):
                raise exceptions.JsonRpcInvalidRequest
            elif has_id:
                params = self._request_params(method, fields.get("params"))
                super().handle_message(JsonRPCRequestMessage(fields["id"], method, "2.0", params))
            elif "id" in fields:
                raise exceptions.JsonRpcInvalidRequest("an id is an integer or a string")
            else:
                self._take_notification(method, fields.get("params"))
        except exceptions.JsonRpcException as error:
            self.reply_with(error, id_ if has_id else None)

    def reply_with(self, error: exceptions.JsonRpcException, id_: int | str | None) -> None:
        failure = {"code": error.code, "message": error.message}
        self._send_data({"jsonrpc": self.VERSION, "id": id_, "error": failure})

    def _request_params(self, method: str, params: object) -> object:
        """Raises the error that the request gets, if it is not to be handled."""
        if self._shutdown:
            raise exceptions.JsonRpcInvalidRequest("the server has been shut down")
        if self._workspace is None and method != lsp.INITIALIZE:
            raise exceptions.JsonRpcServerNotInitialized("`initialize` has to come first")
        if self._workspace is not None and method == lsp.INITIALIZE:
            raise exceptions.JsonRpcInvalidRequest("`initialize` may be sent only once")
        is_served = method in self.fm.features or method in self.fm.builtin_features
        if not is_served or not (method in self.own_requests or self.get_result_type(method)):
            raise exceptions.JsonRpcMethodNotFound.of(method)
        return self._structured(method, params)

    def _take_notification(self, method: str, params: object) -> None:
        if method == lsp.EXIT:
            self.exit_status = 0 if self._shutdown else 1
        elif self._workspace is None or not self.get_message_type(method):
            return
        try:
            if not self.get_result_type(method):
                structured = self._structured(method, {} if params is None else params)
                super().handle_message(JsonRPCNotification(method, self.VERSION, structured))
        except exceptions.JsonRpcException as error:
            logging.error("dropped a notification: %s", error)

    def _take_response(self, fields: dict[str, Any]) -> None:
        with suppress(exceptions.JsonRpcException):  # Nothing answers a response.
            if "jsonrpc" in fields and "id" in fields:
                super().handle_message(super().structure_message(fields))

    def _structured(self, method: str, params: object) -> object:
        standard = lsp.METHOD_TO_TYPES.get(method)
        type_: Any = standard[2] if standard else self.own_requests[method]
        if type_ is None:
            return None
        try:
            if not isinstance(params, dict):
                raise TypeError
            return self._converter.structure(params, type_)
        except Exception as error:  # Converters raise whatever the value makes them.
            message = f"`{method}` takes a valid {type_.__name__}"
            raise exceptions.JsonRpcInvalidParams(message) from error


class StrictServer(LanguageServer):
    protocol: StrictProtocol

    def report_server_error(self, error: Exception, source: Any) -> None:
        if isinstance(error, (json.JSONDecodeError, UnicodeDecodeError, RecursionError)):
            self.protocol.reply_with(exceptions.JsonRpcParseError(), None)
        else:
            super().report_server_error(error, source)


async def end_of(process_id: int | None) -> None:
    """Returns once the process has ended. Never, for one outside the server's container."""
    if not process_id:
        await asyncio.Event().wait()
    import psutil  # Not needed to start the server.

    try:
        process = psutil.Process(process_id)
    except (psutil.Error, ValueError):
        await asyncio.Event().wait()
    with suppress(psutil.NoSuchProcess):
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            await asyncio.sleep(_POLL_SECONDS)
