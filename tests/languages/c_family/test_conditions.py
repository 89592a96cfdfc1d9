import random

import pytest

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.conditions import Macro, outcome
from tests.oracles import tools
from tests.oracles.commands.check import run

DEFINITIONS = """
#define N 3
#define SUM N + 1
#define SELF SELF
#define MAX(a, b) ((a > b) * a + (a <= b) * b)
"""


def value(condition, **known):
    macros = {each.macro: each for each in lexer.directives(DEFINITIONS.encode())}
    macros |= {name.encode(): each for name, each in known.items()}
    (line,) = lexer.directives(f"#if {condition}".encode())
    return outcome(line, lambda name: macros.get(name, Macro.UNDEFINED))


def random_condition(chooser, depth=3):
    if depth == 0:
        return chooser.choice(["0", "2", "010", "0x1F", "7L", "N", "SUM", "SELF", "X", "defined N"])
    left, right = (random_condition(chooser, chooser.randrange(depth)) for _ in range(2))
    sign = chooser.choice(["||", "&&", "==", "!=", "<", ">", "<=", ">=", "+", "-", "*", "&", "<<"])
    forms = [f"{left} {sign} {right}", f"({left} {sign} {right})", f"!({left})", "MAX(N, 5) > SUM"]
    return chooser.choice(forms)


def test_what_is_decided_is_what_the_preprocessor_decides(tmp_path):
    chooser = random.Random(0)
    conditions = [random_condition(chooser) for _ in range(1000)]
    blocks = (f"#if {each}\nyes\n#else\nno\n#endif\n" for each in conditions)
    (tmp_path / "a.c").write_text(DEFINITIONS + "".join(blocks))
    real = run([tools.require("clang-23"), "-w", "-E", "-P", "a.c"], tmp_path).split()
    decided = [(c, r) for c, r in zip(conditions, real, strict=True) if isinstance(value(c), bool)]
    assert len(decided) > 800
    assert [c for c, r in decided if value(c) != (r == "yes")] == []


@pytest.mark.parametrize(
    ("condition", "is_same"),
    [("U && V > 1", True), ("U && V > 5", False), ("U ? V : 0", False), ("F(V)", False)],
)
def test_what_is_unknown_stays_in_the_outcome(condition, is_same):
    low, high = (value(condition, U=Macro.UNKNOWN, F=Macro.UNKNOWN, V=each) for each in (2, 9))
    assert (low == high) is is_same
