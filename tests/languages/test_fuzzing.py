"""Random constant expressions and chains of names, in the front ends that work these out."""

import random

import pytest

from tests.projects import sizes

RUST = '{names}\n#[repr(C)] struct T {{ a: [u8; {length}] }}\nextern "gpu-kernel" fn k(t: T) {{}}'
D = (
    "@compute(CompileFor.deviceOnly) module k; import ldc.dcompute;\n"
    "{names}\nstruct T {{ ubyte[{length}] a; }}\n@kernel() void k(T t) {{}}"
)
LANGUAGES = {
    "k.rs": (RUST, ["const {0}: usize = {1};", "use self::{1} as {0};"]),
    "k.d": (D, ["enum {0} = {1};", "alias {0} = {1};"]),
}
JUNK = [*"()[]-!~<>,.?:0", "<<", "**", "as", "cast(", "0x", "1e9", "99999999999999999999999", "T"]


def size(project, name, length, names=""):
    kernel = project.explain(LANGUAGES[name][0].format(names=names, length=length), name).get("k")
    return kernel and sizes(kernel)[0]


def expression(chance, depth):
    """Its text, and its value. No part of it is negative or large, so all languages agree."""
    if not depth:
        value = chance.randint(1, 9)
        return chance.choice([str, hex])(value), value
    (left, a), (right, b) = (expression(chance, chance.randrange(depth)) for _ in range(2))
    results = {"+": a + b, "*": a * b, "/": a // b, "%": a % b, "|": a | b, "&": a & b, "^": a ^ b}
    results |= {"-": a - b} | ({"<<": a << b, ">>": a >> b} if b < 8 else {})
    symbol = chance.choice([each for each, value in results.items() if 0 < value < 4000] + ["|"])
    return f"({left} {symbol} {right})", results[symbol]


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_constant_has_its_value_and_damage_raises_nothing(project, name):
    chance = random.Random(name)
    for _ in range(150):
        text, value = expression(chance, 4)
        assert size(project, name, text) == value, text
        cut = chance.randrange(len(text))
        size(project, name, text[:cut] + chance.choice(JUNK) + text[cut:])


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_name_leads_to_its_value_or_is_unknown(project, name):
    chance, forms = random.Random(name), LANGUAGES[name][1]
    for _ in range(150):
        values = {"V1": 1, "V2": 2}
        links = {f"N{n}": chance.choice([*values, *(f"N{m}" for m in range(7))]) for n in range(6)}
        lines = [forms[0].format(*pair) for pair in values.items()]
        lines += [chance.choice(forms).format(*pair) for pair in links.items()]
        chance.shuffle(lines)
        end = "N0"
        for _ in links:  # A cycle, or the undeclared `N6`, never gets to a value.
            end = links.get(end, end)
        assert size(project, name, "N0", "\n".join(lines)) == values.get(end), lines
