"""Random command lines for nvcc and clang, and programs whose layouts depend on them."""

import json
import random
import re
import shlex
from dataclasses import dataclass, field

from abi_lsp.languages.commands.measured import TABLE
from gpu_abi.model.targets import AMD_PROCESSORS


def _words(text):
    return text.split()


def _groups(text):
    """Each is one option with its value."""
    return re.split(r"\||\n +", text.strip())


# The macros that conditions in CUTLASS, CCCL, Kokkos, ROCm and the vendors' samples test most.
VERSIONS = {
    "__CUDA_ARCH__": (600, 750, 800, 860, 900, 1000, 1200),
    "__CUDA_ARCH_SPECIFIC__": (900, 1000),
    "__CUDA_ARCH_FAMILY_SPECIFIC__": (900, 1000, 1200),
    "__GNUC__": (4, 5, 8, 12, 13, 14),
    "__GNUC_MINOR__": (2, 4),
    "(__GNUC__ * 100 + __GNUC_MINOR__)": (402, 900, 1304),
    "__clang_major__": (10, 22, 23),
    "__cplusplus": (201402, 201703, 202002),
    "__CUDACC_VER_MAJOR__": (11, 12, 13),
    "__CUDACC_VER_MINOR__": (0, 4),
    "__SIZEOF_POINTER__": (4, 8),
    "_OPENMP": (201511, 202011),
    "__FINITE_MATH_ONLY__": (0, 1),
    "__AMDGCN_CUMODE__": (0, 1),
    **dict.fromkeys("ABC", (1, 2, 3)),
}
FLAG_MACROS = _words("""
    __clang__ __llvm__ __CUDA__ __NVPTX__ __NVCC__ __CUDACC__ __HIP__ __HIPCC__ __AMDGCN__
    __HIP_DEVICE_COMPILE__ __CUDACC_RDC__ __CLANG_RDC__ __CUDACC_DEBUG__ __CUDACC_EXTENDED_LAMBDA__
    __CUDACC_RELAXED_CONSTEXPR__ __CUDACC_EWP__ __CUDA_ARCH_LIST__ __CUDA_ARCH_FEAT_SM90_ALL
    __CUDA_ARCH_FEAT_SM100_ALL __CUDA_ARCH_FEAT_SM120_ALL __NVCC_DIAG_PRAGMA_SUPPORT__
    CUDA_API_PER_THREAD_DEFAULT_STREAM HIP_API_PER_THREAD_DEFAULT_STREAM __linux__ __x86_64__
    __i386__ __aarch64__ __LP64__ _WIN32 _MSC_VER _DEBUG __GFX9__ __GFX10__ __GFX11__ __GFX12__
    __GFX13__ __gfx90a__ __gfx942__ __gfx1100__ __gfx1153__ __gfx1170__ __HIP_NO_IMAGE_SUPPORT
    __AMDGCN_UNSAFE_FP_ATOMICS__ __amdgcn_feature_xnack__ __OPTIMIZE__ __OPTIMIZE_SIZE__
    __NO_INLINE__ __FAST_MATH__ __SSE2__ __SSE4_2__ __AVX__ __AVX2__ __AVX512F__ __FMA__ __F16C__
    __EXCEPTIONS __GXX_RTTI __STRICT_ANSI__ __CHAR_UNSIGNED__ _REENTRANT NDEBUG __cpp_if_constexpr
    __cpp_concepts __cpp_aligned_new __cpp_char8_t __cpp_exceptions __cpp_rtti FORCED FOUND
""")
PLAIN_TYPES = (
    "struct {name} {{ char c; double d; short s; }};",
    "enum {name}e {{ {name}v }}; struct {name} {{ {name}e a, b, c; }};",
    "struct {name} {{ wchar_t a, b, c; }};",
    "struct {name} {{ char c; long n; void *p; }};",
    "struct {name} {{ char c[(char)-1 < 0 ? 3 : 5]; }};",
    "struct alignas(64) {name} {{ char c; }};",
)
MEASURED = [row.split() for row in TABLE.read_text().splitlines() if row.startswith("-")]
SHARED_FLAGS = _words("""
    -O0 -O1 -O2 -O3 -Os -Ofast -ffast-math -fno-fast-math -fno-finite-math-only -fopenmp -pthread
    -fPIC -fPIE -fno-pic -mavx -mavx2 -mno-avx -mfma -mf16c -msse4.2 -mavx512f -march=haswell
    -march=x86-64-v3 -march=native -march=znver3 -mtune=generic -fno-exceptions -fno-rtti
    -fshort-enums -fshort-wchar -funsigned-char -fsigned-char -fpack-struct=1 -fpack-struct=4 -Wall
    -Wextra -Wno-unused -g -g3 -pipe -fvisibility=hidden -fno-strict-aliasing -fwrapv
    -ffunction-sections -fno-omit-frame-pointer -fstack-protector-strong -fdiagnostics-color=always
    -Wp,-DA=3 -Wp,-UB -Wp,-DC=2,-DNDEBUG -DA=2 -DB -UA -DNDEBUG -Iinc
""")
CLANG_FLAGS = _groups("""
    -fgpu-rdc|-fno-gpu-rdc|-std=c++14|-std=c++17|-std=gnu++20|--std=c++20|-D A=1|-DB=3|-U C|-DC
    -Xpreprocessor -DB=2|-Xclang -DC=3|-Xclang -fwchar-type=short|-includeforced.h|-I inc
    -include forced.h|-Xclang -include -Xclang forced.h|-isystem inc|-iquoteinc|-imacros forced.h
    -fgpu-default-stream=per-thread|-munsafe-fp-atomics|-mcumode|-mllvm -inline-threshold=9
    -fchar8_t|-MD -MF k.d|-Xlinker -DA|-fgpu-flush-denormals-to-zero|-ffp-model=fast|-fms-extensions
""")
CL_FLAGS = "/DA=2|/D B|-DC#3|/UA|/Zp1|/Zp4|/Zp16|/J|/O2|/Od|/MD|/MTd|/W4|/Iinc|/I inc|/FIforced.h"
CL_FLAGS += "|/std:c++17|/std:c++20|/arch:AVX2|/GR-|/nologo|/bigobj|/utf-8|/Zc:inline|/EHsc"
NVCC_FLAGS = _groups(r"""
    -O2|-O0|--optimize 3|-G|-g|-lineinfo|-G -dopt on|-rdc=true|-rdc false|-ewp|--use_fast_math
    --extended-lambda|-expt-extended-lambda|--expt-relaxed-constexpr|--default-stream per-thread
    -std=c++14|--std c++17|-std=c++20|-DA=1,B=2|-D C=3|--define-macro=B=3,NDEBUG|-UA|-U B,C|-noeh
    '-DC=(1\,2)'|-Iinc|--include-path=none,inc|-isystem inc|-include forced.h|--pre-include=forced.h
    -Xptxas -O1|-Xptxas=-v,-w|-maxrregcount 64|-t 1|-m64|-w|-Xcudafe --diag_suppress=177|-ftz=true
    -Xlinker -DA|-lm|-L none|-Werror cross-execution-space-call|--diag-suppress 177,550
""")
NVCC_GPUS = _words("""
    75 80 86 87 88 89 90 90a 100 100a 100f 103 103a 103f 110 110a 120 120a 120f 121
""")
NVCC_PAIRS = _words("""
    75:80 75:86 80:86 80:90 86:89 90:100 100f:103 90:120 120f:121
""")
CLANG_GPUS = _words("""
    52 60 70 75 80 86 89 90 90a 100 100a 100f 120 120a
""")
ONLY_IN_23 = _words("""
    1154 1170 1171 1172 1310 11-7-generic 12-5-generic 13-generic
""")
HOSTS = _words("""
    --target=x86_64-alpine-linux-musl --target=aarch64-linux-gnu --target=x86_64-pc-windows-msvc
    -m32 --target=i686-linux-gnu --target=i686-pc-windows-msvc --target=armv7-linux-gnueabihf
""")
KERNELS = 10


