import random
from pathlib import Path

import pytest

from abi_lsp.languages.flags import split_words, translate_command
from abi_lsp.source.snapshot import Snapshot


def translated(command, folder=Path("/build")):
    return translate_command(Snapshot(), split_words(command), folder)


def names(build):
    return [target.name for target in build.targets]


def test_nvcc():
    build = translated(
        "ccache /opt/cuda/bin/nvcc -forward-unknown-to-host-compiler -DA=1,B -I../inc,/x -isystem=/sys"
        " --generate-code=arch=compute_80,code=[compute_80,sm_80] -gencode arch=compute_90,code=compute_90"
        " -Xcompiler=-fPIC,-DHOST -Xptxas -Dno --std c++17 -dc -x cu -c a.cpp -o a.o"
    )  # fmt: skip
    assert build.search_flags == ["-I", "/inc", "-I", "/x", "-isystem", "/sys"]
    assert build.other_flags == ["-DA=1", "-DB", "-DHOST", "-std=c++17", "-fgpu-rdc"]
    assert names(build) == ["sm_80", "sm_90"]
    assert (build.compiler.value, build.language.value, build.sdk) == ("nvcc", "CUDA", "/opt/cuda")


def test_hipcc_and_clang():
    build = translated("hipcc --offload-arch=gfx90a:xnack+,gfx1100 '-DNAME=\"a b\"' -march=native")
    assert names(build) == ["gfx90a", "gfx1100"]
    assert (build.other_flags, build.driver_language.value) == (['-DNAME="a b"'], "HIP")
    build = translated(
        "clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx908 -Xclang -include -Xclang p.h"
    )
    assert (names(build), build.compiler.value) == (["gfx908"], "clang-22")
    assert build.other_flags == ["-include", "p.h"]


def test_clang_cl():
    build = translated(
        r"C:\LLVM\bin\clang-cl.exe /DWIDE /I inc /std:c++20 /clang:--offload-arch=gfx1030"
    )
    assert (build.host, names(build)) == ("x86_64-pc-windows-msvc", ["gfx1030"])
    assert (build.search_flags, build.other_flags) == (
        ["-I", "/build/inc"],
        ["-DWIDE", "-std=c++20"],
    )


def test_response_files_may_nest_and_loop(tmp_path):
    (tmp_path / "a.rsp").write_text('-DA @b.rsp -I"with space"')
    (tmp_path / "b.rsp").write_text("-DB @a.rsp")
    build = translated("nvcc --options-file a.rsp", tmp_path)
    assert build.other_flags == ["-DA", "-DB"]
    assert build.search_flags == ["-I", str(tmp_path / "with space")]


DANGEROUS = """-fplugin=evil.so -fpass-plugin=evil.so -Xclang -load -Xclang evil.so -Xclang -plugin evil
-MD -MF evil.d -MJ evil.json -o evil -save-temps -B evil --config=evil.cfg --offload-arch=native
--offload-arch-tool=evil -fmodules -fmodules-cache-path=evil -ivfsoverlay evil -include-pch evil
-Wp,-MD,evil -Xcompiler -fplugin=evil -ccbin evil -serialize-diagnostics evil -ftime-trace=evil"""


def test_nothing_that_loads_writes_or_runs_passes():
    build = translated("clang " + DANGEROUS)
    assert (build.search_flags, build.other_flags, build.targets) == ([], [], ())


@pytest.mark.parametrize("program", ["clang", "nvcc", "clang-cl"])
def test_no_order_of_words_smuggles_a_flag_through(program):
    words = [*DANGEROUS.split(), "-I", "-D", "-include", "-x", "-std=", "@", "-Xcompiler", "", ","]
    chooser = random.Random(program)
    for _ in range(2000):
        build = translate_command(
            Snapshot(), [program, *chooser.choices(words, k=5)], Path("/build")
        )
        assert all(Path(folder).is_absolute() for folder in build.search_flags[1::2])
        flags = iter(build.other_flags)
        for flag in flags:
            assert next(flags) if flag == "-include" else flag.startswith(("-D", "-U"))
