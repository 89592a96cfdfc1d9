"""Our OpenCL headers against Khronos's. What is compared is read from ours."""

import re
import subprocess

from abi_lsp.languages.c_family import STANDINS
from tests.oracles.tools import require

OURS = STANDINS / "opencl"
SCALARS = [
    "char",
    "uchar",
    "short",
    "ushort",
    "int",
    "uint",
    "long",
    "ulong",
    "half",
    "float",
    "double",
]


def test_constants_and_layouts_are_the_real_ones(tmp_path):
    constants = set(re.findall(r"\bCL_\w+", (OURS / "CL/abi_lsp_constants.h").read_text()))
    declared = " ".join(re.findall(r"typedef[^;{]*;|} \w+;", (OURS / "CL/cl.h").read_text()))
    types = set(re.findall(r"\bcl_\w+", declared))
    vectors = [f"cl_{each}{count}" for each in SCALARS for count in (2, 3, 4, 8, 16)]
    values = [
        *sorted(constants),
        *(f"{op}({t})" for t in (*sorted(types), *vectors) for op in ("sizeof", "_Alignof")),
    ]
    values += [f"(cl_{each})-1 < 0" for each in SCALARS]
    source = f"#include <CL/cl.h>\nlong values[] = {{{', '.join(values)}}};"

    def compiled(folder):
        command = [require("clang-23"), "-w", "-xc", "-S", "-emit-llvm", "-o-", "-I", folder, "-"]
        return subprocess.run(
            command, input=source, capture_output=True, text=True, check=True
        ).stdout

    assert len(constants) > 300
    assert compiled(OURS) == compiled(require("pocl").parents[1] / "include")