@dataclass
class Case:
    tool: str
    name: str
    flags: list[str]
    source: str = ""
    launcher: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)

    def write(self, folder, program):
        words = [*self.launcher, str(program), *self.flags, "-c", self.name]
        entry = {"directory": str(folder), "file": self.name, "command": shlex.join(words)}
        files = {self.name: self.source, "compile_commands.json": json.dumps([entry]), **self.files}
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)


def generate(seed, predefined):
    """`predefined` are all the macros that any of the compilers has."""
    chooser = random.Random(seed)
    make = chooser.choices([_nvcc, _clang, _clang_cl], [10, 9, 1])[0]
    case = make(chooser)
    if chooser.random() < 0.15 and case.tool == "nvcc":
        case.flags, case.files["a.rsp"] = (
            ["--options-file", "a.rsp"],
            " ".join(map(_quoted, case.flags)),
        )
    elif chooser.random() < 0.15 and make is _clang:
        case.flags, case.files["a.rsp"] = ["@a.rsp"], shlex.join(case.flags)
    if chooser.random() < 0.1:
        case.launcher = ["env", "-u", "LANG", "TOOL=1"]
        case.launcher += ["NVCC_APPEND_FLAGS=-DB=3 -O1"] * chooser.randrange(2)
    case.files |= {"forced.h": "#define FORCED\n", "inc/found.h": ""}
    case.source = _source(chooser, predefined)
    return case


def _quoted(word):
    return word if not set(word) & set(' "') else '"' + word.replace('"', '\\"') + '"'


def _host_flag(chooser):
    """One in twenty is any option that was measured, with no regard for sense."""
    if chooser.random() < 0.05:
        return chooser.choice([row[0] for row in MEASURED if not row[0].endswith("=")])
    return chooser.choice(SHARED_FLAGS)


