"""Judges `param-local-copy` on random kernels, by the stack frame that the real build gives each.

python -m tests.oracles.local_copies --count 1000 --compiler nvcc --target sm_90
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.oracles import tools
from tests.projects import Project

PREAMBLE = """#ifndef __global__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __grid_constant__ __attribute__((grid_constant))
#endif
#define KEPT __device__ __attribute__((noinline))
#ifdef __AMDGCN__
#define TID __builtin_amdgcn_workitem_id_x()
#define PREFETCH(p) asm volatile("; %0" :: "v"(p) : "memory")
#else
#ifdef __NVCC__
#define TID threadIdx.x
#else
#define TID __nvvm_read_ptx_sreg_tid_x()
#endif
#define PREFETCH(p) asm volatile("PTX_USE" :: "l"(p) : "memory")
#endif
template <class T> struct Own { T copy; __device__ Own(const T &t) : copy(t) {} __device__ T &get() { return copy; } };
template <class T> struct View { const T &t; __device__ auto at(int k) const { return t.w[k]; } };
template <class T> __device__ auto get(const T &t, int k) { return t.w[k]; }
template <class T> __device__ auto get_by_value(T t, int k) { return t.w[k]; }
template <class T> __device__ void set(T &t, int k, bool really = true) { if (really) t.w[k] = 3; }
template <class T> __device__ void advance(T *t, int by) { t->n += by; }
template <class T> KEPT auto kept_get(const T &t, int k) { return t.w[k]; }
template <class T> KEPT int kept_field(const T &t) { return t.n; }
template <class E> KEPT void kept_set(E *w, int k) { w[k] = 5; }
"""
# `T` is the struct, `E` its element, `t` the argument, `I` an index and `V` a value.
READS = [
    *["*o += t.w[I];"] * 6,
    "*o += t.n;",
    "*o += t.x;",
    "*t.p = t.w[I];",
    "*o += t.at(I);",
    "*o += get(t, I);",
    "*o += get_by_value(t, I);",
    "*o += View<T>{t}.at(I);",
    "*o += *(t.w + I);",
    "{ const E *w = t.w; *o += w[I]; }",
    "{ const E *w = g ? g : t.w; *o += w[I]; }",
    "{ auto f = [&](int k) { return t.w[k]; }; *o += f(I); }",
    "{ auto f = [=](int k) { return t.w[k]; }; *o += f(I); }",
    "for (int k = 0; k < j; ++k) *o += t.w[k];",
    "for (int k = 0; k < t.n; ++k) o[k] = t.w[k];",
    "for (int k = 0; k < 3; ++k) *o += t.w[k];",
    "for (int k = TID; k < j; k += i) o[k] = t.w[k % N];",
    "for (int k = 0; k < j; ++k) o[k] = t.w[I];",
    "for (int k = TID; k < j; k += i) o[k] = t.w[k];",
    "{ int k = 0; while (k < j) *o += t.w[k++]; }",
    "for (E e : t.w) *o += e;",
    "{ E unused = t.w[I]; }",
    "*o += sizeof(t.w[I]);",
    "*o += kept_get(t, i);",
    "*o += kept_field(t);",
    "PREFETCH(&t);",
]
WRITES = [
    *["t.w[I] = V;", "t.w[I] += V;", "t.n += i;"] * 2,
    "t.n = j;",
    "t.x = V;",
    "t.p += i;",
    "t.p[I] = V;",
    "t.at(I) = V;",
    "set(t, I);",
    "set(t, I, false);",
    "advance(&t, i);",
    "{ E *w = t.w; w[I] = V; }",
    "{ E *w = t.w; w = t.p; w[I] = V; }",
    "{ T &r = t; r.w[I] = V; }",
    "for (int k = 0; k < j; ++k) t.w[k] = g[k];",
    "for (int k = 0; k < 3; ++k) t.w[k] += V;",
    "kept_set(t.w, j);",
]
WRAPPERS = [
    *["S"] * 10,
    "if (i > j) { S }",
    "if (sizeof(T) == 1) { S }",
    "switch (i) { case 1: S break; case 2: *o = 0; }",
    "if (j == 77) { S return; }",
]
INDEXES = [
    "i",
    "j",
    "i",
    "j",
    "TID",
    "i + j",
    "j + 1",
    "t.n",
    "i % N",
    "(j & (N - 1))",
    "local",
    "1",
    "2",
    "fixed",
]
RANGED_INDEXES = ["(i & 1)", "(i > 0)", "TID % 2", "TID / 32", "(unsigned)j", "(j ? 2 : 0)"]
STARTS = [
    *["T t) {"] * 6,
    "T a) { T t = a;",
    "const T a) { T t = a;",
    "T a) { Own<T> own(a); T &t = own.get();",
    "const __grid_constant__ T a) { T t = a;",
]
READ_ONLY_STARTS = ["const T t) {", "const __grid_constant__ T t) {"]


class Score(NamedTuple):
    copied: int
    missed: list[str]
    false: list[str]

    @property
    def share_found(self):
        return 1 - len(self.missed) / self.copied


def generate(seed, count, *, is_busy=False):
    """Returns the lines, each a struct and its kernel.

    Busy kernels also have other work, which makes ptxas keep more in registers, and indexes whose
    range an optimiser knows.
    """
    chance = random.Random(seed)
    indexes = INDEXES + RANGED_INDEXES * is_busy

    def statement(choices):
        text = chance.choice(WRAPPERS).replace("S", chance.choice(choices))
        text = re.sub(r"\bI\b", lambda _: chance.choice(indexes), text)
        return re.sub(r"\bV\b", lambda _: chance.choice(("7", "g[0]", "i")), text)

    for number in range(count):
        element = chance.choice(("float", "float", "int", "double", "short", "char"))
        length = chance.choice((4, 8, 16, 26, 32, 48, 64, 64, 64, 72, 100, 128, 256))
        fields = [f"{element} w[{length}];", "int n;", f"{element} x;"]
        has_pointer = chance.random() < 0.5
        fields += [f"{element} *p;"] * has_pointer
        fields += chance.choice(([], [], [], ["bool flag;"], ["double far;"], ["float more[3];"]))
        chance.shuffle(fields)
        fields += [f"__device__ {c}E &at(int k) {c}{{ return w[k]; }}" for c in ("", "const ")]
        is_read_only = chance.random() < 0.15
        start = chance.choice(READ_ONLY_STARTS if is_read_only else STARTS)
        body = [
            statement(WRITES) for _ in range(0 if is_read_only else chance.choice((0, 1, 1, 2)))
        ]
        body += [statement(READS) for _ in range(chance.choice((1, 1, 2)))]
        if chance.random() < 0.2:
            chance.shuffle(body)
        if is_busy:
            body += [f"q[j + {7 * n}] += i;" for n in range(chance.choice((0, 1, 2, 4, 8, 24)))]
        text = (
            f'struct T {{ {" ".join(fields)} }}; extern "C" __global__ void k{number}_'
            f"(int i, int j, E *o, E *q, const E *g, {start} int local = i * j, fixed = 1; {' '.join(body)} }}"
        )
        text = text if has_pointer else text.replace("t.p", "q")
        names = {"T": f"T{number}", "E": element, "N": str(length)}
        yield re.sub(r"\b[TEN]\b", lambda name: names[name[0]], text)  # noqa: B023


def kernels_with_frames(path, compiler, target):
    def output(*command):
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout + done.stderr

    made = path.with_suffix(".out")
    if compiler == "nvcc":
        nvcc = tools.require("nvcc")
        output(
            nvcc, "-ccbin", nvcc.with_name("g++"), "-w", f"-arch={target}", "-ptx", path, "-o", made
        )
    else:
        options = [
            "--no-default-config",
            "-nogpuinc",
            "-nogpulib",
            "-w",
            "--cuda-device-only",
            "-O3",
        ]
        options += ["--cuda-feature=+ptx88"] * target.startswith("sm_")
        output(
            tools.require(compiler), *options, f"--offload-arch={target}", "-S", path, "-o", made
        )
    if target.startswith("gfx"):
        pattern, text = r"\.name:\s+k(\d+)_\s+\.private_segment_fixed_size: [1-9]", made.read_text()
    else:
        ptxas = tools.require("nvcc").with_name("ptxas")
        text = output(ptxas, "-v", f"-arch={target}", made, "-o", path.with_suffix(".cubin"))
        pattern = r"properties for k(\d+)_\n\s+[1-9]\d* bytes stack frame"
    return set(map(int, re.findall(pattern, text)))


def source_of(kernels, target):
    is_old = target.startswith("sm_") and int(target[3:]) < 90
    use = "prefetch.global.L2 [%0];" if is_old else "prefetch.tensormap [%0];"
    return PREAMBLE.replace("PTX_USE", use) + "\n".join(kernels) + "\n"


def judge(project, kernels, compiler, target):
    name = "k.hip" if target.startswith("gfx") else "k.cu"
    text = source_of(kernels, target)
    copied = kernels_with_frames(project.write(name, text), compiler, target)
    findings = project.findings(None, name, compiler=compiler, targets=[target])
    lines = (text.count("\n", 0, f.span.start) for f in findings if f.rule == "param-local-copy")
    reported = {line - PREAMBLE.count("\n") for line in lines}
    missed, false = (sorted(each) for each in (copied - reported, reported - copied))
    return Score(len(copied), [kernels[n] for n in missed], [kernels[n] for n in false])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--compiler", default="nvcc")
    parser.add_argument("--target", default="sm_90")
    parser.add_argument("--busy", action="store_true")
    options = parser.parse_args()
    kernels = list(generate(options.seed, options.count, is_busy=options.busy))
    with tempfile.TemporaryDirectory() as folder:
        score = judge(Project(Path(folder)), kernels, options.compiler, options.target)
    print(*(f"false: {kernel}" for kernel in score.false), sep="\n")
    found = score.copied - len(score.missed)
    print(
        f"{len(kernels)} kernels, {score.copied} with a frame, {found} found, {len(score.false)} false"
    )
    return int(bool(score.false) or score.share_found < 0.8)


if __name__ == "__main__":
    sys.exit(main())
