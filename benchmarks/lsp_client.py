"""A minimal blocking LSP client, so that timings hold as little of the client as possible."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

ABI_LSP = (sys.executable, "-m", "abi_lsp")
Json = dict[str, Any]


class Client:
    def __init__(self, root: Path, cache: Path, command: Sequence[str] = ABI_LSP) -> None:
        started = time.perf_counter()
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=root,
            env={**os.environ, "XDG_CACHE_HOME": str(cache)},
        )
        self.pid = self._process.pid
        self._last_id = 0
        self._versions: dict[Path, int] = {}
        self.diagnostics: list[Json] = []
        self.published: dict[str, list[Json]] = {}  # By URI.
        hover = {"contentFormat": ["markdown"]}
        capabilities = {
            "textDocument": {
                "hover": hover,
                "publishDiagnostics": {"versionSupport": True},
                "codeAction": {
                    "codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}},
                    "resolveSupport": {"properties": ["edit"]},
                },
            },
            "workspace": {"workspaceEdit": {"documentChanges": True}},
        }
        self.request("initialize", {"rootUri": root.as_uri(), "capabilities": capabilities})
        self.startup_seconds = time.perf_counter() - started
        self.notify("initialized", {})

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.__exit__(None, None, None)

    def open(self, path: Path, text: str) -> float:
        """Seconds until the diagnostics arrive."""
        self._versions[path] = 1
        document = {"uri": path.as_uri(), "languageId": "", "version": 1, "text": text}
        return self._until_published(path, "didOpen", {"textDocument": document})

    def edit(self, path: Path, text: str) -> float:
        """Seconds until the diagnostics for this text arrive."""
        return self._until_published(path, "didChange", self._change(path, text))

    def edit_and_hover(self, path: Path, text: str, line: int, column: int) -> tuple[float, str]:
        """Seconds from the edit to a hover that is asked for right after it, and the card."""
        started = time.perf_counter()
        self.notify("textDocument/didChange", self._change(path, text))
        card = self.hover(path, line, column)[1]
        return time.perf_counter() - started, card

    def hover(self, path: Path, line: int, column: int) -> tuple[float, str]:
        """Seconds, and the card."""
        started = time.perf_counter()
        position = {"line": line, "character": column}
        answer = self.request(
            "textDocument/hover", {"textDocument": {"uri": path.as_uri()}, "position": position}
        )
        return time.perf_counter() - started, answer["contents"]["value"] if answer else ""

    def notify(self, method: str, params: Json) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, params: Json) -> Any:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        answer = self._receive(lambda m: m.get("id") == self._last_id and "method" not in m)
        return answer["result"]

    def megabytes(self) -> float:
        """Resident memory of the server and all its workers."""
        server, total = psutil.Process(self._process.pid), 0
        for process in (server, *server.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total / 1e6

    def _change(self, path: Path, text: str) -> Json:
        self._versions[path] += 1
        document = {"uri": path.as_uri(), "version": self._versions[path]}
        return {
            "textDocument": document,
            "contentChanges": [{"text": text}],
            "wantDiagnostics": True,
        }

    def _until_published(self, path: Path, method: str, params: Json) -> float:
        def is_awaited(message: Json) -> bool:
            published = message.get("params") or {}
            is_for_path = "diagnostics" in published and published["uri"] == path.as_uri()
            return is_for_path and published.get("version") == self._versions[path]

        started = time.perf_counter()
        self.notify(f"textDocument/{method}", params)
        self._receive(is_awaited)
        return time.perf_counter() - started

    def _send(self, message: Json) -> None:
        assert self._process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._process.stdin.flush()

    def _receive(self, is_awaited: Callable[[Json], bool]) -> Json:
        output = self._process.stdout
        assert output
        while True:
            headers = b"".join(iter(lambda: output.readline().strip(), b""))
            if not headers.startswith(b"Content-"):
                raise EOFError(f"the server has stopped, or wrote {headers!r}")
            length = headers.partition(b"Content-Length: ")[2].partition(b"Content-Type")[0]
            message: Json = json.loads(output.read(int(length)))
            if message.get("method") == "textDocument/publishDiagnostics":
                self.diagnostics = message["params"]["diagnostics"]
                self.published[message["params"]["uri"]] = self.diagnostics
            if is_awaited(message):
                return message
