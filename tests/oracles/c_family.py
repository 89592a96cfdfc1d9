"""The judge's family for clang and nvcc."""

import re
from itertools import product

from gpu_abi.model.targets import Family, find_target
from tests.oracles import c_generator, listings, tools
from tests.oracles.compilers import ARM, LINUX, WINDOWS, Configuration, ask_ptxas, merge, run

SUFFIXES = {"hip": ".hip", "cuda": ".cu", "nvcc": ".cu", "cl": ".cl", "c": ".c", "c++": ".cpp"}
CLANGS = ("clang-23", "clang-22")


def _configurations():
    for clang in CLANGS:
        single_source = [("hip", name) for name in ("gfx942", "gfx1100", "spirv64-amd-amdhsa")]
        single_source += [
            ("hip", "spirv64"),
            ("hip", "spirv32"),
            ("cuda", "sm_80"),
            ("cuda", "sm_90"),
        ]
        for (dialect, target), host in product(single_source, (LINUX, WINDOWS)):
            yield Configuration(clang, dialect, target, host)
        for target in ("gfx803", "gfx90a", "gfx1201"):
            yield Configuration(clang, "hip", target, standard="c++17")
        yield Configuration(clang, "hip", "gfx1030", ARM)
        yield Configuration(clang, "cuda", "sm_120", ARM)
        triples = ("spirv64-amd-amdhsa", "spirv64", "spirv32", "spir64", "spir")
        for target in ("gfx942", "sm_80", *triples):
            yield Configuration(clang, "cl", target)
        for target in ("gfx90a", "spirv64"):
            yield Configuration(clang, "cl", target, standard="CL1.2")
        for dialect, target in product(("c", "c++"), ("gfx942", "sm_80", "spirv64")):
            yield Configuration(clang, dialect, target)
    for target in ("sm_75", "sm_80", "sm_89", "sm_90", "sm_100", "sm_120"):
        yield Configuration("nvcc", "nvcc", target)


CONFIGURATIONS = list(_configurations())


generate = c_generator.generate


def flags(configuration):
    default = {"cl": "CL2.0", "c": "gnu17"}.get(configuration.dialect, "c++20")
    standard = f"-{'cl-' * (configuration.dialect == 'cl')}std={configuration.standard or default}"
    return [standard] + ["-fexperimental-max-bitint-width=256"] * (configuration.dialect != "nvcc")


def ask(configuration, source):
    return (ask_nvcc if configuration.compiler == "nvcc" else ask_clang)(configuration, source)


def clang_command(configuration, source):
    target = find_target(configuration.target)
    command = [tools.require(configuration.compiler), "-cc1", "-triple", target.triple]
    command += ["-x", configuration.dialect, *flags(configuration), "-w", "-ferror-limit", "0"]
    command += ["-target-cpu", target.processor] if target.processor else []
    if configuration.dialect in ("hip", "cuda"):
        host = configuration.host
        if target.pointer_size == 4:
            host = "i686-" + host.partition("-")[2]
        command += ["-aux-triple", host, "-fcuda-is-device"]
        # What the driver passes for this host.
        microsoft = ["-fms-extensions", "-fms-compatibility", "-fms-compatibility-version=19.33"]
        command += microsoft * ("windows" in host)
        command += ["-fno-signed-char"] * ("aarch64" in host)
    elif configuration.dialect == "cl":
        resources = next(command[0].parent.parent.glob("lib/clang/*/include"))
        command += ["-finclude-default-header", "-fdeclare-opencl-builtins", "-I", resources]
    return [*command, "-fno-strict-return", source, "-o", "-"]


def ask_clang(configuration, source):
    target, command = find_target(configuration.target), clang_command(configuration, source)
    answers = listings.llvm_signatures(run([*command, "-O0", "-emit-llvm"]))
    if target.family is Family.AMDGPU:
        selection = ["-global-isel", "-global-isel-abort=0", "-stop-after=irtranslator"]
        machine_ir = run([*command, "-O0", "-S", *(w for o in selection for w in ("-mllvm", o))])
        merge(answers, listings.amd_calls(machine_ir))
        # GlobalISel miscounts after an argument of no size. Builds use SelectionDAG, which does
        # not, but whose listing leaves out unused registers such as a variadic's pointer.
        if misread := [name for name, facts in answers.items() if _confuses_global_isel(facts)]:
            selected = listings.amd_calls(
                run([*command, "-O0", "-S", "-mllvm", "-stop-after=amdgpu-isel"])
            )
            for name in selected.keys() & misread:
                answers[name] |= selected[name]
                if "..." in answers[name]["llvm"]:
                    del answers[name]["vgprs"], answers[name]["stack_bytes"]
        merge(answers, listings.kernel_slots(run([*command, "-O1", "-S"])))
    elif target.family is Family.NVPTX:
        merge(answers, ask_ptxas(ptx_of(configuration, source), target.processor, source.parent))
    return answers


def ask_nvcc(configuration, source):
    return ask_ptxas(ptx_of(configuration, source), configuration.target, source.parent)


def ptx_of(configuration, source):
    if configuration.compiler != "nvcc":
        return run(
            [*clang_command(configuration, source), "-O1", "-S", "-target-feature", "+ptx88"]
        )
    nvcc = tools.require("nvcc")
    command = [nvcc, "-ccbin", nvcc.with_name("g++"), "-w", f"-arch={configuration.target}"]
    command += ["-Xcudafe", "--error_limit=1000", *flags(configuration), "-rdc=true", "-ptx"]
    command.append("--extended-lambda")
    run([*command, source, "-o", source.with_suffix(".out")])
    return source.with_suffix(".out").read_text()


def _confuses_global_isel(facts):
    bodies = iter(facts.get("structs", ()))
    signature = re.sub("%S", lambda _: next(bodies), facts.get("llvm", "()"))
    values = listings.split_arguments(signature.partition("@")[2].partition("(")[2])
    direct = [value for value in values if not value.startswith("ptr")]
    return "byval" in signature and any(re.search(r"\[0 x|\{\}", value) for value in direct)
