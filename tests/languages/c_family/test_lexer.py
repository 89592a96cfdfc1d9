"""The lexer agrees with clang on what is a directive, a comment and a token."""

import random

import pytest

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.source.snapshot import Snapshot

DECOYS = [
    "// #define NO 1", "/* a\n#define NO 1\n*/", "// a \\\n#define NO 1", 'auto s = "\\"/*";', "auto c = '\"';",
    'auto r = R"x(\n#define NO 1\n)")x";', "auto n = 1'000'000; /* it's\n#define NO 1 */", "auto e = u8'a';",
    'auto t = "a\\\n#define NO 1";', "/*/ é\xa0 */",
]  # fmt: skip
DEFINITIONS = [
    "#define {} 1", "  #  define {} /* a\nb */ 2", "/* a\nb */ #define {}", "#/**/define {} \\\n#define NO 1",
    '#define {} "/*"', "#define {} // it's", "\t#\\\ndefine {}",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(20))
def test_it_finds_the_definitions_that_clang_finds(seed):
    chooser = random.Random(seed)
    pieces = [chooser.choice(DEFINITIONS).format(f"M{n}") for n in range(8)]
    pieces += [f"namespace n{n} {{ {decoy}\n}}" for n, decoy in enumerate(DECOYS)]
    chooser.shuffle(pieces)
    text = chooser.choice(["", "\ufeff"]) + "\n".join(pieces) + "\n"
    source = text.replace("\n", chooser.choice(["\n", "\r\n"])).encode()
    unit = Unit(Snapshot(), "/none/k.cpp", ["-w", "-std=c++17"], {"/none/k.cpp": source})
    expected = list(unit.definitions["/none/k.cpp"].values())
    assert (len(expected), unit.errors) == (8, [])
    assert [each.macro.decode() for each in lexer.directives(source)] == expected
    assert b"define" not in lexer.code_only(source)
    assert lexer.spellings(source) == [token.text for token in lexer.tokens(source)]
