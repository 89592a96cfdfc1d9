import pytest

from abi_lsp.languages.syntax.constants import apply_binary, power, wrap


@pytest.mark.parametrize(
    ("left", "symbol", "right", "expected"),
    [
        (-7, "/", 2, -3),
        (-7, "%", 2, -1),
        (7, "%", -2, 1),
        (1, "/", 0, None),
        (1, "<<", 127, 2**127),
        (1, "<<", 10**30, None),
        (1, ">>", -1, None),
        (2**100, "*", 2**100, None),
        (1, "<=>", 2, None),
    ],
)
def test_operators_truncate_and_refuse_what_is_huge(left, symbol, right, expected):
    assert apply_binary(symbol, left, right) == expected


def test_a_huge_power_is_refused_without_being_computed():
    assert (power(2, 10), power(2, 10**18), power(1, 10**18)) == (1024, None, 1)


def test_a_cast_wraps():
    assert (wrap(200, 8, signed=True), wrap(-1, 16, signed=False)) == (-56, 65535)
