"""Reads the facts of a call out of what compilers print."""

import re

from abi_lsp.artifacts.reading import read_artifact
from gpu_abi.model import ir

STRUCT_NAME = re.compile(r'%(?:"[^"]*"|[-\w$.]+)')


def llvm_signatures(module):
    """For each symbol: its signature without hints, and the bodies of the structs it names."""
    found = {}
    for function in _functions(module):
        parameters = [each.llvm for each in function.parameters]
        result = function.result and function.result.llvm
        returned = f"{result.attribute} {result.type.text}".lstrip() if result else "void"
        listed = ", ".join([each.text for each in parameters] + ["..."] * function.is_variadic)
        text = f"{function.convention} {returned} {ir.identifier('@', function.symbol)}({listed})"
        values = filter(None, (result, *parameters))
        found[function.symbol] = {
            "llvm": STRUCT_NAME.sub("%S", text.lstrip()),
            "structs": struct_bodies(each.pointee or each.type for each in values),
        }
    return found


def struct_bodies(types):
    """The named structs among the types, each written out in full. `?` is not modelled."""

    def expanded(type_):
        if isinstance(type_, ir.Array):
            return f"[{type_.count} x {expanded(type_.element)}]"
        if not isinstance(type_, ir.Struct):
            return type_.text
        if type_.elements is None:
            return "?"
        body = f"{{ {', '.join(map(expanded, type_.elements))} }}" if type_.elements else "{}"
        return f"<{body}>" if type_.is_packed else body

    def innermost(type_):
        return innermost(type_.element) if isinstance(type_, ir.Array) else type_

    return [expanded(each) for each in map(innermost, types) if each.text.startswith("%")]


def split_arguments(text):
    """Splits at top-level commas, up to the parenthesis that closes the list."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(r'"[^"]*"|[(){}\[\]<>,]', text):
        depth += (token[0] in "({[<") - (token[0] in ")}]>")
        if depth < 0 or (depth == 0 and token[0] == ","):
            parts.append(text[start : token.start()].strip())
            start = token.end()
        if depth < 0:
            break
    return [part for part in parts if part]


def kernel_slots(artifact):
    """For each kernel of a cubin or an AMD listing, the offset and size of every argument."""
    found = {}
    for kernel in _functions(artifact):
        slots = [[each.offset, each.size] for each in kernel.parameters]
        found[kernel.symbol] = {"slots": slots, "buffer_size": sum(slots[-1]) if slots else 0}
    return found


def amd_calls(machine_ir):
    """For each device function, the VGPRs and stack of its arguments and result."""
    found = {}
    for function in machine_ir.split("\nname:")[1:]:
        if "isEntryFunction: true" in function or "failedISel:      true" in function:
            continue
        head, _, body = function.partition("\nbody:")
        incoming = re.search(r"liveins: (.*)", body)
        registers = set(re.findall(r"\$vgpr(\d+)", incoming[1] if incoming else "")) - {"31"}
        fixed = head.partition("\nfixedStack:")[2].partition("\nstack:")[0]
        slots = re.findall(r"offset: (\d+), size: (\d+)", fixed)
        end = max((int(offset) + max(int(size), 1) for offset, size in slots), default=0)
        facts = {"vgprs": max(map(int, registers), default=-1) + 1, "stack_bytes": -(-end // 4) * 4}
        if returned := re.search(r"SI_RETURN(.*)", body):
            facts["result_vgprs"] = returned[1].count("$vgpr")
        found[function.split()[0].strip("'")] = facts
    return found


def ptx_parameters(ptx):
    """For each function that is defined, the declarations of its result and its parameters."""
    return {
        function.symbol: {
            "ptx": [each.ptx for each in function.parameters],
            "ptx_result": function.result and function.result.ptx,
        }
        for function in _functions(ptx)
    }


def _functions(artifact):
    (module,) = read_artifact(artifact.encode() if isinstance(artifact, str) else artifact)
    return module.functions
