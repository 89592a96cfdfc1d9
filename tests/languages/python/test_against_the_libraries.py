"""Generated launches are reported exactly if they go wrong when they are run."""

import re

import pytest

from tests.oracles import python_launches

JUDGES = {
    "pocl": (python_launches.opencl_host, python_launches.run_on_pocl),
    "packers": (python_launches.cuda_host, python_launches.run_through_packers),
}


def disagreements(project, text, works):
    findings = project.findings(text, "host.py")
    errors = [each.span.start for each in findings if each.severity.value == "error"]
    cases = re.finditer(r"^def case_.*\n(?: .*\n)+", text, re.MULTILINE)
    return [
        f"{'works' if is_right else 'fails'}: {case[0]}"
        for case, is_right in zip(cases, works, strict=True)
        if is_right == any(case.start() <= at < case.end() for at in errors)
    ]


@pytest.mark.parametrize("judge", JUDGES)
def test_verdicts_agree(project, judge):
    generate, run = JUDGES[judge]
    text = generate(seed=1, count=300)
    works = run(project.write("host.py", text))
    assert 30 < sum(works) < 270
    assert not (found := disagreements(project, text, works)), "".join(found)
    # The judge can fail: these are not the kernels that ran.
    assert disagreements(project, text.replace("float a)", "double a)"), works)
