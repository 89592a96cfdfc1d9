"""The host pass finds a difference however it comes about."""

import pytest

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
    "using": "namespace a { struct T { int a; }; }\nnamespace b { struct T { double a; }; }\n"
    + either("using namespace a;", "using namespace b;"),
    "keyword": either("#define double float", "") + "struct T { double a; };",
    "pointer": either("typedef float *T;", "typedef int T;"),
}


@pytest.mark.parametrize("declarations", DIFFERENT.values(), ids=DIFFERENT)
def test_a_difference_is_found_however_it_is_written(project, declarations):
    assert project.check("host-device-layout", declarations + KERNEL, "k.cu")


@pytest.mark.parametrize("field", ["max_align_t", "long const double"])
def test_a_type_that_differs_by_itself(project, field):
    source = f"#include <stddef.h>\nstruct T {{ {field} a; }};{KERNEL}"
    assert project.check("host-device-layout", source)


def test_a_pragma_in_a_header(project):
    project.write("pack.h", either("", "#pragma pack(push, 1)"))
    source = f'#include "pack.h"\nstruct T {{ char c; double a; }};{KERNEL}'
    assert project.check("host-device-layout", source, "k.cu")
