import random
from pathlib import Path

import pytest

from abi_lsp.languages.commands import gnu_options
from abi_lsp.languages.commands.translation import translate_command, translate_flags
from abi_lsp.languages.commands.words import split_command
from abi_lsp.languages.flags import Side
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import NVPTX


def translated(command, folder=Path("/build")):
    return translate_command(Snapshot(), split_command(command), folder)


def names(build):
    return [target.name for target in build.targets]


def flags(build, side=Side.DEVICE):
    target = (*build.targets, NVPTX)[0]
    given = (each for each in (*build.search_flags, *build.other_flags))
    return [word for flag in given if flag.scope.covers(side, target) for word in flag.words]


def unmodelled(build):
    return [doubt.flag for doubt, _ in build.doubts if doubt.layout_cause]


def test_a_command_of_cmake_for_nvcc():
    build = translated(
        "ccache /opt/none/bin/nvcc -forward-unknown-to-host-compiler -DA=1,B -I../inc,/x -isystem=/sys"
        " --generate-code=arch=compute_80,code=[compute_80,sm_80] -gencode arch=compute_90,code=compute_90"
        " -Xcompiler=-fPIC,-DHOST -Xptxas -Dno --std c++17 -dc -x cu -MD -MT a.o -MF a.d -c a.cpp -o a.o"
    )  # fmt: skip
    assert " ".join(flags(build)) == (
        "-I /inc -I /x -isystem /sys -std=c++17 -fgpu-rdc -fPIC -DHOST -DA=1 -DB"
    )
    assert (names(build), unmodelled(build)) == (["sm_80", "sm_90"], [])
    assert (build.compiler.value, build.language.value, build.sdk) == ("nvcc", "CUDA", "/opt/none")


def test_nvcc_gives_the_host_compiler_unknown_flags_after_the_named_ones():
    build = translated("nvcc -funsigned-char -DA -Xcompiler -fsigned-char")
    assert flags(build, Side.HOST) == ["-fsigned-char", "-funsigned-char", "-DA"]


def test_a_gpu_is_taken_away_only_with_the_same_features():
    build = translated("clang --offload-arch=gfx90a,gfx90a:xnack+ --no-offload-arch=gfx90a")
    assert (names(build), flags(build)) == (["gfx90a"], ["-D__amdgcn_feature_xnack__=1"])


def test_a_flag_for_one_gpu_needs_its_features_spelt_too():
    build = translated(
        "clang -Xarch_gfx90a -DA -Xarch_gfx90a:xnack- -DB --offload-arch=gfx90a:xnack-"
    )
    assert [flag for flag in flags(build) if len(flag) == 3] == ["-DB"]


def test_rtti_is_not_chosen_for_one_pass():
    assert flags(translated("clang -Xarch_device -fno-rtti -Xarch_device -O1")) == ["-O1"]


def test_hipcc_optimises_unless_told_otherwise():
    build = translated("hipcc --offload-arch=gfx90a,gfx1100 '-DNAME=\"a b\"'")
    assert (names(build), build.driver_language.value) == (["gfx90a", "gfx1100"], "HIP")
    assert flags(build) == ["-O3", '-DNAME="a b"']


def test_clang_for_a_bare_gpu():
    build = translated("clang-22 -target amdgcn-amd-amdhsa -mcpu=fiji -Xclang -include -Xclang p.h")
    assert (names(build), build.compiler.value) == (["gfx803"], "clang-22")
    assert flags(build) == ["-include", "p.h"]


@pytest.mark.parametrize(
    "start",
    [
        "env -u LANG A=1 nvcc",
        "A=1 ccache nvcc",
        "cd /other && sccache nvcc",
        "/usr/bin/cmake -E env A=1 nice -n 5 nvcc",
        "cd /other&&nvcc",
        "nvcc_wrapper",
        "mpicxx",
        "mpic++ -cxx=nvcc",
        "OMPI_CXX=nvcc_wrapper mpicxx",
        "kokkos_launch_compiler nvcc_wrapper g++ g++ -DKOKKOS_DEPENDENCE -UKOKKOS_DEPENDENCE",
        "HIP_PLATFORM=nvidia hipcc",
        "mkdir -p out && nvcc",
        ": && timeout 100 nvcc",
        "/bin/sh ../libtool --tag=CXX --mode=compile nvcc",
        "python3 launcher.py ccache /opt/bin/nvcc",
    ],
)
def test_launchers_and_wrappers_lead_to_nvcc(start):
    build = translated(f"{start} -DX -arch=sm_90 -c a.cpp && strip -DY a.o")
    assert (build.compiler.value, names(build), flags(build)[-1]) == ("nvcc", ["sm_90"], "-DX")


