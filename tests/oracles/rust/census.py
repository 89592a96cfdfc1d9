"""Counts the kernels that abi-lsp answers: `python -m tests.oracles.rust.census FOLDER...`."""

import json
import re
import subprocess
import sys
from pathlib import Path

# Found by text, so that the count does not rest on abi-lsp's own parser.
KERNEL = re.compile(
    r'^\s*(?:#\[(?:\w+::)?kernel\b|#\[spirv\(.*\)\]\s*pub (?:unsafe )?fn|[\w ]*extern "(?:gpu|ptx)-kernel" fn)',
    re.MULTILINE,
)


def main(folders):
    print("written  listed  non-generic  answered  folder")
    for folder in folders:
        sources = (file.read_text(errors="replace") for file in Path(folder).rglob("*.rs"))
        written = sum(len(KERNEL.findall(source)) for source in sources)
        command = [sys.executable, "-m", "abi_lsp", "explain", "--format", "json", folder]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
        functions = json.loads(output)["functions"]
        kernels = [f for f in functions if f["kind"] == "kernel" and f["file"].endswith(".rs")]
        plain = [kernel for kernel in kernels if not kernel["template"]]
        unanswered = [kernel for kernel in plain if not _is_answered(kernel)]
        answered = len(plain) - len(unanswered)
        print(f"{written:7} {len(kernels):7} {len(plain):12} {answered:9}  {folder}")
        for kernel in unanswered:
            reasons = (each["why"] for each in kernel["params"] if each["pass"] == "unknown")
            reason = next(reasons, None) or " ".join(kernel["notes"][1:])
            print(f"    {kernel['file']}:{kernel['line']}: {reason}")


def _is_answered(kernel):
    if kernel["target"] != "spirv-vulkan":
        return kernel["buffer"]["size"] is not None
    buffers = ("storage buffer", "uniform,", "push constant")
    return all(
        p["size"] is not None for p in kernel["params"] if (p["binding"] or "").startswith(buffers)
    )


if __name__ == "__main__":
    main(sys.argv[1:])
