"""The library as its page describes it."""

import doctest
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gpu_abi
from gpu_abi import CBuilder, DBuilder, RustBuilder, api
from gpu_abi.builders.base import MAX_DEPTH
from gpu_abi.classify import classify
from gpu_abi.lowering.rustc.details import RustFunction
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.support import compilers_of
from gpu_abi.model.targets import AMDGPU, HOSTS, Compiler, Family, Toolchain

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/library.md"
HIP, CUDA, RUST = CBuilder("hip", "gfx942"), CBuilder("cuda", "sm_90"), RustBuilder("sm_80")
WINDOWS, ARM = (CBuilder("hip", "gfx942", host=host) for host in (HOSTS[2], HOSTS[1]))
INT, BYTE = HIP.scalar("int"), RUST.scalar("u8")


def test_the_examples_of_the_page():
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert (failed, attempted) == (0, PAGE.read_text("utf-8").count("\n>>> "))


def test_every_public_name_is_exported_and_described():
    assert sorted(gpu_abi.__all__) == sorted(api.__all__) == dir(gpu_abi)
    assert all(getattr(gpu_abi, name) is getattr(api, name) for name in api.__all__)
    assert set(api.__all__) <= set(re.findall(r"\w+", PAGE.read_text("utf-8")))


def loaded_by(statement):
    script = (
        f"import sys; before = set(sys.modules); {statement}; print(*set(sys.modules) - before)"
    )
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_library_needs_only_the_standard_library():
    loaded = loaded_by("from gpu_abi import *; import gpu_abi.rules.registry")
    assert {name.split(".")[0] for name in loaded} - sys.stdlib_module_names == {"gpu_abi"}


def test_one_part_loads_without_the_others():
    loaded = loaded_by("import gpu_abi.model.targets, gpu_abi.rules")
    assert {name.split(".")[1] for name in loaded if name.startswith("gpu_abi.")} == {
        "model",
        "rules",
    }
    loaded = loaded_by("import gpu_abi.rules.registry")
    assert not [
        name for name in loaded if re.match(r"gpu_abi\..*\b(rustc?|d|ldc|builders)\b", name)
    ]


def by_hand(language, compiler, *parameters, details=None):
    signature = Signature("k", language, True, parameters, details=details)
    return classify(signature, Toolchain(AMDGPU, compiler))


def nested(depth):
    built = INT
    for _ in range(depth):
        built = HIP.struct("S", {"inner": built, "next": INT})
    return built


