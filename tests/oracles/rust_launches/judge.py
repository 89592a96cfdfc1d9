"""Builds and runs a generated program, and compares what arrives with what `check` says."""

import os
import random
import re
import struct
import subprocess
from pathlib import Path

from tests.oracles import tools
from tests.oracles.rust_launches import generator

_DRIVER = """#include <stdio.h>
#include <string.h>
static const int sizes[][8] = {%s};
static int next;
int cuModuleGetFunction(char **f, void *m, const char *name) { *f = strdup(name); return 0; }
int cuMemAlloc_v2(long *p, long n) { *p = 4096; return 0; }
int cuMemAllocAsync(long *p, long n, void *s) { *p = 4096; return 0; }
int cuLaunchKernel(char *f, int a, int b, int c, int d, int e, int g, int h, void *s,
                   unsigned char **p, void *x) {
  printf("%%s", f);
  for (const int *size = sizes[next++]; *size; size++, p++)
    for (int i = 0; i < *size; i++) printf("%%s%%02x", i ? "" : " ", (*p)[i]);
  return puts("") < 0;
}
"""


class Trial:
    def __init__(self, project, seed, count):
        chance = random.Random(seed)
        self.project = project
        self.cases = [generator.make_case(chance, number) for number in range(count)]
        project.write("kernels.cu", generator.kernels(self.cases))
        project.write("kernels.ptx", "")
        project.write("main.rs", generator.host_program(self.cases))
        self._library(Path(__file__).with_name("packer.rs"))

    def arrivals(self):
        """For each launch, the type and the bytes of each argument."""
        rows = ((word.split(":") for word in line.split()[1:]) for line in self._run())
        return [[(name, bytes.fromhex(data)) for name, data in row] for row in rows]

    def reported(self):
        """The numbers of the cases with a finding about a launch."""
        text = self.project.read("main.rs").encode()
        findings = self.project.findings(None, "main.rs")
        starts = (each.span.start for each in findings if each.rule.startswith("launch"))
        return {text.count(b"fn case_", 0, start) - 1 for start in starts}

    def disagreements(self, arrivals, reported):
        found = []
        for number, (case, sent) in enumerate(zip(self.cases, arrivals, strict=True)):
            is_harmful = len(sent) < len(case.takes) or any(map(_is_misread, case.takes, sent))
            if is_harmful != (number in reported) and not (is_harmful and case.is_vague):
                found.append(f"{'missed' if is_harmful else 'false'}: {case.takes} {case.source}")
        return found

    def agrees_with_cudarc(self, folder, arrivals):
        """Runs the program with the real crate, on a driver that prints the same bytes."""
        features = ("std", "driver", "nvrtc", "dynamic-linking", "cuda-13000")
        self._library(Path(folder, "src/lib.rs"), *(f'--cfg=feature="{each}"' for each in features))
        rows = (", ".join(str(len(data)) for _, data in row) for row in arrivals)
        driver = _DRIVER % ", ".join(f"{{{row}}}" for row in rows)
        sources = b"".join(each.read_bytes() for each in Path(folder).glob("src/driver/sys/*.rs"))
        names = {each.decode() for each in re.findall(rb"pub fn (cu\w+)\(", sources)}
        others = (f"int {name}() {{ return 0; }}\n" for name in names if f" {name}(" not in driver)
        stub = self.project.write("driver.c", driver + "".join(others))
        expected = [[data.hex() for _, data in row] for row in arrivals]
        return [line.split()[1:] for line in self._run(f"-Clink-arg={stub}")] == expected

    def _library(self, source, *options):
        self._rustc(source, "--crate-type=rlib", "--crate-name=cudarc", *options)

    def _run(self, *options):
        self._rustc("main.rs", "--extern=cudarc=libcudarc.rlib", *options)
        program = self.project.root / "main"
        return subprocess.run(
            program, capture_output=True, text=True, check=True
        ).stdout.splitlines()

    def _rustc(self, *words):
        rustc = tools.require("rustc")
        linker = next(rustc.parent.glob("*-linux-gnu-cc"))
        command = [rustc, "--edition=2021", "--cap-lints=allow", f"-Clinker={linker}", *words]
        versions = {"CUDA_MAJOR_VERSION": "13", "CUDA_MINOR_VERSION": "0"}
        subprocess.run(command, cwd=self.project.root, env=os.environ | versions, check=True)


def _is_misread(taken, sent):
    name, data = sent
    if (taken, name) in (("*u32", "*f32"), ("*u64", "*f64"), ("*usize", "*f64")):
        return False  # A kernel may move floats as their bits.
    if taken.startswith("*"):  # Bytes may stand for any elements.
        kinds = [(each[1] == "f", _size(each[1:])) for each in (taken, name)]
        return kinds[0] != kinds[1] and "*u8" not in (taken, name)
    size = _size(taken)
    if size > len(data):
        return True
    code = {"f32": "<f", "f64": "<d"}.get(taken)
    return (
        struct.unpack_from(code, data)[0] if code else int.from_bytes(data[:size], "little")
    ) != 3


def _size(name):
    return 8 if name.endswith("size") else int(name[1:]) // 8
