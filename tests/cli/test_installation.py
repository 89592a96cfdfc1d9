"""The package as users get it: built, installed elsewhere, and run outside the checkout."""

import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def test_a_wheel_runs_the_main_job(project, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, CHECKOUT], check=True)
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    wheel = next(tmp_path.glob("*.whl"))
    subprocess.run([*pip, "--python", environment / "bin/python", "install", wheel], check=True)
    project.write("k.hip", "#include <hip/hip_runtime.h>\n__global__ void k(char c, float4 v) {}")
    command = [environment / "bin/abi-lsp", "explain", "k.hip"]
    output = subprocess.check_output(command, cwd=project.root, text=True)
    assert "32 bytes of arguments, 15 of them padding" in output
