"""The rules of docs/architecture.md hold, and the checks for them can fail."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
ILLEGAL_IMPORTS = {
    "abi_lsp.fixes.catalogue": "lsprotocol",
    "abi_lsp.fixes.suppressing": "abi_lsp.languages.c_family.lexer",
    "abi_lsp.server.session": "abi_lsp.languages.rust.parsing",
    "abi_lsp.server.connection": "abi_lsp.server.hovering",
    "abi_lsp.cli.check": "abi_lsp.analysis.pipeline",
    "abi_lsp.analysis.pipeline": "abi_lsp.fixes.catalogue",
    "abi_lsp.present.card": "tree_sitter",
    "abi_lsp.project.settings": "abi_lsp.languages.flags",
    "abi_lsp.languages.c_family.reading": "abi_lsp.present.render",
    "abi_lsp.languages.c_family.parse.parsing": "abi_lsp.languages.c_family.recovery.damage",
    "abi_lsp.languages.d.reading": "abi_lsp.languages.rust.names",
    "gpu_abi.placement.buffers": "gpu_abi.lowering.nvcc",
    "gpu_abi.layout.memo": "gpu_abi.lowering.legacy_ptx",
    "gpu_abi.model.source": "pathlib",
}
LOOSE_MODULES = ["abi_lsp.loose", "abi_lsp.languages.loose", "gpu_abi.loose"]


@pytest.fixture(scope="module")
def broken_contracts(tmp_path_factory):
    """The linter's report on a copy with all the illegal imports and loose modules."""
    copy = tmp_path_factory.mktemp("copy")
    for package in (CHECKOUT / "abi_lsp", CHECKOUT / "core/gpu_abi"):
        shutil.copytree(package, copy / package.name, ignore=shutil.ignore_patterns("standins"))
    for module in (*ILLEGAL_IMPORTS, *LOOSE_MODULES):
        with (copy / f"{module.replace('.', '/')}.py").open("a") as file:
            file.write(f"\nimport {ILLEGAL_IMPORTS.get(module, 'sys')}\n")
    linter = Path(sys.executable).with_name("lint-imports")
    command = [linter, "--no-cache", "--config", CHECKOUT / "pyproject.toml"]
    environment = {**os.environ, "PYTHONPATH": str(copy), "COLUMNS": "999"}
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    return " ".join(done.stdout.split())


@pytest.mark.parametrize("importer", ILLEGAL_IMPORTS)
def test_an_illegal_import_breaks_a_contract(broken_contracts, importer):
    assert f"{importer} -> {ILLEGAL_IMPORTS[importer]} (l." in broken_contracts


@pytest.mark.parametrize("module", LOOSE_MODULES)
def test_a_module_outside_the_layers_breaks_a_contract(broken_contracts, module):
    assert f"- {module} " in broken_contracts


def offenders(is_offence, *exempt):
    return [
        f"{name}:{node.lineno}"
        for file in sorted((CHECKOUT / "abi_lsp").rglob("*.py"))
        if not (name := file.relative_to(CHECKOUT / "abi_lsp").as_posix()).startswith(exempt)
        for node in ast.walk(ast.parse(file.read_bytes()))
        if is_offence(node)
    ]


def names_a_language(node):
    return isinstance(node, ast.Attribute) and (
        ast.unparse(node.value) == "Language" or node.attr == "is_single_source"
    )


def reads_the_disk(node):
    """A snapshot's methods have some of the same names, but take the path as an argument."""
    if not isinstance(node, ast.Call):
        return False
    owner, _, name = ast.unparse(node.func).rpartition(".")
    is_on_path = name in ("read_bytes", "read_text", "is_file", "resolve") and not node.args
    is_by_os = owner in ("os", "os.path", "shutil") and name in (
        *("scandir", "listdir", "walk", "isfile", "isdir", "islink", "realpath", "which"),
    )
    listing = ("open", "stat", "exists", "is_dir", "iterdir", "glob", "rglob")
    return is_on_path or is_by_os or name in listing


def hides_an_import(node):
    return isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
        ("import_module", "__import__")
    )


@pytest.mark.parametrize(
    ("is_offence", "example", "exempt"),
    [
        (names_a_language, "x is Language.RUST", ["languages/"]),
        (hides_an_import, "import_module(name)", []),
        (
            reads_the_disk,
            "Path(name).read_bytes()",
            # Besides `source/`, these read only the cache and our own installation.
            [
                *(
                    "source/",
                    "languages/commands/measured.py",
                    "resources/cache.py",
                    "workers/process.py",
                ),
                *("languages/c_family/__init__.py", "languages/c_family/libclang/bindings.py"),
                *("languages/d/modules.py", "languages/rust/libraries.py"),
            ],
        ),
    ],
)
def test_the_source_keeps_the_house_rules(is_offence, example, exempt):
    assert any(map(is_offence, ast.walk(ast.parse(example))))
    assert offenders(is_offence, *exempt) == []


def test_only_workers_load_a_parser():
    modules = "abi_lsp.cli.check, abi_lsp.cli.explain, abi_lsp.cli.doctor, abi_lsp.server.main"
    program = f"import sys, {modules}; abi_lsp.server.main._handlers(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "abi_lsp.languages.registry" in loaded
    assert {"clang", "tree_sitter"}.isdisjoint(loaded)
