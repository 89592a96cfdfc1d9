"""Times the editor's requests in each language, at the usual size and at ten times that."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.generated import CARGO_MANIFEST, PROGRAMS, Generated
from benchmarks.lsp_client import Client, Json

ROUNDS = 5
COLUMNS = (
    *("edit to a struct", "the same, and then a hover", "the same, to a hover alone"),
    *("edit to a statement", "hover"),
    *("inlay hints, whole file", "code actions"),
)


@contextmanager
def opened(program: Generated, text: str) -> Iterator[tuple[Client, Path]]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        path = root / program.path
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        (root / "Cargo.toml").write_text(CARGO_MANIFEST)
        with Client(root, root / ".cache") as client:
            client.open(path, text)
            yield client, path


def place_of(word: str, text: str) -> tuple[int, int]:
    before = text[: text.index(word)]
    return before.count("\n"), len(before.rpartition("\n")[2])


def measure(program: Generated, lines: int) -> str:
    text = program.text(lines)
    kernel = place_of("advance0", text)
    struct = dict(zip(("line", "character"), place_of("Particle0", text), strict=True))
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": 2 * lines, "character": 0}}
    with opened(program, text) as (client, path):

        def ask(method: str, params: Json) -> float:
            started = time.perf_counter()
            answer = client.request(method, {"textDocument": {"uri": path.as_uri()}, **params})
            assert answer, method
            return time.perf_counter() - started

        rounds = []
        for number in range(ROUNDS):
            text = program.text(lines, 9 + number)
            edit = client.edit(path, text)
            waited, card = client.hover(path, *kernel)
            assert "advance0" in card
            text = program.text(lines, 19 + number)
            alone, new_card = client.edit_and_hover(path, text, *kernel)
            assert "advance0" in new_card
            ask("textDocument/inlayHint", {"range": whole})
            statement = client.edit(path, text.replace("total += ", "total -= ", 1))
            ask("textDocument/inlayHint", {"range": whole})  # Waits until the server is at rest.
            hover = client.hover(path, *kernel)[0]
            hints = ask("textDocument/inlayHint", {"range": whole})
            at_struct = {"range": {"start": struct, "end": struct}, "context": {"diagnostics": []}}
            actions = ask("textDocument/codeAction", at_struct)
            rounds.append((edit, edit + waited, alone, statement, hover, hints, actions))
        medians = (f"{statistics.median(each) * 1e3:.1f} ms" for each in zip(*rounds, strict=True))
        return f"{' | '.join(medians)} | {client.megabytes():.0f} MB"


def soak(edits: int = 5000) -> None:
    """Every text is new, and every fifth edit changes the includes too."""
    program = PROGRAMS["HIP"]
    with opened(program, program.text(50)) as (client, path):
        for number in range(1, edits + 1):
            text = f"#define ROUND {number // 5}\n#include <stddef.h>\n" + program.text(50, number)
            client.edit(path, text)
            client.hover(path, *place_of("advance0", text))
            if number in (100, edits // 5, edits // 2, edits):
                print(f"memory after {number} edits: {client.megabytes():.0f} MB", flush=True)


def main() -> None:
    print(f"| file | {' | '.join(COLUMNS)} | memory |")
    for language, program in PROGRAMS.items():
        for lines in (program.lines, 10 * program.lines):
            print(f"| {language}, {lines:,} lines | {measure(program, lines)} |", flush=True)
