"""A record is contradicted by exactly the changes that alter an answer."""

import pytest

from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot

QUESTIONS = {
    "contents": (lambda s, root: s.read(f"{root}/a.h"), "a.h"),
    "absent contents": (lambda s, root: s.read(f"{root}/new.h"), "new.h"),
    "kind": (lambda s, root: s.is_file(f"{root}/new.h"), "new.h"),
    "entries": (lambda s, root: s.entries(str(root), (".h",)), "new.h"),
    "subfolders": (lambda s, root: s.subfolders(str(root), "build"), "Build-1/x"),
}


@pytest.mark.parametrize(("ask", "name"), QUESTIONS.values(), ids=QUESTIONS)
def test_only_a_change_to_an_answer_counts(project, ask, name):
    project.write("a.h", "old")
    snapshot = Snapshot()
    ask(snapshot, project.root)
    project.write("other.o", "")
    assert Snapshot().confirms(snapshot.record)
    project.write(name, "new")
    assert Snapshot().contradicts(snapshot.record)


def test_a_buffer_is_seen_by_every_path_to_its_file(project):
    file = project.write("src/a.h", "saved")
    (project.root / "link").symlink_to("src")
    (project.root / "twin.h").hardlink_to(file)
    snapshot = Snapshot({str(file): b"edited", f"{project.root}/link/new.h": b"new"})
    for name in ("link/a.h", "twin.h", "link/../src/./a.h"):
        assert snapshot.read(f"{project.root}/{name}") == b"edited"
    assert snapshot.read(f"{project.root}/src/new.h") == b"new"
    assert [entry.name for entry in snapshot.entries(f"{project.root}/src")] == ["a.h", "new.h"]


def test_a_derived_value_is_kept_with_its_record(project):
    path, calls = str(project.write("a.h", "old")), []

    @derived(capacity=1)
    def contents(snapshot):
        calls.append(path)
        return snapshot.read(path)

    contents(Snapshot())
    later = Snapshot()
    assert (contents(later), len(calls)) == (b"old", 1)
    assert (contents(Snapshot(is_plain=True)), len(calls)) == (b"old", 2)
    project.write("a.h", "new")
    assert Snapshot().contradicts(later.record)
    assert contents(Snapshot()) == b"new"
