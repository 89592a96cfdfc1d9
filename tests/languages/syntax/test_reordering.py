"""Reordering the fields of a Rust or D struct never changes what a program prints."""

import os
import random

import pytest

from tests.languages.syntax import programs

LANGUAGES = {
    "d": (programs.d_program, programs.D_HARMLESS, programs.D_DEPENDENT),
    "rust": (programs.rust_program, programs.RUST_HARMLESS, programs.RUST_DEPENDENT),
}
SEEDS = int(os.environ.get("ABI_LSP_SEEDS", "5"))


def write(project, program):
    for name, text in program.files.items():
        project.write(name, text.replace("$0", ""))


def reorder(project, program):
    return project.fix("Reorder", program.files[program.kernel], program.kernel)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_random_program_is_refused_or_prints_the_same(project, language, seed):
    generate, harmless, dependent = LANGUAGES[language]
    rng = random.Random(seed)
    risky = rng.sample(dependent, rng.choice((0, 0, 1)))
    uses = rng.sample(harmless, rng.randint(1, 8)) + risky
    program = generate(rng, rng.sample(uses, len(uses)))
    write(project, program)
    before = programs.output_of(project.root, program)
    assert before is not None
    if refusal := reorder(project, program).refusal:
        assert risky, refusal
    else:
        assert programs.output_of(project.root, program) == before


@pytest.mark.parametrize(
    ("language", "use"), [(name, use) for name, (_, _, uses) in LANGUAGES.items() for use in uses]
)
def test_a_use_that_depends_on_the_order_is_refused_with_its_place(project, language, use):
    program = LANGUAGES[language][0](random.Random(0), [use])
    write(project, program)
    assert "use0" in reorder(project, program).refusal


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_such_use_would_have_changed_the_output(project, language):
    """Shows that the comparison can fail. With more seeds, it goes through more of the uses."""
    generate, _, dependent = LANGUAGES[language]
    plain = generate(random.Random(0), [])
    write(project, plain)
    (path,) = reorder(project, plain).originals
    reordered = project.read(path)
    for use in dependent[: SEEDS // 5]:
        program = generate(random.Random(0), [use])
        write(project, program)
        before = programs.output_of(project.root, program)
        project.write(path, reordered)
        assert before is not None and programs.output_of(project.root, program) != before, use
