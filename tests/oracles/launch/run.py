"""Launches prepared kernels with one packed buffer of random bytes, and checks what arrives.

python tests/oracles/launch/run.py launches.jsonl       needs only NVIDIA's driver
"""

import ctypes
import json
import random
import sys
from collections import Counter
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path

BUFFER_POINTER, BUFFER_SIZE = 1, 2


def call(name, *arguments):
    if status := getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments):
        raise RuntimeError(f"{name} returned {status}")


def received(module, symbol, arguments, count):
    """The 16 bytes in which the kernel reports each of its scalars."""
    kernel, seen, size = c_void_p(), c_uint64(), c_size_t(len(arguments))
    call("cuModuleGetFunction", byref(kernel), module, symbol.encode())
    call("cuModuleGetGlobal_v2", byref(seen), None, module, b"seen")
    buffer = ctypes.create_string_buffer(arguments)
    extra = (c_void_p * 5)(
        BUFFER_POINTER, ctypes.addressof(buffer), BUFFER_SIZE, ctypes.addressof(size), None
    )
    call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, None, extra)
    reports = ctypes.create_string_buffer(16 * count + 1)
    call("cuMemcpyDtoH_v2", reports, seen, c_size_t(len(reports)))
    return [reports.raw[16 * index : 16 * index + 16] for index in range(count)]


def main(path):
    context, tally = c_void_p(), Counter()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)
    for batch in map(json.loads, Path(path).read_text().splitlines()):
        module, compiler = c_void_p(), batch["compiler"]
        call("cuModuleLoadData", byref(module), batch["ptx"].encode())
        for symbol, buffer_size, values in batch["kernels"]:
            arguments = random.Random(symbol).randbytes(buffer_size)
            reports = received(module, symbol, arguments, len(values))
            tally[compiler, "kernels"] += 1
            for (expression, offset, size), report in zip(values, reports, strict=True):
                tally[compiler, "scalars"] += 1
                if report[:size] != arguments[offset : offset + size]:
                    tally[compiler, "wrong"] += 1
                    found = arguments.find(report[:size])
                    print(
                        f"{compiler} {batch['seed']} {symbol}: {expression} at {found}, not {offset}"
                    )
    for (compiler, what), number in sorted(tally.items()):
        print(f"{compiler:9} {number:7} {what}")
    return int(not tally or any(what == "wrong" for _, what in tally))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