REFUSED = [
    ("UnknownNameError", "target `gfx9000`", lambda: CBuilder("hip", "gfx9000")),
    ("UnknownNameError", "compiler `gcc`.*clang-23", lambda: CBuilder("c", "sm_80", compiler="gcc")),
    ("UnknownNameError", "language `rust`", lambda: CBuilder("rust", "sm_80")),
    ("UnknownNameError", "host `mac`", lambda: DBuilder("sm_80", host="mac")),
    ("UnknownNameError", "type `long double`", lambda: HIP.scalar("long double")),
    ("UnknownNameError", "type `int`", lambda: RUST.scalar("int")),
    ("UnsupportedToolchainError", "D cannot be compiled for gfx942", lambda: DBuilder("gfx942")),
    ("UnsupportedToolchainError", "sm_13", lambda: DBuilder("sm_13")),
    ("InvalidTypeError", "cannot take", lambda: (cl := CBuilder("opencl", "spir")).kernel("k", {"p": cl.pointer("private")})),
    ("UnsupportedToolchainError", "Rust cannot", lambda: RustBuilder("spirv64")),
    ("UnsupportedToolchainError", "nvcc does not", lambda: CBuilder("hip", "gfx942", compiler="nvcc")),
    ("UnsupportedToolchainError", "not compile HIP", lambda: by_hand(Language.HIP, Compiler.RUSTC_1_95)),
    ("MissingDetailsError", "`k`.*RustBuilder", lambda: by_hand(Language.RUST, Compiler.RUSTC)),
    ("MissingDetailsError", "`n`", lambda: by_hand(Language.RUST, Compiler.RUSTC, Parameter("n", INT.type), details=RustFunction("C"))),
    ("ForeignTypeError", "HIP on gfx942.*CUDA on sm_90", lambda: CUDA.kernel("k", {"n": INT})),
    ("ForeignTypeError", "windows", lambda: WINDOWS.struct("S", {"n": HIP.bit_field(INT, 3)})),
    ("ForeignTypeError", "Rust", lambda: RUST.array(INT, 2)),
    ("ForeignTypeError", "Rust", lambda: HIP.function("f", {}, BYTE)),
    ("InvalidTypeError", "not a type", lambda: HIP.struct("S", {"n": "int"})),
    ("InvalidTypeError", "not a type", lambda: HIP.kernel("k", {"n": HIP.bit_field(INT, 3)})),
    ("InvalidTypeError", "declared 2 times", lambda: HIP.struct("S", [("n", INT), ("n", INT)])),
    ("InvalidTypeError", "power of two", lambda: HIP.struct("S", {}, align=3)),
    ("InvalidTypeError", "power of two", lambda: RUST.struct("S", {}, pack=0)),
    ("InvalidTypeError", "1 or more", lambda: HIP.array(INT, -1)),
    ("InvalidTypeError", "33 bits", lambda: HIP.bit_field(INT, 33)),
    ("InvalidTypeError", "no width", lambda: HIP.struct("S", {"n": HIP.bit_field(INT, 0)})),
    ("InvalidTypeError", "array", lambda: HIP.kernel("k", {"all": HIP.array(INT, 2)})),
    ("InvalidTypeError", "OpenCL", lambda: CBuilder("opencl", "gfx942").pointer()),
    ("InvalidTypeError", "repr\\(align\\)", lambda: RUST.struct("S", {"a": RUST.struct("A", {}, align=8)}, pack=1)),
    ("InvalidTypeError", "too many", lambda: RUST.enum("E", {f"V{n}": {} for n in range(129)}, repr="i8")),
    ("NotModelledError", "MSVC", lambda: WINDOWS.struct("S", {}, packed=True)),
    ("NotModelledError", "AArch64", lambda: ARM.vector(ARM.scalar("double"), 4)),
    ("NotModelledError", "32-bit", lambda: CBuilder("hip", "spirv32")),
    ("NotModelledError", "packing with an aligned field", lambda: CUDA.struct("S", {"c": CUDA.aligned(CUDA.scalar("char"), 8)}, pack=2)),
    ("NotModelledError", "rust-gpu", lambda: RustBuilder("spirv-vulkan")),
    ("NotModelledError", "2 GiB", lambda: HIP.array(INT, 1 << 40)),
    ("NotModelledError", "nested", lambda: nested(200)),
]  # fmt: skip


@pytest.mark.parametrize(("error", "message", "ask"), REFUSED, ids=[each[1] for each in REFUSED])
def test_a_question_without_an_answer_is_refused(error, message, ask):
    with pytest.raises(getattr(gpu_abi, error), match=message):
        ask()


def test_the_deepest_type_that_is_allowed_can_be_classified_and_compared():
    first, second = (HIP.function("f", {"deep": nested(MAX_DEPTH - 1)}) for _ in range(2))
    assert first.is_complete
    assert gpu_abi.compare_layouts(first.layout, second.layout) == []


def test_builders_for_the_same_toolchain_share_their_types():
    assert CBuilder("HIP", "gfx942").kernel("k", {"n": INT}).buffer_size == 4


def test_every_compiler_has_a_language():
    listed = {each for language in Language for each in compilers_of(language, Family.NVPTX)}
    assert listed == set(Compiler)


@pytest.mark.parametrize(
    ("file", "text", "complaint"),
    [
        ("placement/ptx.py", "import gpu_abi.lowering.nvcc", "gpu_abi.placement is not allowed"),
        ("layout/memo.py", "import gpu_abi.lowering.nvcc", "gpu_abi.layout is not allowed"),
        ("stray.py", "", "gpu_abi.stray"),
    ],
)
def test_the_contract_on_its_layers_can_fail(tmp_path, file, text, complaint):
    shutil.copytree(ROOT / "core/gpu_abi", tmp_path / "gpu_abi")
    with (tmp_path / "gpu_abi" / file).open("a") as changed:
        changed.write(text)
    contracts = (ROOT / "pyproject.toml").read_text().split("[[tool.importlinter.contracts]]")
    (own,) = (each for each in contracts if 'containers = ["gpu_abi"]' in each)
    settings = (
        f'[tool.importlinter]\nroot_packages = ["gpu_abi"]\n[[tool.importlinter.contracts]]{own}'
    )
    (tmp_path / "pyproject.toml").write_text(settings)
    linter = [
        sys.executable,
        "-c",
        "from importlinter.cli import lint_imports_command as run; run()",
    ]
    done = subprocess.run(linter, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert complaint in done.stdout
