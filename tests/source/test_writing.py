import os
import resource
import signal
import subprocess
import sys

import pytest

from abi_lsp.source.writing import WriteError, write_all

# Changes a.h and b.h, and sends itself a signal between the two.
INTERRUPTED = """
import os, signal, sys
from abi_lsp.source import writing
# A background job inherits these as ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
write = writing._write
def interrupted(file, text, start):
    write(file, text, start)
    os.kill(os.getpid(), int(sys.argv[1]))
writing._write = interrupted
writing.write_all({"a.h": b"old", "b.h": b"old"}, {"a.h": b"longer", "b.h": b"n"})
"""


def test_links_modes_and_owners_stay(project):
    path = project.write("a.h", "old")
    path.chmod(0o640)
    os.link(path, project.root / "twin.h")
    before = path.stat()
    write_all({str(path): b"old"}, {str(path): b"newer"})
    assert project.read("twin.h") == "newer"
    assert path.stat()[:6] == before[:6]


@pytest.mark.parametrize("size", [900, 5000])
@pytest.mark.parametrize("growth", [-200, 0, 200])
def test_a_write_that_fails_leaves_every_file_as_it_was(project, size, growth):
    originals = {"a.h": b"a" * 100, "b.h": b"b" * size, "c.h": b"c" * 100}
    texts = {"a.h": b"A" * 50, "b.h": b"B" * max(1100, size + growth), "c.h": b"C" * 150}
    paths = {name: str(project.write(name, text)) for name, text in originals.items()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(WriteError, match=r"b\.h: not fixed.*no file was changed"):
            write_all(*({paths[n]: each[n] for n in each} for each in (originals, texts)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {name: project.read(name).encode() for name in originals} == originals


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_waits_until_all_is_written(project, number):
    project.write("a.h", "old")
    project.write("b.h", "old")
    command = [sys.executable, "-c", INTERRUPTED, str(int(number))]
    done = subprocess.run(command, cwd=project.root, capture_output=True, check=False)
    assert done.returncode == -number
    assert (project.read("a.h"), project.read("b.h")) == ("longer", "n")