def test_a_wrapper_takes_a_comma_as_gcc_does_and_makes_cuda_of_cpp():
    build = translated("nvcc_wrapper -DP=a,b -Werror -fopenmp -arch=sm_80 -c a.cpp")
    assert (flags(build), build.driver_language.value) == (["-fopenmp", "-DP=a,b"], "CUDA")


@pytest.mark.parametrize(
    "command",
    [
        "sh -c 'cd sub && nvcc -Iinc -DX'",
        "cd sub; nvcc -Iinc -DX",
        r'cmd.exe /C "cd /D sub && C:\cuda\bin\nvcc.exe -Iinc -DX"',
        "own-compiler -I sub/inc -DX -B /opt/gcc",
    ],
)
def test_a_command_may_be_inside_another(command):
    assert flags(translated(command)) == ["-I", "/build/sub/inc", "-DX"]


def test_what_a_shell_was_to_expand_is_not_modelled():
    for program in ("nvcc", "clang"):
        assert len(unmodelled(translated(f"{program} $(FLAGS) -MF $DEPS $<"))) == 1


def test_a_windows_path_in_a_macro_does_not_change_the_quoting():
    build = translated(r"""/usr/bin/clang '-DP="C:\\a"' -I/a\ b""")
    assert flags(build) == ["-I", "/a b", r'-DP="C:\\a"']


def test_kokkos_launcher_may_lead_to_another_compiler():
    start = "kokkos_launch_compiler /opt/hipcc g++ g++ -DKOKKOS_DEPENDENCE"
    build = translated(f"{start} --offload-arch=gfx90a")
    assert (build.compiler, names(build), unmodelled(build)) == (None, ["gfx90a"], [])


def test_kokkos_wrapper_has_its_own_default_gpu_and_flags(tmp_path):
    (tmp_path / "nvcc_wrapper").write_text('#!/bin/bash\ndefault_arch="sm_70"\n')
    build = translated("./nvcc_wrapper -std=gnu++17 -ansi -x c++", tmp_path)
    assert (names(build), flags(build), unmodelled(build)) == (["sm_70"], ["-std=c++17"], [])
    assert names(translated("./nvcc_wrapper -arch=sm_90", tmp_path)) == ["sm_90"]
    assert not translated("./nvcc_wrapper --host-only", tmp_path).is_for_gpu


def test_gpus_in_rarer_spellings():
    assert names(translated("nvcc -gencode code=sm_86,arch=compute_80")) == ["sm_86"]
    assert names(translated("HCC_AMDGPU_TARGET=gfx906,gfx908 hipcc")) == ["gfx906", "gfx908"]


@pytest.mark.parametrize(
    ("program", "host", "unknown"),
    [
        ("aarch64-conda-linux-gnu-c++", "aarch64-unknown-linux-gnu", None),
        ("powerpc64le-linux-gnu-g++", None, "powerpc64le-linux-gnu"),
        ("my-own-g++", None, None),
    ],
)
def test_a_cross_compiler_names_the_host(program, host, unknown):
    build = translated(f"nvcc -ccbin {program}")
    assert (build.host, build.unknown_host) == (host, unknown)


@pytest.mark.parametrize(
    "command",
    [
        r"clang-cl.exe -TP /GA /fsanitize=address -c -- /Users/me/a.cu",
        "clang++ -g -Xclang -gcodeview -Xclang --dependent-lib=msvcrtd",
        "hipcc -fclang-abi-compat=17 -use_fast_math -fdenormal-fp-math=ieee -fuse-cuid=none",
        "hipcc -fopenmp-targets=amdgcn -Xoffload-linker-amdgcn --whole-archive",
        "clang -cc1 -std=CL2.0 -cl-intel-256-GRF-per-thread",
        "nvcc -Xcudafe --pending_instantiations=200 --fatbin-options -compress-all",
    ],
)
def test_flags_of_real_builds_are_known(command):
    build = translated(command)
    assert (unmodelled(build), [word for word in flags(build) if word[:2] == "-U"]) == ([], [])


