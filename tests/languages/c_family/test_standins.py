"""The stand-in headers against the SDKs that they replace.

The names to check are read from the stand-ins, so whatever is added to them is checked too.
"""

import functools
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import clang
import pytest
from clang.cindex import CursorKind, Diagnostic, Index, TranslationUnit

from tests.oracles.tools import require

HERE = Path(__file__).parent
STANDINS = HERE.parents[2] / "abi_lsp/languages/c_family/standins"
BUNDLED = Path(next(iter(clang.__path__))) / "native"
UNMODELLED = "abi-lsp: layout not modelled"

LINUX, ARM, WINDOWS = HOSTS = (
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-pc-windows-msvc",
)
LANGUAGES = ("hip", "cuda")
GPU = {"hip": "--offload-arch=gfx942", "cuda": "--offload-arch=sm_90"}
SPIRV = ("--offload-arch=amdgcnspirv", "--offload=spirv64", "--offload=spirv32")
RUNTIME = {"hip": "hip/hip_runtime.h", "cuda": "cuda_runtime.h"}
AS_NVCC = (
    "-D__NVCC__",
    "-D__CUDACC_VER_MAJOR__=13",
    "-D__CUDACC_VER_MINOR__=0",
    "-D__CUDACC_VER_BUILD__=88",
)

# The reference SDKs lack these, so nothing in them can be compared.
NO_REFERENCE = {
    "hip/hip_bf16.h": "newer than HIP 5.2; see HIP_6",
    "hip/hip_fp8.h": "newer than HIP 5.2; see HIP_6",
    "curand_kernel.h": "a separate library; its records are all annotated",
    "nvrtc.h": "a separate library; it declares a handle and a result",
    "cuda_profiler_api.h": "a separate package; it declares no type",
}

# The real ones compile only with clang's CUDA wrapper, which needs C++17 and a real C library.
NEED_WRAPPER = (
    "cooperative_groups",
    "mma.h",
    "device_functions",
    "device_atomic",
    "math_functions",
)

# What clang makes of the headers of HIP 6.2: alignment, LLVM type, and whether it copies trivially.
HIP_6 = {
    "__half2": (4, "{ { <2 x half> } }", True),
    "__half2_raw": (4, "{ { <2 x half> } }", True),
    "__hip_bfloat16": (2, "{ i16 }", True),
    "__hip_bfloat16_raw": (2, "{ i16 }", True),
    "__hip_bfloat162": (4, "{ { i16 }, { i16 } }", False),
    "__hip_bfloat162_raw": (4, "{ i16, i16 }", True),
    **{
        f"__hip_fp8{count}_{encoding}": (size, f"{{ i{8 * size} }}", True)
        for count, size in (("", 1), ("x2", 2), ("x4", 4))
        for encoding in ("e4m3", "e5m2", "e4m3_fnuz", "e5m2_fnuz")
    },
}

# Class templates, with a use of each that can be compared. HIP's are compared as float4 and so on.
TEMPLATES = {
    "HIP_vector_base": "HIP_vector_base<float, 4>",
    "HIP_vector_type": "HIP_vector_type<float, 4>",
    "cooperative_groups::thread_block_tile": "cooperative_groups::thread_block_tile<32, void>",
    "cooperative_groups::block_tile_memory": "cooperative_groups::block_tile_memory<>",
    "nvcuda::wmma::fragment": "nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 8, 8, 4, double>",
    **{
        f"cooperative_groups::{functor}": f"cooperative_groups::{functor}<int>"
        for functor in ("plus", "less", "greater", "bit_and", "bit_or", "bit_xor")
    },
}

STANDARD_HEADERS = """
    cstdint cstddef cstdio cstdlib cstring cmath cassert climits cfloat array type_traits utility
    limits vector algorithm complex iostream string memory tuple functional numeric random chrono
    fstream atomic map stdio.h stdlib.h string.h math.h assert.h stdint.h inttypes.h time.h
"""


def includes(headers):
    return "".join(f"#include <{header}>\n" for header in headers)


def headers_in(folder):
    root = STANDINS / folder
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*.h"))


def target(language, host=LINUX, std=17, gpu=None, side="device"):
    machine = [f"--target={host}", gpu or GPU[language], f"--cuda-{side}-only"]
    return ["-x", language, *machine, f"-std=c++{std}", "-nogpuinc", "-nogpulib", "-w"]


def standins(language, runtime=True, hip=None):
    folder = STANDINS / language
    flags = ["-isystem", folder, "-include", folder / "abi_lsp_prelude.h"]
    flags += [f"-DHIP_VERSION_MAJOR={hip}"] * bool(hip)
    return [*flags, "-include", RUNTIME[language]] if runtime else flags


