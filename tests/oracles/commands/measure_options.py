"""Measures what each `-f` and `-m` option of clang and GCC does to macros and to layouts.

`python -m tests.oracles.commands.measure_options [OPTION...]` rewrites the table that abi-lsp reads,
or only the rows of those options.
"""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from abi_lsp.languages.commands.measured import CHANGES_LAYOUT, TABLE, option_key
from tests.oracles import tools

HEADING = """\
# The -f and -m options of clang 23 and GCC 13, each with the macros that it changes.
# `!` marks one that changes a layout or a signature. Written by
# `python -m tests.oracles.commands.measure_options`.
"""
PROBE = """
enum Small { one };
struct Bits { char a; int b : 3; short c : 9; long d : 1; char : 0; char e; };
struct Empty {};
struct Packed { char a; double b; } __attribute__((packed));
struct Holder { char a; [[no_unique_address]] Empty e; Packed p; long long b; };
struct Base { Base() = default; int a; char b; };
struct Derived : Base, Empty { char c; };
struct Virtual : virtual Base { virtual void f(); char c; };
struct Flexible { char a; double b[]; };
struct Floats { char a; float f; double d; long double l; };
struct Wide { char a; __int128 i; };
typedef float Vector __attribute__((vector_size(16)));
template <unsigned long... sizes> struct Shown { static int value; };
template <class... T> using Measured = Shown<sizeof(T)..., alignof(T)..., (char)-1 < 0>;
int *shown = &Measured<Small, Bits, Empty, Holder, Derived, Virtual, Flexible, Floats, Wide, Vector,
    wchar_t, bool, long, void *, int Base::*, void (Base::*)(), decltype(1.0), decltype(1.0f),
    decltype(u8'a'), decltype(sizeof 0)>::value;
#ifdef __HIP__
__attribute__((global)) void kernel(Bits, Holder, Derived, Floats, Wide, Vector, Small, int *) {}
__attribute__((device)) Derived function(Bits, Holder, Derived d, Empty, Vector, bool) { return d; }
#endif
"""
FACTS = re.compile(r"_ZN5Shown\w+|^%struct.* = type.*|@_Z\d(?:kernel|function)\w+\(.*\)", re.M)
OPTIMISATION_HINTS = re.compile(
    r" (?:noundef|readnone|readonly|nofpclass\([\w ]+\)|no\w+|captures\(\w+\)|%[\w.]+)"
)
TRIAL_VALUES = ("1", "a=b", ".", "16")


def run(command, folder, source=""):
    try:
        done = subprocess.run(
            command, input=source, cwd=folder, capture_output=True, text=True, timeout=10,
            errors="replace", check=False,
        )  # fmt: skip
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else done.stdout


def observe(driver, option, folder):
    """The macros and the layouts under an option, or None if the compiler refuses it."""
    listings = []
    for command in driver["macros"]:
        listings.append(run([*command, *option, "-dM", "-E", "-o", "-", "-"], folder))
        if "#define" not in (listings[-1] or ""):
            return None
    code = run([*driver["code"], *option, "-S", "-o", "-", "-"], folder, PROBE)
    if not (facts := FACTS.findall(code or "")):
        return None
    lines = {
        (n, line)
        for n, text in enumerate(listings)
        for line in text.splitlines()
        if "#define" in line
    }
    return lines, {
        OPTIMISATION_HINTS.sub("", fact) for fact in facts if "Shown" in fact or "@" in fact
    }


def spellings(listed, complete):
    """Each option, and for one that takes a value, the listed values or some likely ones."""
    for option in listed:
        if not option.endswith("="):
            yield [option]
        elif values := complete(option):
            yield from ([option + value] for value in values[:12])
        else:
            yield [option + value for value in TRIAL_VALUES]


def measure(driver, trials, effects, wanted):
    with tempfile.TemporaryDirectory() as folder:
        plain_macros, plain_layouts = observe(driver, [], folder)
        for choices in trials:
            if wanted and option_key(choices[0]) not in wanted:
                continue
            if seen := next(filter(None, (observe(driver, [c], folder) for c in choices)), None):
                changed = (line.split()[1].partition("(")[0] for _, line in seen[0] ^ plain_macros)
                effects[option_key(choices[0])] |= {
                    *changed,
                    *[CHANGES_LAYOUT] * (seen[1] != plain_layouts),
                }


def clang_options(folder):
    """From its table of names, as `--autocomplete` leaves out the options that have no help."""
    library = next(folder.glob("libclang-cpp.so.*")).read_bytes()
    inside = library.index(b"\0-munsafe-fp-atomics\0")
    table = library[library.rindex(b"\0\0", 0, inside) : library.index(b"\0\0", inside)]
    return [name.decode() for name in re.findall(rb"(?<=\0)-[fm][\w+.=-]+(?=\0)", table)]


def main(wanted):
    effects = defaultdict(set)
    for key, *words in map(str.split, TABLE.read_text().splitlines() if wanted else ()):
        if key not in ("#", *wanted):
            effects[key] = set(words)
    clang = str(tools.require("clang-23"))
    hip = [clang, "-x", "hip", "--offload-arch=gfx1100", "-nogpuinc", "-nogpulib", "-cuid=0"]

    def completions(prefix):
        lines = run([clang, f"--autocomplete={prefix}"], None).splitlines()
        return [line.partition("\t")[0] for line in lines if line]

    listed = clang_options(Path(clang).parent.parent / "lib")
    driver = {
        "macros": [[*hip, "--cuda-device-only"], [*hip, "--cuda-host-only"]],
        "code": [*hip, "--cuda-device-only", "-emit-llvm"],
    }
    measure(driver, spellings(listed, completions), effects, wanted)

    gcc = [str(tools.require("nvcc").with_name("g++")), "-x", "c++"]
    listed = run([gcc[0], "--completion=-"], None).split()
    valued = {option_key(each) for each in listed if "=" in each[:-1]}
    listed = [each for each in listed if each[:2] in ("-f", "-m") and each not in valued]
    measure({"macros": [gcc], "code": gcc}, spellings(listed, lambda _: []), effects, wanted)
    rows = (" ".join([key, *sorted(effects[key])]) for key in sorted(effects))
    TABLE.write_text(HEADING + "".join(f"{row}\n" for row in rows))


if __name__ == "__main__":
    main(sys.argv[1:])
