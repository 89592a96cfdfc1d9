"""A client that sends whatever it is given, as a library would not."""

import json
import queue
import subprocess
import sys
import threading
from contextlib import suppress

SERVER = (sys.executable, "-m", "abi_lsp")
LITERALS = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}


class RawClient:
    def __init__(self, command=SERVER, **options):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, **options
        )
        self._arrivals = queue.Queue()
        self._unread = []
        self._last_id = 0
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(OSError, subprocess.TimeoutExpired):
            self.process.stdin.close()
            self.process.wait(10)
        self.process.kill()

    def initialize(self, root_uri, capabilities=None, **params):
        params |= {"rootUri": root_uri, "initializationOptions": {"sdk": "none"}}
        assert "result" in self.ask("initialize", {"capabilities": capabilities or {}, **params})
        self.tell("initialized", {})

    def open(self, uri, text):
        document = {"uri": uri, "languageId": "", "version": 1, "text": text}
        self.tell("textDocument/didOpen", {"textDocument": document})

    def write(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def tell(self, method, *params):
        self.send(method=method, **dict(zip(["params"], params, strict=False)))

    def ask(self, method, *params):
        """The whole response."""
        self._last_id += 1
        self.send(id=self._last_id, method=method, **dict(zip(["params"], params, strict=False)))
        return self.receive(lambda m: "method" not in m and m["id"] == self._last_id)

    def ask_at(self, method, uri, line, column, **more):
        at = {"line": line, "character": column}
        params = {"position": at, "range": {"start": at, "end": at}, "context": {"diagnostics": []}}
        return self.ask(method, {"textDocument": {"uri": uri}, **params, **more})["result"]

    def incoming(self, method, where=lambda _: True):
        return self.receive(lambda m: m.get("method") == method and where(m["params"]))

    def receive(self, is_awaited):
        while not (found := next(filter(is_awaited, self._unread), None)):
            self._unread.append(self._arrivals.get(timeout=90))
            assert self._unread[-1], f"the server has ended after {self._unread}"
        self._unread.remove(found)
        return found

    def _listen(self):
        output = self.process.stdout
        while headers := list(iter(lambda: output.readline().strip(), b"")):
            self._arrivals.put(json.loads(output.read(int(headers[0].split()[1]))))
        self._arrivals.put({})
