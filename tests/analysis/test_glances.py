"""A hover that is answered from a part of the file is the one that the whole file gives."""

import re
from pathlib import Path

import pytest

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.languages.d.reading import DReading
from abi_lsp.languages.rust.reading import RustReading
from abi_lsp.present.hovers import hover_at, index_outline
from tests.languages.d.conftest import HEADER

EXAMPLES = Path(__file__).parents[2] / "examples"
RUST = """
#[repr(C)] pub struct Pair(u8, Inner<f64>);
#[repr(C)] pub struct Inner<T> { a: u8, b: T }
pub struct Knot { other: Tangle } pub struct Tangle { other: Knot }
macro_rules! kernel { ($name:ident) => { pub extern "gpu-kernel" fn $name(p: Pair) {} } }
kernel!(made);
pub extern "gpu-kernel" fn each<T>(value: Inner<T>) {}
impl Pair { fn first(self) -> u8 { helper(self.1) } }
fn helper(inner: Inner<f64>) -> u8 { struct Local { x: u16 } fn nested(l: Local) {} each::<u32>; 0 }
mod deep { pub extern "gpu-kernel" fn k(p: super::Pair, t: super::Tangle) { super::helper(p.1); } }
#[cfg(any())] pub extern "gpu-kernel" fn off() {}
"""
D = """
struct Pair { byte a; union { double b; Box!int c; } Pair twice(Pair p) { return p; } }
struct Box(T) { T value; }
struct Knot { Tangle other; } struct Tangle { Knot other; }
alias Same = Pair;
void declared(Pair p);
T each(T)(T value) { return value; }
@kernel() void k(Same s, Box!long b, Tangle t) { Pair local; declared(local); each!Pair(s); }
version (none) @kernel() void off() {}
"""
TEXTS = {
    "k.rs": RUST,
    "k.d": HEADER + D,
    **{name: (EXAMPLES / name).read_text() for name in ("particles.rs", "waves.d")},
}


def differences(job):
    """Returns how many hovers there are, how many a glance gives, and where it gives another."""
    analysis = Analysis(job)
    whole = index_outline(Analysis(job).outline())
    offsets = [at for word in re.finditer(rb"\w+", job.text) for at in word.span()]
    expected = {at: hover_at(whole, at) for at in offsets}
    found = {at: hover_at(index_outline(analysis.glance(at)), at) for at in offsets}
    wrong = [at for at in offsets if found[at] and found[at] != expected[at]]
    return sum(map(bool, expected.values())), sum(map(bool, found.values())), wrong


@pytest.mark.parametrize("name", TEXTS)
def test_at_each_word(project, name):
    hovers, glanced, wrong = differences(project.job(TEXTS[name], name))
    assert not wrong
    assert glanced > hovers / 2


@pytest.mark.parametrize(("name", "reading"), [("k.rs", RustReading), ("k.d", DReading)])
def test_a_reading_that_leaves_out_too_much_is_noticed(project, monkeypatch, name, reading):
    monkeypatch.setattr(reading, "_is_wanted", lambda self, _: self._request.around is None)
    hovers, glanced, wrong = differences(project.job(TEXTS[name], name))
    assert wrong or glanced <= hovers / 2