def no_system_headers(resource=BUNDLED / "resource"):
    return [
        *("-nostdlibinc", "-isystem", resource / "include/cuda_wrappers"),
        *("-isystem", BUNDLED / "libcxx", "-idirafter", STANDINS / "libc"),
        *("-include", STANDINS / "libc/abi_lsp_libcxx.h"),
    ]


def parse(source, flags, options=0):
    arguments = [str(flag) for flag in ("-resource-dir", BUNDLED / "resource", *flags)]
    return Index.create().parse("probe.cu", arguments, [("probe.cu", source)], options)


def errors(source, flags, options=0):
    unit = parse(source, flags, options)
    return [str(found) for found in unit.diagnostics if found.severity >= Diagnostic.Error]


def run(*command, source=None):
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


@dataclass
class Inventory:
    """What some stand-in headers declare."""

    names: list = field(default_factory=list)  # Every type.
    exact: dict = field(default_factory=dict)  # One name for each type that claims to be exact.
    templates: set = field(default_factory=set)
    enums: list = field(default_factory=list)
    constants: list = field(default_factory=list)

    def visit(self, parent, scope=""):
        for cursor in parent.get_children():
            name = scope + cursor.spelling
            if not cursor.location.file or name in ("std", "__abi_lsp") or "(unnamed" in name:
                continue
            match cursor.kind:
                case CursorKind.NAMESPACE:
                    self.visit(cursor, scope if cursor.spelling == "__v1" else f"{name}::")
                case CursorKind.CLASS_TEMPLATE:
                    self.templates.add(name)
                case CursorKind.MACRO_DEFINITION if re.match("cuda[A-Z]|hip[A-Z]|.*_PARAM_", name):
                    if "." not in [token.spelling for token in cursor.get_tokens()]:
                        self.constants += [name] * (
                            name not in ("hipLaunchKernelGGL", "hipDeviceProp_t")
                        )
                case CursorKind.ENUM_DECL:
                    self.constants += [scope + each.spelling for each in cursor.get_children()]
                    self.enums.append(name)
                    self.add(name, cursor.type)
                case CursorKind.STRUCT_DECL | CursorKind.CLASS_DECL | CursorKind.UNION_DECL:
                    self.add(name, cursor.type)
                case CursorKind.TYPEDEF_DECL | CursorKind.TYPE_ALIAS_DECL:
                    self.add(name, cursor.type)

    def add(self, name, type_):
        self.names.append(name)
        declaration = type_.get_canonical().get_declaration()
        children = (declaration.get_definition() or declaration).get_children()
        annotated = any(child.spelling == UNMODELLED for child in children)
        # A specialization has no size until something instantiates it.
        complete = type_.get_size() > 0 or type_.get_num_template_arguments() > 0
        if complete and not annotated:
            self.exact.setdefault(type_.get_canonical().spelling, name)


@functools.cache
def inventory(language, headers, host=LINUX, hip=5):
    flags = [*target(language, host), *standins(language, runtime=False, hip=hip), "-nostdlibinc"]
    unit = parse(includes(headers), flags, TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD)
    found = Inventory()
    found.visit(unit.cursor)
    return found


def comparable(language):
    skipped = {*NO_REFERENCE, "abi_lsp_prelude.h"}
    rest = [header for header in headers_in(language) if header not in skipped]
    return (RUNTIME[language], *rest)


def probe(headers, found):
    names = sorted({*found.names, *(TEMPLATES[name] for name in found.templates)})
    lines = [
        includes(headers),
        f'#include "{HERE / "standin_probe.h"}"',
        *(f"BY_VALUE({name})" for name in found.exact.values()),
        *(f"NAME({identifier(name)}, {name})" for name in names),
        *(f"ENUM({identifier(name)}, {name})" for name in found.enums),
        *(f"CONSTANT({identifier(name)}, {name})" for name in found.constants),
    ]
    return "\n".join(lines)


def identifier(name):
    return re.sub(r"\W", "_", name)


def signatures(source, flags):
    """The probe's functions by symbol, with each struct written out and each constant's value."""
    ir = run(
        require("clang-23"),
        *flags,
        "-fno-caret-diagnostics",
        "-S",
        "-emit-llvm",
        "-o-",
        "-",
        source=source,
    )
    named = r'%(?:"(?:struct|class|union)\.[^"]*"|(?:struct|class|union)\.[\w.]+)'
    bodies = dict(re.findall(rf"^({named}) = type (.*)", ir, re.MULTILINE))

    def expand(text):
        return re.sub(named, lambda match: expand(bodies[match[0]]), text)

    found = {}
    for head, symbol, body in re.findall(
        r"^(define .*?@(\S+?)\(.*\))[^\n]*\n((?:.+\n|\n)*?)}", ir, re.M
    ):
        if "probe_" in symbol:
            value = re.findall(r"ret i64 .*", body) if "probe_value" in symbol else []
            found[symbol] = (expand(re.sub(r" #\d+.*| comdat.*", "", head)), *value)
    return found


