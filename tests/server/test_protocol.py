"""What LSP 3.17 and JSON-RPC demand, of any server."""

import subprocess
from pathlib import Path

import pytest

from abi_lsp.server.documents import path_of
from tests.server.raw_client import LITERALS, RawClient

BODY = "struct Body { char tag; double mass; int id; };\n__global__ void k(Body b) {}\n"
PLACE = {"textDocument": {"uri": "file:///k.hip"}, "position": {"line": 0, "character": 0}}
NOT_FOUND, BAD_PARAMS, BAD_REQUEST, TOO_EARLY = -32601, -32602, -32600, -32002


@pytest.fixture
def client():
    with RawClient() as started:
        yield started


def code(response):
    return response.get("error", {}).get("code")


def actions(client, project, capabilities):
    client.initialize(project.root.as_uri(), capabilities)
    client.open(uri := project.write("k.hip", BODY).as_uri(), BODY)
    found = client.ask_at("textDocument/codeAction", uri, 0, 8)
    return uri, {action["title"].split()[0]: action for action in found}


def test_every_request_gets_the_right_reply_at_every_time(client, project):
    assert code(client.ask("textDocument/hover", PLACE)) == TOO_EARLY
    assert code(client.ask("shutdown")) == TOO_EARLY
    client.open("file:///k.hip", BODY)  # It is dropped.
    assert code(client.ask("initialize")) == BAD_PARAMS
    client.initialize(project.root.as_uri())
    assert client.ask_at("textDocument/hover", "file:///k.hip", 1, 16) is None
    requests = [
        (NOT_FOUND, "foo/bar", {}),
        (NOT_FOUND, "foo/bar"),
        (NOT_FOUND, "$/foo"),
        (NOT_FOUND, "textDocument/completion", {}),
        (NOT_FOUND, "textDocument/didSave", PLACE),
        (BAD_REQUEST, "initialize", {"capabilities": {}}),
        (BAD_PARAMS, "abi-lsp/card"),
        (BAD_PARAMS, "abi-lsp/targets", {"textDocument": 3}),
        (BAD_PARAMS, "textDocument/hover", {}),
        (BAD_PARAMS, "textDocument/hover", [1]),
        (BAD_PARAMS, "textDocument/hover", PLACE | {"position": {"line": -1, "character": "x"}}),
        (BAD_PARAMS, "codeAction/resolve", {"title": "x", "data": [1]}),
        (BAD_PARAMS, "workspace/executeCommand", {"command": "other"}),
        (BAD_PARAMS, "workspace/executeCommand", {"command": "abi-lsp.applyFix"}),
        (None, "textDocument/hover", PLACE | {"extra": {"jsonrpc": 1}}),
    ]
    assert [(code(client.ask(*each[1:])), *each[1:]) for each in requests] == requests
    for body, id_, expected in [
        (b"{", None, -32700),
        (b'"\xff"', None, -32700),
        (b"[]", None, BAD_REQUEST),
        (b'{"id": "a", "method": "shutdown"}', "a", BAD_REQUEST),
        (b'{"jsonrpc": "2.0", "id": "b"}', "b", BAD_REQUEST),
        (b'{"jsonrpc": "2.0", "id": {}, "method": "shutdown"}', None, BAD_REQUEST),
    ]:
        client.write(body)
        reply = client.receive(lambda message: "method" not in message)
        assert (reply["id"], code(reply)) == (id_, expected)
    for method in ("textDocument/didOpen", "$/cancelRequest", "foo/bar", "shutdown"):
        client.tell(method)
    assert client.ask("shutdown")["result"] is None
    assert code(client.ask("textDocument/hover", PLACE)) == BAD_REQUEST
    client.tell("exit")
    assert client.process.wait(60) == 0


@pytest.mark.parametrize("is_initialized", [False, True])
def test_exit_without_shutdown_is_a_failure(client, is_initialized):
    if is_initialized:
        client.initialize(None)
    client.tell("exit")
    assert client.process.wait(60) == 1


def test_the_server_ends_with_the_clients_process(client):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as editor:
        client.initialize(None, processId=editor.pid)
        assert client.ask("textDocument/hover", PLACE)["result"] is None
        editor.kill()
        assert client.process.wait(60) == 1


def test_a_client_without_literals_gets_commands(client, project):
    uri, found = actions(client, project, {"workspace": {"applyEdit": True}})
    assert "Write" not in found  # It cannot create a file.
    assert {*found["Reorder"]} == {"title", "command", "arguments"}
    client.send(id="fix", method="workspace/executeCommand", params=found["Reorder"])
    request = client.incoming("workspace/applyEdit")
    assert {*request["params"]["edit"]} == {"changes"}
    assert request["params"]["edit"]["changes"][uri][0]["newText"] == "double mass;"
    client.send(id=request["id"], result={"applied": True})
    assert "result" in client.receive(lambda message: message.get("id") == "fix")


def test_a_client_with_only_literals_gets_plain_edits(client, project):
    capabilities = {"textDocument": {"codeAction": LITERALS | {"disabledSupport": True}}}
    uri, found = actions(client, project, capabilities)
    assert {*found["Reorder"]["edit"]} == {"changes"}
    assert "cannot create a file" in found["Write"]["disabled"]["reason"]
    published = client.incoming("textDocument/publishDiagnostics")["params"]
    assert published["uri"] == uri
    assert "codeDescription" not in published["diagnostics"][0]


def test_settings_are_asked_for_and_a_diagnostic_links_to_its_rule(client, project):
    def answer(target):
        request = client.incoming("workspace/configuration")
        assert request["params"] == {"items": [{"section": "abi-lsp"}]}
        client.send(id=request["id"], result=[{"targets": [target]}])

    links = {"publishDiagnostics": {"codeDescriptionSupport": True}}
    capabilities = {"workspace": {"configuration": True}, "textDocument": links}
    client.initialize(project.root.as_uri(), capabilities)
    project.write("body.h", BODY.splitlines()[0])
    uri = (project.root / "k.hip").as_uri().replace("file://", "file://localhost")
    client.open(uri, '#include "body.h"\n' + BODY.splitlines()[1])
    answer("gfx90a")
    card = client.ask_at("textDocument/hover", uri, 1, 16)["contents"]["value"]
    assert "gfx90a" in card and "24 bytes" in card
    published = client.incoming("textDocument/publishDiagnostics")["params"]
    assert published["uri"] == uri and published["diagnostics"]
    for found in published["diagnostics"]:
        page = Path(path_of(found["codeDescription"]["href"])).read_text()
        assert page.startswith(f"# {found['code']} (") and "## Why" in page
    client.tell("workspace/didChangeConfiguration", {"settings": None})
    answer("sm_90")
    assert client.ask_at("abi-lsp/targets", uri.replace("localhost", ""), 0, 0)["current"] == [
        "sm_90"
    ]