def _nvcc(chooser):
    groups, virtual, real = [], *chooser.choice(NVCC_PAIRS).split(":")
    one, other = chooser.sample(NVCC_GPUS, 2)
    groups.append(
        chooser.choice([
            "",
            f"-arch=sm_{one}",
            f"--gpu-architecture sm_{one}",
            f"-arch=sm_{other} -arch=sm_{one}",
            f"-arch=compute_{virtual} -code=sm_{real}",
            f"-gencode arch=compute_{virtual},code=sm_{real}",
            f"'--generate-code=arch=compute_{one},code=[compute_{one},sm_{one}]'",
            f"""'-gencode=arch=compute_{virtual},code="sm_{virtual},sm_{real}"'""",
            f"-gencode arch=compute_{one},code=sm_{one} -gencode arch=compute_{other},code=sm_{other}",
        ] if chooser.random() < 0.99 else ["-arch=all-major"])
    )  # fmt: skip
    groups += chooser.sample(NVCC_FLAGS, chooser.randrange(5))
    for _ in range(chooser.randrange(4)):
        flags = [_host_flag(chooser) for _ in range(chooser.randint(1, 2))]
        listed = ",".join(flag.replace(",", r"\,") for flag in flags)
        forms = [["-Xcompiler", listed], [f"--compiler-options={listed.replace(',-', ' -')}"]]
        forms += [["-forward-unknown-to-host-compiler", flags[0]]] * flags[0].startswith(
            ("-f", "-W")
        )
        groups.append(shlex.join(chooser.choice(forms)))
    chooser.shuffle(groups)
    return Case("nvcc", "k.cu", shlex.split(" ".join(groups)))


def _clang(chooser):
    tool, is_hip = chooser.choice(["clang-22", "clang-23"]), chooser.random() < 0.75
    usual = ["gfx90a", "gfx942", "gfx1100", "gfx1030", "gfx90a:xnack+"]
    rare = sorted(p for p in AMD_PROCESSORS if tool == "clang-23" or p[3:] not in ONLY_IN_23)
    pool = chooser.choice([usual, rare]) if is_hip else [f"sm_{each}" for each in CLANG_GPUS]
    gpus = chooser.sample(pool, chooser.choice([1, 1, 2]))
    groups = chooser.sample(CLANG_FLAGS, chooser.randrange(4))
    for _ in range(chooser.randrange(5)):
        places = [
            "host",
            "device",
            gpus[0].partition(":")[0],
            chooser.choice(pool).partition(":")[0],
        ]
        scope = f"-Xarch_{chooser.choice(places)} " if chooser.random() < 0.3 else ""
        groups.append(scope + _host_flag(chooser))
    # ROCm has no 32-bit host, though clang takes one.
    hosts = HOSTS[:3] if is_hip and chooser.random() < 0.95 else HOSTS
    groups += [chooser.choice(hosts)] * (chooser.random() < 0.2)
    chooser.shuffle(groups)
    offload = chooser.choice([",", " --offload-arch=", " --cuda-gpu-arch="]).join(gpus)
    removal = f" --no-offload-arch={gpus[0]}" * (len(gpus) == 2 and chooser.random() < 0.3)
    words = (
        f"-x {'hip' if is_hip else 'cuda'} -nogpuinc -nogpulib --offload-arch={offload}{removal}"
    )
    return Case(tool, chooser.choice(["k.cpp", "k.cu"]), shlex.split(" ".join([words, *groups])))


def _clang_cl(chooser):
    words = ["--driver-mode=cl", "-x", "hip", "--offload-arch=gfx1100"]
    words += ["/clang:-nogpuinc", "/clang:-nogpulib"]
    flags = chooser.sample(CL_FLAGS.split("|"), chooser.randrange(5))
    return Case("clang-23", "k.hip", [*words, *" ".join(flags).split()])


def _test(chooser, predefined):
    kind = chooser.random()
    if kind < 0.04:
        return f"defined({chooser.choice(predefined)})"
    if kind < 0.6:
        return chooser.choice(["defined({})", "!defined({})"]).format(chooser.choice(FLAG_MACROS))
    macro = chooser.choice(list(VERSIONS))
    return f"{macro} {chooser.choice(['>=', '<', '=='])} {chooser.choice(VERSIONS[macro])}"


def _source(chooser, predefined):
    lines = [
        '#if __has_include("found.h")\n#define FOUND\n#endif',
        "#ifndef __global__\n#define __global__ __attribute__((global))\n#endif",
        "template <int, unsigned long long> struct Size { static int value; };",
    ]
    for index in range(KERNELS):
        name = f"S{index}"
        if index < 2:
            lines.append(chooser.choice(PLAIN_TYPES).format(name=name))
        else:
            tests = (_test(chooser, predefined) for _ in range(chooser.choice([1, 1, 2])))
            condition = chooser.choice([" && ", " || "]).join(tests)
            lines.append(f"struct {name} {{ int a;\n#if {condition}\nint b[3];\n#endif\n}};")
        kernel = f'extern "C" __global__ void k{index}(char c, {name} s, int n) {{}}'
        lines.append(f"#ifndef SIZES_ONLY\n{kernel}\n#endif")
        lines.append(f"int *size{index} = &Size<{index}, sizeof({name})>::value;")
    return "\n".join(lines) + "\n"
