"""Which of a project's files a host means by a name."""

import pytest

from abi_lsp.project.named_files import files_named, sources_of
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.texts import Text

FILES = "app/beside.cl lib/beside.cl app/gpu/blur.cl lib/cl/blur.cl lib/add.cu lib/radd.cu lib/k_a.cl lib/k_b.cl"
ANY = Text.hole("any").data.decode()


@pytest.mark.parametrize(
    ("find", "name", "expected"),
    [
        (files_named, "beside.cl", "app/beside.cl"),
        (files_named, "blur.cl", "app/gpu/blur.cl"),
        (files_named, "/usr/share/cl/blur.cl", "lib/cl/blur.cl"),
        (files_named, "..\\cl\\blur.cl", "lib/cl/blur.cl"),
        (files_named, f"{ANY}/cl/blur.cl", "lib/cl/blur.cl"),
        (files_named, f"{ANY}add.cu", "lib/add.cu"),
        (files_named, f"k_{ANY}.cl", "lib/k_a.cl lib/k_b.cl"),
        (files_named, f"blur.{ANY}", ""),
        (files_named, "absent.cl", ""),
        (sources_of, f"{ANY}/add.sm_80.cubin", "lib/add.cu"),
    ],
)
def test_a_name_leads_to_its_files(project, find, name, expected):
    for each in FILES.split():
        project.write(each, "")
    found = find(Snapshot(), str(project.root / "app/run.py"), (), name.encode())
    assert found == [str(project.root / each) for each in expected.split()]
