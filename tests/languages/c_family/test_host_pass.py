"""The host pass is skipped only where it can find nothing."""

import pytest

from abi_lsp.languages.c_family import reading

KERNEL = "\n__global__ void k(T value) {}\n"


def either(device, host):
    return f"#ifdef __CUDA_ARCH__\n{device}\n#else\n{host}\n#endif\n"


PACK = either("#define PACKED", "#define PACKED __attribute__((packed))")
DIFFERENT = {
    "macro for a type": either("#define T float", "#define T double"),
    "typedef": either("typedef float T;", "typedef double T;"),
    "whole struct": either("struct T { int a; };", "struct T { long a; };"),
    "field": "struct T { int a;\n" + either("", "int b;") + "};",
    "nested": either("struct U { int a; };", "struct U { long a; };") + "struct T { U u; };",
    "array length": either("#define N 1", "#define N 2") + "struct T { int a[N]; };",
    "empty macro after": PACK + "struct T { char a; int b; } PACKED;",
    "empty macro within": PACK + "struct PACKED T { char a; int b; };",
    "pragma": either("", "#pragma pack(1)") + "int n;\nstruct T { char a; int b; };",
    "derived macro": either("#define GPU 1", "#define GPU 0")
    + "#if GPU\nstruct T { int a; };\n#else\nstruct T { long a; };\n#endif",
}


@pytest.mark.parametrize("declarations", DIFFERENT.values(), ids=DIFFERENT)
def test_a_difference_is_found_however_it_is_written(project, declarations):
    assert project.check("host-device-layout", declarations + KERNEL, "k.cu")


def test_types_that_are_written_out_need_no_second_parse(project, monkeypatch):
    passes, parse = [], reading.parse
    monkeypatch.setattr(reading, "parse", lambda r: passes.append(r.is_host_pass) or parse(r))
    types = "struct U { float4 v; size_t n; };\n// A note.\ntypedef struct { U u[2]; int *p; } T;"
    project.findings(either("int on_device;", "") + "int n;\n" + types + KERNEL, "k.cu")
    assert passes == [False]
