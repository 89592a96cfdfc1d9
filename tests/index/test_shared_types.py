"""One type with two layouts, and the working code that looks like it."""

import json
import subprocess

import pytest

RAY = """
#include <cuda_runtime.h>
#ifdef __CUDACC__
#define ALIGNED __align__(16)
#else
#define ALIGNED
#endif
typedef struct ALIGNED Ray_ { float x, y, z; } Ray;
struct Beam { float2 width; char tag; Ray ray; };
struct ALIGNED Quad { float a, b, c, d; };
"""
KERNEL = '#include "ray.h"\n__global__ void trace(Ray ray) {}\n'
SHOOT = "void shoot(Ray ray) { trace<<<1, 1>>>(ray); }\n"
CALLER = '#include "ray.h"\nvoid shoot(Ray);\nint main() { shoot({}); }\n'
REAL = "struct Params { REAL gain; int n; };\nvoid start(Params p);\n"
START = '#include "p.h"\n__global__ void k(Params p) {}\nvoid start(Params p) {}\n'
STARTER = '#include "p.h"\nint main() { start({}); }\n'


def findings(project, files):
    for name, text in {"ray.h": RAY, "p.h": REAL, **files}.items():
        project.write(name, text)
    found = project.run_json("check", ".")["diagnostics"]
    return [each for each in found if each["rule"] == "host-type-layout"]


def real(word, text):
    return f"#define REAL {word}\n{text}"


def test_it_is_reported_at_the_call_with_the_sizes_of_a_real_compiler(project):
    (found,) = findings(project, {"k.cu": KERNEL + SHOOT, "main.cpp": CALLER})
    assert (found["file"], found["line"], found["severity"]) == ("main.cpp", 3, "error")
    assert "it is 12 bytes here and 16 there. `shoot` takes it across" in found["message"]
    assert [each["file"] for each in found["related"]] == ["k.cu", "ray.h"]
    project.write("cuda_runtime.h", "struct float2 {};")
    proof = '#include "ray.h"\nstatic_assert(sizeof(Ray) == 12);'
    command = ["g++", "-fsyntax-only", "-I.", "-xc++", "-"]
    subprocess.run(command, input=proof, text=True, cwd=project.root, check=True)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"k.cu": '#include "ray.h"\n__constant__ Beam beams[2];', "main.cpp": '#include "ray.h"\nBeam all[2];'}, ["main.cpp warning"]),
        ({"k.cu": '#include "ray.h"\n__global__ void k(Quad q) {}', "main.cpp": '#include "ray.h"\nQuad q;'}, ["main.cpp info"]),
        ({"k.cu": KERNEL + SHOOT, "main.cpp": '#include "ray.h"\nint main() {} // No Ray is used.'}, []),
        ({"k.cu": KERNEL + SHOOT, "main.cpp": "// abi-lsp: ignore-file[host-type-layout]\n" + CALLER}, []),
        ({"k.cu": KERNEL + SHOOT, "main.cpp": CALLER, "abi-lsp.toml": 'rules = { host-type-layout = "hint" }'}, ["main.cpp hint"]),
        ({"k.cu": real("float", START), "main.cu": real("double", STARTER)}, ["main.cu error"]),
        ({"k.hip": real("float", START), "main.cpp": "#include <hip/hip_runtime.h>\n" + real("float4", STARTER)}, ["main.cpp error"]),
        # Each program has a partner that agrees.
        ({"a.cu": real("float", START), "a.cpp": real("float", STARTER), "b.cu": real("double", START), "b.cpp": real("double", STARTER)}, []),
        ({"a.cu": real("float", START + "int main() {}"), "b.cu": real("double", START + "int main() {}")}, []),
        # A copy of the definition counts only where the linker joins the files.
        ({"k.cu": real("float", START), "main.cpp": real("double", REAL) + "int main() { start({}); }"}, ["main.cpp error"]),
        ({"k.cu": real("float", START), "main.cpp": real("double", REAL) + "Params unrelated;"}, []),
        ({"k.cu": real("float", START), "main.cpp": '#include "missing.h"\n' + STARTER}, []),
    ],
)  # fmt: skip
def test_what_is_reported(project, files, expected):
    assert [f"{each['file']} {each['severity']}" for each in findings(project, files)] == expected


def test_each_file_has_its_own_flags(project):
    commands = {"k.cu": "nvcc -DREAL=float -c k.cu", "m.cpp": "g++ -DREAL=double -c m.cpp"}
    entries = [
        {"directory": str(project.root), "file": f, "command": c} for f, c in commands.items()
    ]
    files = {"k.cu": START, "m.cpp": STARTER, "compile_commands.json": json.dumps(entries)}
    (found,) = findings(project, files)
    assert "`gain` is 8 bytes here and 4 there" in found["message"]
