"""Runs a generated host for real, and compares the launches that fail with those that we report."""

import json
import os
import subprocess

from tests.oracles.c_launches.generator import FIRST_LINE, generate, host_source, kernel_source
from tests.oracles.tools import require

_OPENCL_MAIN = """
#include <CL/cl.h>
#include <stdio.h>
cl_program program; cl_command_queue queue; cl_mem out; cl_int status;
static void start(void) {
  cl_platform_id platform; cl_device_id device; const char *source = SOURCE;
  clGetPlatformIDs(1, &platform, 0);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);
  cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
  queue = clCreateCommandQueueWithProperties(context, device, 0, 0);
  out = clCreateBuffer(context, CL_MEM_READ_WRITE, 4, 0, 0);
  program = clCreateProgramWithSource(context, 1, &source, 0, 0);
  clBuildProgram(program, 0, 0, 0, 0, 0);
}
static int fails(void (*launch)(void)) {
  int wrong = 1;
  status = clEnqueueWriteBuffer(queue, out, 1, 0, 4, &wrong, 0, 0, 0);
  launch();
  clEnqueueReadBuffer(queue, out, 1, 0, 4, &wrong, 0, 0, 0);
  return status || wrong;
}
"""
# It reads each parameter as the driver would: by its own size, from its pointer or at its offset.
_DRIVER_MAIN = """
#include <cuda.h>
#include <stdio.h>
#include <string.h>
CUmodule module; static int wrong;
CUresult cuModuleGetFunction(CUfunction *f, CUmodule m, const char *name) {
  *f = (CUfunction)(name + 1);
  return CUDA_SUCCESS;
}
#define READ(T) { T value = 0; end = (end + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T); \\
  const void *from = list ? list[at++] : end <= *(size_t *)extra[3] ? (char *)extra[1] + end - sizeof(T) : 0; \\
  if (from) memcpy(&value, from, sizeof value); \\
  wrong |= value != -3; }
CUresult cuLaunchKernel(CUfunction f, unsigned a, unsigned b, unsigned c, unsigned x, unsigned y,
                        unsigned z, unsigned shared, CUstream stream, void **list, void **extra) {
  size_t at = 0, end = 0;
  wrong = 0;
  switch (*(char *)f - '0') { READS }
  return CUDA_SUCCESS;
}
static void start(void) {}
static int fails(void (*launch)(void)) { wrong = 1; launch(); return wrong; }
"""


def disagreements(project, seed, api, suffix, count, tamper=lambda source: source):
    """Returns the launches on which we differ, and how many have failed.

    `tamper` changes the kernels that we read, but not those that run.
    """
    program = generate(seed, api, suffix == "cpp", count)
    host = project.write(f"host.{suffix}", host_source(program))
    failed = _failures(program, api, host, project.root.parent)
    project.write("k.cl" if api == "opencl" else "k.cu", tamper(kernel_source(program, api)))
    report, text = project.report(None, host.name), host.read_bytes()
    assert len({each.span for each in report.launches if each.is_checked}) == count
    reported = {text.count(b"\n", 0, f.span.start) + 1 - FIRST_LINE for f in report.findings}
    differing = sorted(failed ^ reported)
    described = (
        f"{'missed' if n in failed else 'false'}: {program.launches[n]}" for n in differing
    )
    return [f"{each} for {program.kernels}" for each in described], len(failed)


def _failures(program, api, host, folder):
    cases = [f"case{number}" for number in range(len(program.launches))]
    reads = (" ".join(f"READ({each})" for each in types) for types in program.kernels)
    main = (_OPENCL_MAIN if api == "opencl" else _DRIVER_MAIN).replace(
        "READS", " ".join(f"case {number}: {each} break;" for number, each in enumerate(reads))
    )
    main = main.replace("SOURCE", json.dumps(kernel_source(program, api)))
    main += "".join(f"void {each}(void);" for each in cases) + "int main(void) { start();"
    main += "".join(f'printf("%d", fails({each}));' for each in cases) + "}"
    (source := folder / f"main{host.suffix}").write_text(main)
    environment = {**os.environ, "POCL_CACHE_DIR": str(folder / "pocl")}
    if api == "opencl":
        prefix = require("pocl").parents[1]
        flags = [f"-I{prefix}/include", f"{prefix}/lib/libOpenCL.so", f"-Wl,-rpath,{prefix}/lib"]
        environment["OCL_ICD_VENDORS"] = str(prefix / "etc/OpenCL/vendors")
    else:
        flags = [f"-I{require('cuda-headers')}"]
    compiler = require("nvcc").with_name("g++" if host.suffix == ".cpp" else "gcc")
    built = subprocess.run(
        [compiler, "-w", host, source, *flags, "-o", folder / "run"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert not built.returncode, built.stderr[-3000:]
    done = subprocess.run(
        [folder / "run"], capture_output=True, text=True, env=environment, check=True
    )
    return {number for number, digit in enumerate(done.stdout) if digit == "1"}