def test_the_flags_of_rustc_and_ldc_in_the_settings_leave_c_alone():
    words = ["--cfg", "wide", "-C", "opt-level=3", "-d-version=X", "-preview=in", "-C", "-DX"]
    build = translate_flags(Snapshot(), [*words, "-Zp1"], Path("/build"))
    assert (flags(build), unmodelled(build)) == (["-DX"], ["-Zp1"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_response_file_from_windows(tmp_path, encoding):
    (tmp_path / "a.rsp").write_text('/DA\r\n/D "B=é"\r\n', encoding)
    assert flags(translated("cl.exe @a.rsp", tmp_path)) == ["-DA", "-DB=é"]


def test_a_configuration_file_has_comments(tmp_path):
    (tmp_path / "a.cfg").write_text("# Don't give -DB.\n-D\\\nA -I<CFGDIR>/inc")
    build = translated(f"clang --config={tmp_path}/a.cfg")
    assert flags(build) == ["-I", str(tmp_path / "inc"), "-DA"]


def test_windows_quoting_and_slash_options():
    build = translated(
        r'"C:\Program Files\CUDA\v12.4\bin\nvcc.exe" -DCFG=\"cfg.h\" -Isub\inc'
        r' -Xcompiler="/DX /Zp4 -MD /W3 /bigobj" -c a.cu'
    )
    assert flags(build) == ["-I", "/build/sub/inc", "-DX", "-D_MT", "-D_DLL", '-DCFG="cfg.h"']
    assert "-fpack-struct=4" in flags(build, Side.HOST)
    assert (build.host, names(build), unmodelled(build)) == (
        "x86_64-pc-windows-msvc",
        ["sm_52"],
        [],
    )


@pytest.mark.parametrize("program", [r"C:\LLVM\bin\clang-cl.exe", "clang++ --driver-mode=cl"])
def test_clang_cl(program):
    build = translated(
        f"{program} /DWIDE /I inc /std:c++20 /Zp16 /clang:--offload-arch=gfx1030 /vmg"
    )
    assert (build.host, names(build)) == ("x86_64-pc-windows-msvc", ["gfx1030"])
    assert flags(build) == ["-I", "/build/inc", "-DWIDE", "-std=c++20", "-fpack-struct=16"]
    assert unmodelled(build) == ["/vmg"]


@pytest.mark.parametrize(
    ("release", "flag", "expected"),
    [
        ("13.0", "", "75"),
        ("12.6", "", "52"),
        ("12.6", "-arch=all", "50 52 53 60 61 62 70 72 75 80 86 87 89 90"),
        ("12.9", "-arch=all-major", "50 60 70 80 90 100 120"),
        ("13.0", "-arch=all-major", "75 80 90 100 110 120"),
        ("13.0", "-arch=all", "75 80 86 87 88 89 90 100 103 110 120 121"),
        ("13.5", "-arch=all", "75 80 86 87 88 89 90 100 103 107 110 120 121"),
    ],
)
def test_nvccs_gpus_follow_its_release(release, flag, expected):
    """As `nvcc --dryrun` of each release lists them."""
    build = translated(f"/none/cuda-{release}/bin/nvcc {flag}")
    assert names(build) == [f"sm_{number}" for number in expected.split()]


def test_the_settings_take_the_flags_of_every_compiler():
    words = ["--extended-lambda", "-DP=a,b", "-fshort-enums", "-Xcompiler", "-fpack-struct=1"]
    build = translate_flags(Snapshot(), words, Path("/build"))
    assert flags(build) == ["-D__CUDACC_EXTENDED_LAMBDA__", "-DP=a,b", "-fshort-enums"]
    assert ("-fpack-struct=1" in flags(build, Side.HOST), build.targets) == (True, ())


def test_a_folder_in_the_settings_may_have_a_comma(tmp_path):
    (tmp_path / "a,b").mkdir()
    build = translate_flags(Snapshot(), ["-Ia,b", "-Ic,d"], tmp_path)
    assert [Path(word).name for word in flags(build)[1::2]] == ["a,b", "c", "d"]


def test_response_files_may_nest_and_loop(tmp_path):
    (tmp_path / "a.rsp").write_text('-DA @b.rsp -I"with space"')
    (tmp_path / "b.rsp").write_text("-DB @a.rsp")
    build = translated("clang @a.rsp", tmp_path)
    assert flags(build) == ["-I", str(tmp_path / "with space"), "-DA", "-DB"]
    assert flags(translated("nvcc --options-file a.rsp", tmp_path))[-1] == "-DB"


def test_response_files_that_multiply_are_refused(tmp_path):
    for level in range(40):
        (tmp_path / f"{level}").write_text(f"@{level + 1} @{level + 1}")
    with pytest.raises(ValueError, match="more than 100 response files"):
        translated("clang @0", tmp_path)


DANGEROUS = """-fplugin=evil.so -fpass-plugin=evil.so -Xclang -load -Xclang evil.so -Xclang -plugin evil
-MD -MF evil.d -MJ evil.json -o evil -save-temps -B evil --config=evil.cfg --offload-arch=native
--offload-arch-tool=evil -fmodules -fmodules-cache-path=evil -ivfsoverlay evil -include-pch evil
-Wp,-MD,evil -Xcompiler -fplugin=evil -ccbin evil -serialize-diagnostics evil -ftime-trace=evil
-mllvm -evil -module-dependency-dir evil"""


def test_nothing_that_loads_writes_or_runs_passes():
    build = translated("clang " + DANGEROUS.replace("-Xcompiler", "").replace("-ccbin", ""))
    assert (build.search_flags, build.other_flags, build.targets) == ([], [], ())


@pytest.mark.parametrize("program", ["clang", "nvcc", "clang-cl", "mpicxx"])
def test_no_order_of_words_smuggles_a_flag_through(program):
    words = [*DANGEROUS.split(), "-I", "-D", "-include", "-x", "-std=", "@", "-Xarch_host", "", ","]
    chooser = random.Random(program)
    snapshot = Snapshot()
    for _ in range(1000):
        build = translate_command(snapshot, [program, *chooser.choices(words, k=5)], Path("/build"))
        assert all(Path(flag.words[1]).is_absolute() for flag in build.search_flags)
        for first, *_ in (flag.words for flag in build.other_flags):
            assert first.startswith(("-D", "-U", "-include")) or gnu_options.APPLIED.fullmatch(
                first
            )


COMMON_COMMANDS = {
    "CMake with Visual Studio": r"""
        "D:\CUDA\v12.3\bin\nvcc.exe" --use-local-env -ccbin "C:\VC\MSVC\14.38.33130\bin\HostX64\x64"
        -x cu -I"D:\a b\." --keep-dir x64\Release -use_fast_math -maxrregcount=0 --machine 64 -G -g
        --compile -cudart static --generate-code=arch=compute_61,code=[compute_61,sm_61] -DX
        -Xcompiler="/EHsc -Ob2" -Xcompiler "/W3 /nologo /O2 /FS /Zi /RTC1 /MDd /GR /Fda\b.pdb" -o a.obj
    """,
    "CMake with Ninja on Windows": r"""
        C:\CUDA\bin\nvcc.exe -forward-unknown-to-host-compiler -DX -Xcompiler=" /GR /EHsc" -utf-8
        -Xcompiler="-O2 -Ob2" -Xcompiler=-MT -MD -MT a.obj -MF a.d -x cu -c C:\a.cu -Xcompiler=-Fda\,-FS
    """,
    "a PyTorch extension": """
        nvcc --generate-dependencies-with-compile --dependency-output a.d -DX -c a.cu -o a.o -O3
        --expt-relaxed-constexpr --compiler-options ''"'"'-fPIC'"'"'' --ptxas-options=-v -lineinfo
        --threads 4 '-DABI="_gcc"' -gencode=arch=compute_90a,code=sm_90a -Xfatbin -compress-all
        -Xcudafe --diag_suppress=cc_clobber_ignored,--diag_suppress=set_but_not_used -Werror=reorder
    """,
    "a distribution's hardening": """
        clang++ -x hip -DX -O2 -g -pipe -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -flto=auto -m64
        -specs=/usr/lib/rpm/redhat/redhat-hardened-cc1 -fstack-protector-strong -fcf-protection
        -fstack-clash-protection -fasynchronous-unwind-tables -mtls-dialect=gnu2 -fno-plt
        -mno-omit-leaf-frame-pointer -ffile-prefix-map=/a=. -mbranch-protection=standard
    """,
    "ROCm's libraries": """
        amdclang++ -DX -xhip --offload-arch=gfx90a:xnack- --offload-compress -parallel-jobs=4
        -mllvm -amdgpu-early-inline-all=true -mllvm=-enable-post-misched=0 -munsafe-fp-atomics
        -fno-offload-uniform-block -fgpu-flush-denormals-to-zero -ftemplate-backtrace-limit=0
        -fbracket-depth=1024 -mcmodel=large --rocm-path=/opt/rocm -Weverything -fvisibility-inlines-hidden
        -Xclang -fallow-half-arguments-and-returns -fcolor-diagnostics -mcode-object-version=5
        -Xclang -include-pch -Xclang p.hxx.pch -Xclang -include -Xclang p.hxx @a.o.modmap
    """,
}


@pytest.mark.parametrize("origin", COMMON_COMMANDS)
def test_common_commands_leave_no_layout_in_doubt(origin):
    build = translated(" ".join(COMMON_COMMANDS[origin].strip().splitlines()))
    assert (unmodelled(build), build.unknown_processors) == ([], [])
    assert "-DX" in flags(build)
