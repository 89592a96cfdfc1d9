"""Generated C and C++ launches fail for real exactly where we report them."""

import pytest

from tests.oracles.c_launches.check import disagreements


@pytest.mark.parametrize(("api", "suffix"), [("opencl", "cpp"), ("driver", "c"), ("driver", "cpp")])
def test_verdicts_agree(project, api, suffix):
    differing, failed = disagreements(project, 0, api, suffix, 60)
    assert not differing
    assert 10 < failed < 50


def test_the_judge_can_fail(project):
    def tamper(source):
        return source.replace("p0", "p0, float added")

    assert disagreements(project, 0, "driver", "c", 20, tamper)[0]
