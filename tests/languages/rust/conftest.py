import pytest

from abi_lsp.analysis.jobs import Job
from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.project.surroundings import Surroundings


@pytest.fixture
def measure(project):
    """The size of a type as a kernel's parameter, or why it is unknown."""

    def measure(declarations, type_="T", name="k.rs", **settings):
        text = f'{declarations}\nextern "gpu-kernel" fn probe(value: {type_}) {{}}\n'
        (value,) = project.explain(text, name, **settings)["probe"]["params"]
        return value["why"] if value["size"] is None else value["size"]

    return measure


@pytest.fixture
def unaided(project):
    """The report on a file with no settings at all."""

    def unaided(name, text, unsaved=None):
        path = project.write(name, text)
        job = Job(str(path), path.read_bytes(), Surroundings(), unsaved or {})
        return Analysis(job).report()

    return unaided
