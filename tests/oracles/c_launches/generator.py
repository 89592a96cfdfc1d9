"""Writes kernels, and hosts that launch them in many ways, rightly or not. One line is one launch.

Every value is -3, whose upper bytes no neighbour in memory supplies.
"""

import random
from typing import NamedTuple

TYPES = ("short", "int", "long", "float", "double")
FIRST_LINE = 100  # Of the launches.


class Program(NamedTuple):
    kernels: list[list[str]]  # The types of their parameters.
    launches: list[str]
    head: str


def generate(seed, api, is_cxx, count):
    chance = random.Random(f"{seed} {api} {is_cxx}")
    kernels = [chance.choices(TYPES, k=chance.randint(2, 4)) for _ in range(3)]
    head, idioms = _APIS[api]
    idioms = [each for name, each in idioms.items() if is_cxx or not name.startswith("C++")]
    launches = []
    for number in range(count):
        kernel = chance.randrange(len(kernels))
        given = list(kernels[kernel])
        fault = chance.random()
        if fault < 0.45:
            given[chance.randrange(len(given))] = chance.choice(TYPES)
        elif fault < 0.55:
            given.pop()
        names = [f"v{at}" for at in range(len(given))]
        variables = " ".join(f"{t} {name} = -3;" for t, name in zip(given, names, strict=True))
        body = idioms[number % len(idioms)](f"k{kernel}", names, given, number)
        launches.append(f"void case{number}(void) {{ {variables} {body} }}")
    return Program(kernels, launches, head)


def kernel_source(program, api):
    """Each OpenCL kernel writes back how many of its values have arrived wrongly."""
    lines = []
    for number, types in enumerate(program.kernels):
        own = ", ".join(f"{each} p{at}" for at, each in enumerate(types))
        wrong = " + ".join(f"(p{at} != -3)" for at in range(len(types)))
        opencl = f"kernel void k{number}(global int *out, {own}) {{ *out = {wrong}; }}"
        lines.append(
            opencl if api == "opencl" else f'extern "C" __global__ void k{number}({own}) {{}}'
        )
    return "\n".join(lines)


def host_source(program):
    head = program.head + "\n" * (FIRST_LINE - 1 - program.head.count("\n"))
    return head + "\n".join(program.launches) + "\n"


def _each(pattern, names, types=None, separator=" "):
    pairs = enumerate(zip(names, types or names, strict=True))
    return separator.join(pattern.format(v=name, t=type_, at=at + 1) for at, (name, type_) in pairs)


def _listed(pattern, names, types=None):
    return _each(pattern, names, types, ", ")


_OPENCL_HEAD = """#define CL_TARGET_OPENCL_VERSION 300
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdarg.h>
extern cl_program program; extern cl_command_queue queue; extern cl_mem out; extern cl_int status;
static const size_t one = 1;
static struct { cl_kernel held[1000]; } state;
#define GET(name) cl_kernel k = clCreateKernel(program, name, 0); status |= clSetKernelArg(k, 0, sizeof out, &out);
#define ARG(x) status |= clSetKernelArg(k, n++, sizeof(x), (void *)&(x))
#define RUN(k) status |= clEnqueueNDRangeKernel(queue, k, 1, 0, &one, 0, 0, 0, 0);
static void set_all(cl_kernel k, int count, ...) {
  va_list rest;
  va_start(rest, count);
  for (int at = 1; at <= count; at++) { size_t size = va_arg(rest, size_t); status |= clSetKernelArg(k, at, size, va_arg(rest, void *)); }
  va_end(rest);
}
#ifdef __cplusplus
#include <CL/opencl.hpp>
template <class... A> void set_each(cl::Kernel &k, const A &...all) { int n = 0; ((status |= k.setArg(n++, all)), ...); }
#endif
"""
_OPENCL = {
    "plain": lambda k, v, t, _: f'GET("{k}") {_each("status |= clSetKernelArg(k, {at}, sizeof({t}), &{v});", v, t)} RUN(k)',
    "counter": lambda k, v, t, _: f'GET("{k}") int n = 1; {_each("ARG({v});", v)} RUN(k)',
    "arrays": lambda k, v, t, _: f'GET("{k}") void *p[] = {{{_listed("&{v}", v)}}}; size_t s[] = {{{_listed("sizeof {v}", v)}}}; for (int n = 0; n < {len(v)}; n++) status |= clSetKernelArg(k, n + 1, s[n], p[n]); RUN(k)',
    "variadic": lambda k, v, t, _: f'GET("{k}") set_all(k, {len(v)}, {_listed("sizeof {v}, &{v}", v)}); RUN(k)',
    "field": lambda k, v, t, n: f'GET("{k}") state.held[{n}] = k; {_each(f"status |= clSetKernelArg(state.held[{n}], {{at}}, sizeof {{v}}, &{{v}});", v)} RUN(state.held[{n}])',
    "C++ pack": lambda k, v, t, _: f'cl::Kernel k(cl::Program(program, true), "{k}"); set_each(k, cl::Buffer(out, true), {_listed("{v}", v)}); status |= cl::CommandQueue(queue, true).enqueueNDRangeKernel(k, cl::NullRange, cl::NDRange(1));',
    "C++ functor": lambda k, v, t, _: f'cl::CommandQueue q(queue, true); cl_int e; cl::KernelFunctor<cl::Buffer, {_listed("{t}", v, t)}> f(cl::Program(program, true), "{k}"); f(cl::EnqueueArgs(q, cl::NDRange(1)), cl::Buffer(out, true), {_listed("-3", v)}, e); status |= e;',
}  # fmt: skip

_DRIVER_HEAD = """#include <cuda.h>
#include <string.h>
extern CUmodule module;
#define GET(name) CUfunction k; cuModuleGetFunction(&k, module, name);
#define RUN(list, extra) cuLaunchKernel(k, 1, 1, 1, 1, 1, 1, 0, 0, list, extra);
#define PACKED(start, size) void *e[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, start, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END}; RUN(0, e)
#define PUT(x) memcpy(bytes + at, &x, sizeof x); at += sizeof x;
#define ALIGN(x) at = (at + sizeof x - 1) / sizeof x * sizeof x;
#ifdef __cplusplus
template <class... A> void run(CUfunction k, A... all) { void *list[9] = {&all...}; RUN(list, 0) }
#endif
"""
_DRIVER = {
    "array": lambda k, v, t, _: f'GET("{k}") void *list[9] = {{{_listed("&{v}", v)}}}; RUN(list, 0)',
    "counter": lambda k, v, t, _: f'GET("{k}") void *list[9] = {{0}}; int n = 0; {_each("list[n++] = &{v};", v)} RUN(list, 0)',
    "bytes": lambda k, v, t, _: f'GET("{k}") char bytes[64] = {{0}}; size_t at = 0; {_each("PUT({v})", v)} PACKED(bytes, at)',
    "aligned bytes": lambda k, v, t, _: f'GET("{k}") char bytes[64] = {{0}}; size_t at = 0; {_each("ALIGN({v}) PUT({v})", v)} PACKED(bytes, at)',
    "struct": lambda k, v, t, _: f'GET("{k}") struct {{ {_each("{t} {v};", v, t)} }} s; size_t size = sizeof s; memset(&s, 0, size); {_each("s.{v} = {v};", v)} PACKED(&s, size)',
    "C++ pack": lambda k, v, t, _: f'GET("{k}") run(k, {_listed("{v}", v)});',
}  # fmt: skip
_APIS = {"opencl": (_OPENCL_HEAD, _OPENCL), "driver": (_DRIVER_HEAD, _DRIVER)}