def assert_same(ours, real):
    symbols = sorted(key for key in ours.keys() | real.keys() if ours.get(key) != real.get(key))
    lines = (f"ours: {ours.get(symbol)}\nreal: {real.get(symbol)}" for symbol in symbols[:30])
    assert not symbols, "\n".join(lines)


def real_headers(language, host, scratch):
    """The SDK's headers. A foreign host has only the stand-in C library to put under them."""
    resource = Path(run(require("clang-23"), "-print-resource-dir").strip())
    flags = [] if host == LINUX else no_system_headers(resource)
    sdk = require(f"{language}-headers")
    (scratch / "curand_mtgp32_kernel.h").touch()  # clang's wrapper wants it and uses nothing in it.
    folders = ["-isystem", sdk, "-isystem", sdk / "cccl", "-isystem", scratch]
    return [*flags, *folders, "-include", HERE / "standin_real_sdk.h"]


# HIP 5.2 does not compile for SPIR-V, so those targets rest on the types being built alike.
@pytest.mark.parametrize(("host", "std"), [(LINUX, 17), (LINUX, 11), (ARM, 20), (WINDOWS, 17)])
@pytest.mark.parametrize("language", LANGUAGES)
def test_types_are_passed_like_the_real_ones(language, host, std, tmp_path):
    headers = comparable(language)
    if language == "cuda" and (host, std) != (LINUX, 17):
        headers = tuple(name for name in headers if not name.startswith(NEED_WRAPPER))
    found = inventory(language, headers, host)
    source, flags = probe(headers, found), target(language, host, std)
    real = signatures(source, [*flags, *real_headers(language, host, tmp_path)])
    ours = signatures(source, [*flags, *standins(language, hip=5), "-nostdlibinc"])
    assert len(ours) > 18 * len(found.exact) > 1000
    assert_same(ours, real)


@pytest.mark.parametrize("host", [LINUX, WINDOWS])
def test_types_are_passed_like_those_of_hip_7(host):
    """These headers have the runtime and the vectors, but no half or bfloat types."""
    headers = (RUNTIME["hip"],)
    found = inventory("hip", headers, host, hip=None)
    source, flags = probe(headers, found), target("hip", host)
    resource = Path(run(require("clang-23"), "-print-resource-dir").strip())
    sdk = ["-isystem", require("hip-7-headers"), "-D__HIP_PLATFORM_AMD__"]
    sdk += [] if host == LINUX else no_system_headers(resource)
    real = signatures(source, [*flags, *sdk, "-include", HERE / "standin_real_sdk.h"])
    ours = signatures(source, [*flags, *standins("hip"), "-nostdlibinc"])
    assert len(ours) > 18 * len(found.exact) > 1000
    assert_same(ours, real)


def test_cuda_sizes_and_alignments_are_those_of_nvcc(tmp_path):
    headers = comparable("cuda")
    names = inventory("cuda", headers).exact.values()
    arrays = "".join(
        f"__device__ char size_{i}[sizeof({name})], align_{i}[alignof({name})];\n"
        for i, name in enumerate(names)
    )
    unit = parse(includes(headers) + arrays, [*target("cuda"), *standins("cuda")])
    ours = {
        cursor.spelling: cursor.type.get_size()
        for cursor in unit.cursor.get_children()
        if cursor.kind == CursorKind.VAR_DECL
    }
    checks = "".join(
        f"static_assert(sizeof({name}) == {ours[f'size_{i}']} && "
        f'alignof({name}) == {ours[f"align_{i}"]}, "{name}");\n'
        for i, name in enumerate(names)
    )
    (tmp_path / "sizes.cu").write_text(includes(headers) + checks)
    nvcc = require("nvcc")
    run(
        nvcc,
        "-ccbin",
        nvcc.with_name("g++"),
        "-w",
        "-ptx",
        tmp_path / "sizes.cu",
        "-o",
        tmp_path / "sizes.ptx",
    )


def test_types_of_hip_6():
    source = includes(["hip/hip_fp8.h"]) + "".join(
        f'static_assert(alignof({name}) == {align}, "");\n'
        f'static_assert(__is_trivially_copyable({name}) == {int(trivial)}, "");\n'
        f'extern "C" __global__ void probe_{name}(Wide<{name}>) {{}}\n'
        for name, (align, _, trivial) in HIP_6.items()
    )
    wide = "template <class T> struct Wide { T twice[2]; };\n"
    found = signatures(wide + source, [*target("hip"), *standins("hip", hip=6)])
    for name, (_, llvm, _) in HIP_6.items():
        assert f"[2 x {llvm}]" in found[f"probe_{name}"][0]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_record_is_compared_annotated_or_listed(language):
    everything = inventory(language, tuple(headers_in(language)))
    compared = inventory(language, comparable(language))
    unchecked = {name for type_, name in everything.exact.items() if type_ not in compared.exact}
    assert unchecked <= {*HIP_6, "nvrtcProgram", "nvrtcResult"}
    assert everything.templates <= TEMPLATES.keys()


