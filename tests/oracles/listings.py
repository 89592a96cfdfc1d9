"""Reads the facts of a call out of what compilers print."""

import io
import re
import struct

from elftools.elf.elffile import ELFFile

STRUCT_NAME = re.compile(r'%(?:"[^"]*"|[-\w$.]+)')
_DEFINE = re.compile(r'^define ([^@]*)@("[^"]*"|[-\w$.]+)\((.*)$', re.MULTILINE)
_WORDS_BEFORE_RESULT = re.compile(
    r"\b(?:dso_local|hidden|protected|internal|linkonce_odr|weak_odr|weak|noundef|nonnull|noalias"
    r"|align \d+|(?:dereferenceable\w*|range|nofpclass)\([^)]*\)) "
)
_HINTS = re.compile(
    r" (?:noundef|nonnull|noalias|writable|dead_on_unwind|readonly|readnone|writeonly|nofree"
    r"|nocapture|returned|dead_on_return(?:\(\d+\))?|initializes\(\(.*\)\)"
    r'|(?:dereferenceable\w*|captures|range|nofpclass)\([^)]*\)|"[^"]*"(?==| |$))'
)


def llvm_signatures(module):
    """For each symbol: its signature without hints, and the bodies of the structs it names."""
    bodies = dict(re.findall(r"^(%\S+|%\"[^\"]*\") = type (.*)$", module, re.MULTILINE))

    def expanded(name):
        return STRUCT_NAME.sub(lambda inner: expanded(inner[0]), bodies[name])

    found = {}
    for before, symbol, rest in _DEFINE.findall(module):
        parameters = ", ".join(map(_parameter, split_arguments(rest)))
        text = f"{_WORDS_BEFORE_RESULT.sub('', before)}@{symbol}({parameters})"
        found[symbol.strip('"')] = {
            "llvm": STRUCT_NAME.sub("%S", text),
            "structs": [expanded(name) for name in STRUCT_NAME.findall(text)],
        }
    return found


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


def _parameter(text):
    text = _HINTS.sub("", re.sub(r'(?<=\S) %(?:"[^"]*"|[-\w$.]+)$', "", text))
    return text if re.search(r"\b(?:byval|byref|sret)\(", text) else re.sub(r" align \d+", "", text)


def amd_kernel_slots(assembly):
    """For each kernel, the offset and size of every explicit argument."""
    metadata = assembly.partition("amdhsa.kernels:")[2].partition("\namdhsa.")[0]
    found = {}
    for kernel in re.split(r"\n  - ", metadata)[1:]:
        name = re.search(r"^    \.name: +(\S+)", kernel, re.MULTILINE)[1]
        arguments = re.findall(
            r"\.offset: +(\d+)\n.*?\.size: +(\d+)\n.*?\.value_kind: +(\w+)", kernel, re.DOTALL
        )
        slots = [[int(at), int(size)] for at, size, kind in arguments if "hidden_" not in kind]
        found[name] = _buffer(slots)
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
    """For each function that is defined, its result and parameters as `[size, alignment]`."""
    found = {}
    definition = r"\.(?:entry|func)\s+(?:\(([^()]*)\)\s*)?([\w$]+)\s*\(([^()]*)\)[^;{]*\{"
    for result, name, parameters in re.findall(definition, ptx):
        declared = [text for text in parameters.split(",") if text.strip()]
        found[name] = {
            "ptx": [_ptx_type(text) for text in declared],
            "ptx_result": _ptx_type(result) if result else None,
        }
    return found


def _ptx_type(text):
    if array := re.search(r"\.align (\d+) \.b8 [\w$]+(?:\[(\d*)\])?", text):
        return f".param .align {array[1]} .b8[{array[2] or 0}]"
    return re.search(r"\.param \.\w+", text)[0]


def cubin_kernel_slots(cubin):
    """From the `KPARAM_INFO` attributes that the driver itself reads."""
    found = {}
    for section in ELFFile(io.BytesIO(cubin)).iter_sections():
        if not section.name.startswith(".nv.info."):
            continue
        data, position, slots = section.data(), 0, {}
        while position < len(data):
            form, attribute, size = struct.unpack_from("<BBH", data, position)
            if attribute in (0x17, 0x45):
                _, ordinal, offset, flags = struct.unpack_from("<IHHI", data, position + 4)
                slots[ordinal] = [offset, flags >> 18 if attribute == 0x17 else flags & 0xFFFF]
            position += 4 + (size if form == 4 else 0)
        if slots:
            name = section.name.removeprefix(".nv.info.")
            found[name] = _buffer([slots[ordinal] for ordinal in sorted(slots)])
    return found


def _buffer(slots):
    return {"slots": slots, "buffer_size": sum(slots[-1]) if slots else 0}
