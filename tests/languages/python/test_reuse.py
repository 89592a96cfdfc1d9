"""What is kept between edits changes no answer."""

import random

from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.python import part_reader
from abi_lsp.languages.python.host_code import PythonHostCode
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.source.snapshot import Snapshot

HOST = '''import cupy as cp, numpy as np
from other import SCALE
{}
SOURCE = """extern "C" __global__ void k(float *x, {}) {{}}"""
kernel, table = cp.RawKernel(SOURCE, "k"), dict(a=1.0)
def first(x, a={}):
    {}
    kernel((1,), (1,), (x, a))
def second(x):
    {}
    kernel((1,), (1,), (x, table["a"], SCALE))
class A:
    def __init__(self):
        self.a = 1.0
        {}
    def run(self, x):
        {}
        cp.RawKernel(SOURCE, name())((1,), (1,), (x, self.a))
def name():
    {}
    return "k"
'''
STATEMENTS = [
    "pass",
    "# é",
    "first(x, np.int8(1))",
    "table['a'] = 2",
    "a = 3",
    "A().a = 1",
    "return 'j'",
    "y = = 1",
    "A().run(cp.ones(1))",
]
MEMBERS = ["pass", "self.a = 2", "self.a += 1", "first(y, self.a)", "self.a = np.float32(self.a)"]
CHOICES = [
    ["", "# note", "SCALE = 1"],
    ["int n", "float alpha"],
    ["1", "2.0"],
    STATEMENTS,
    STATEMENTS,
    MEMBERS,
    MEMBERS,
    STATEMENTS,
]


def answers(path, text, **options):
    snapshot = Snapshot({str(path): text}, **options)
    code = PythonHostCode(HostRequest(str(path), text, snapshot, Surroundings(), ""))
    return code.launches(), code.lookups(), code.modules()


def test_random_edits(project):
    rng, path = random.Random(1), project.write("host.py", "")
    chosen, other = [each[0] for each in CHOICES], project.write("other.py", "SCALE = 1")
    for step in range(300):
        index = rng.randrange(len(chosen))
        chosen[index] = rng.choice(CHOICES[index])
        if step % 40 == 0:
            other.write_text(f"SCALE = {step}.0")
        text = HOST.format(*chosen).encode()
        assert answers(path, text) == answers(path, text, is_plain=True), text.decode()


def test_an_edit_reads_only_what_it_touches(project, monkeypatch):
    path, chosen = project.write("host.py", ""), [each[0] for each in CHOICES]
    answers(path, HOST.format(*chosen).encode())
    read, plain = [], part_reader.PartReader.read
    monkeypatch.setattr(
        part_reader.PartReader,
        "read",
        lambda *given: read.append(given[1].token("name")) or plain(*given),
    )
    answers(path, HOST.format(*chosen[:-1], "b = 3").encode())
    assert read == ["run", "name"]