@pytest.mark.parametrize("host", [LINUX, WINDOWS])
@pytest.mark.parametrize("side", ["device", "host"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_each_header_compiles_alone(language, side, host):
    # With no include path to a C++ library, this also shows that none is included.
    flags = [*target(language, host, side=side), *standins(language, runtime=False), "-nostdlibinc"]
    for header in headers_in(language):
        assert errors(includes([header]), flags) == [], header


@pytest.mark.parametrize("host", [LINUX, WINDOWS])
def test_each_c_header_compiles_alone(host):
    flags = [*target("hip", host), "-nostdlibinc", "-isystem", STANDINS / "libc"]
    for header in set(headers_in("libc")) - {"abi_lsp_libcxx.h"}:
        assert errors(includes([header]), flags) == [], header


@pytest.mark.parametrize("std", [11, 14, 17, 20, 23])
@pytest.mark.parametrize("host", HOSTS)
def test_all_headers_compile_for_every_gpu(host, std):
    for language, gpu in [*GPU.items(), *(("hip", gpu) for gpu in SPIRV)]:
        flags = [*target(language, host, std, gpu), *standins(language), "-nostdlibinc"]
        assert errors(includes(headers_in(language)), flags) == [], gpu


@pytest.mark.parametrize("system", [True, False])
@pytest.mark.parametrize("side", ["device", "host"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_everyday_code_compiles(language, side, system):
    library = [] if system else no_system_headers()
    flags = [*target(language, side=side), *standins(language), *library]
    assert errors((HERE / "standin_usage.cu").read_text(), flags) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_file_may_declare_the_sdk_s_names_itself(language):
    source = """
        #include <vector>
        #define __global__ __attribute__((global))
        struct float4 { float x, y, z, w; };
        struct dim3 { int x; };
        typedef float half, uint;
        __global__ void kernel(float4, dim3, half, size_t) {}
    """
    assert errors(source, [*target(language), *standins(language, runtime=False)]) == []


@pytest.mark.parametrize("system", [True, False])
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_runtime_may_come_after_the_standard_library(language, system):
    source = includes(["cmath", "math.h", "cstdlib", "cstdio", "cstring", RUNTIME[language]])
    library = [] if system else no_system_headers()
    assert errors(source, [*target(language), *standins(language, runtime=False), *library]) == []


@pytest.mark.parametrize(
    ("language", "host", "std"),
    [("hip", LINUX, 17), ("hip", WINDOWS, 23), ("cuda", ARM, 11), ("cuda", WINDOWS, 20)],
)
def test_the_standard_library_parses_with_no_system_headers(language, host, std):
    flags = [*target(language, host, std), *standins(language), *no_system_headers()]
    assert errors(includes(STANDARD_HEADERS.split()), flags) == []


def test_the_c_library_has_the_types_of_glibc():
    headers = ["stddef.h", *(name for name in headers_in("libc") if "abi_lsp" not in name)]
    flags = [*target("hip"), "-nostdlibinc", "-isystem", STANDINS / "libc"]
    found, unit = Inventory(), parse(includes(headers), flags)
    found.visit(unit.cursor)
    assert {"int_fast16_t", "timespec", "FILE"} <= set(found.names)
    source = probe(headers, found)
    assert_same(signatures(source, flags), signatures(source, target("hip")))


def test_rocprim_parses(tmp_path):
    (tmp_path / "rocprim").symlink_to(require("hip-headers") / "rocprim")
    flags = [*target("hip"), *standins("hip", hip=5), "-isystem", tmp_path]
    source = includes(["rocprim/rocprim.hpp"])
    assert errors(source, flags, TranslationUnit.PARSE_SKIP_FUNCTION_BODIES) == []


@pytest.mark.parametrize("defines", [(), AS_NVCC])
def test_cccl_parses(defines):
    flags = [
        *target("cuda"),
        *defines,
        *standins("cuda"),
        "-isystem",
        require("cuda-headers") / "cccl",
    ]
    source = includes(["cub/cub.cuh", "thrust/device_vector.h", "cuda/std/complex", "cuda/barrier"])
    assert errors(source, flags, TranslationUnit.PARSE_SKIP_FUNCTION_BODIES) == []
