"""The further arguments of random variadic calls on AMDGPU, compared with clang."""

import re
from collections import Counter
from dataclasses import replace

import pytest

from abi_lsp.analysis.pipeline import Analysis
from tests.oracles import c_family, judge, listings
from tests.oracles.compilers import Configuration, generate, run


def calling_a_sink(program, device):
    """Each free function passes its parameters on."""

    def calling(each):
        if not each.is_function:
            return each
        types = [part for part in each.lists[0] if part != "..."]
        names = "".join(f", {part.split()[-1]}" for part in types)
        frame = f"{device}void {each.name}({', '.join(types)}) {{ sink(0{names}); }}"
        return replace(each, frame=frame, lists=(), separators=())

    preamble = (*program.preamble, f"{device}void sink(int, ...);")
    return replace(
        program, preamble=preamble, declarations=tuple(map(calling, program.declarations))
    )


def as_llvm_struct(extras):
    elements, end = [], 0
    for each in extras:
        elements += [f"[{each.location.offset - end} x i8]"] * (each.location.offset > end)
        elements.append(listings.STRUCT_NAME.sub("%S", each.passing.parts[0].text))
        end = each.location.offset + each.location.size
    return ", ".join(elements), end


@pytest.mark.parametrize(
    "configuration",
    [Configuration("clang-22", "c", "gfx942"), Configuration("clang-23", "hip", "gfx1100")],
    ids=str,
)
def test_random_calls_match_the_compiler(project, configuration):
    program = calling_a_sink(
        generate(configuration, 0, 120), 'extern "C" __device__ ' * (configuration.dialect == "hip")
    )
    program, _ = judge.compile_what_is_valid(configuration, program, Counter())
    name, flags = configuration.file_name, c_family.flags(configuration)
    settings = {"targets": [configuration.target], "compiler": configuration.compiler}
    job = project.job(program.text, name, flags=flags, **settings)
    command = c_family.clang_command(configuration, job.path)
    listing = run([*command, "-O0", "-S", "-mllvm", "-stop-after=amdgpu-isel"])
    types = dict(re.findall(r"%(F\d+)\.vararg = type <\{ (.*) \}>", listing))
    types = {caller: listings.STRUCT_NAME.sub("%S", body) for caller, body in types.items()}
    buffers = r"(?s)\nname: +(F\d+)(?:(?!\nname:).)*?name: vararg_buffer,.*?size: (\d+)"
    sizes = dict(re.findall(buffers, listing))

    (outline,) = Analysis(job).outline().targets
    classified = {id(signature): function for signature, function in outline.functions}
    compared = 0
    for mention in outline.mentions:
        function = classified.get(id(mention.subject))
        extras = [a for a in function.arguments if a.parameter.is_extra] if function else []
        if extras and function.is_complete:
            line = program.text.count("\n", 0, mention.start) + 1
            caller = program.name_at(line)
            body, size = as_llvm_struct(extras)
            assert (body, max(size, 1)) == (types[caller], int(sizes[caller])), caller
            compared += 1
    assert compared >= 0.7 * len(types) > 30  # The rest pass a class that C++ forbids there.


def test_the_card_of_a_call(project):
    source = """struct Pair { char c; double d; };
    struct Log { __device__ void put(int level, ...); };
    __device__ void f(Log log, Pair pair, char c) { log.$0put(1, c, pair, 1.0f); }"""
    card = project.hover(source, targets=["gfx942"])
    assert "direct i32, at 0 in the buffer" in card
    assert "direct %struct.Pair, at 4 in the buffer" in card
    assert "direct double, at 20 in the buffer" in card
