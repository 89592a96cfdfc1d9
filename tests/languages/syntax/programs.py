"""Random Rust and D programs around one padded struct, to run before and after it is reordered.

A use is a pair: declarations, and statements that have the value `s`. `@A`, `@B` and `@C` stand
for the fields' names in their first order, and `#` for a number that keeps names apart.
"""

import subprocess
from typing import NamedTuple

from tests.oracles import tools

D_HARMLESS = [
    ("", "s.@A += 2; show(s);"),
    ("", "Body t = {@C: 5, @A: 6, @B: 7}; show(t);"),
    ("", "auto t = Body(@B: s.@C, @A: s.@A, @C: 1); show(t);"),
    ("", "Body[2] all = s; foreach (ref each; all) { each.@C++; show(each); }"),
    ("", "Body[] all; all ~= s; all.length = 1; show(all[0]); show(all.dup[$ - 1]);"),
    ("", "auto p = new Body; *p = s; if (p !is null && *p == s) show(*p);"),
    ("", "auto p = cast(Body*) malloc(Body.sizeof); *p = s; show(*p); free(p);"),
    ("", 'with (s) printf("%d\\n", cast(int) (@A + @B));'),
    ("struct Outer# { int n; Body held; }", "auto o = Outer#(1, s); show(o.held);"),
    ("class Box# { Body held; Body take() { return held; } }", "auto b = new Box#; b.held = s; show(b.take);"),
    ("alias Other# = Body;", "Other# t = s; t.show();"),
    ("auto twice#(Body b) { b.@B *= 2; return b; }", "show(twice#(s));"),
    ("T same#(T)(T x) { return x; }", "show(same#(s));"),
    ("int first#(T)(ref T x) { return cast(int) x.@A; }", 'int n = first#(s); printf("%d\\n", n);'),
    ("struct Point# { int x, y; }", 'Point# p = {1, 2}; printf("%d\\n", p.x + Point#(3, 4).y);'),
]  # fmt: skip
D_DEPENDENT = [
    ("", "show(Body(1, 2, 3));"),
    ("", "Body t = {1, 2, 3}; show(t);"),
    ("", "Body t = {@A: 1, 2}; show(t);"),
    ("", "show(*new Body(1, 2, 3));"),
    ("", "show(typeof(s)(1, 2, 3));"),
    ("", "auto t = s; alias Same = typeof(t); show(Same(1, 2, 3));"),
    ("import core.lifetime : emplace;", "auto p = &s; emplace(p, ubyte(1), ubyte(2), ubyte(3)); show(s);"),
    ("import core.lifetime : emplace;", "(&s).emplace(ubyte(1), ubyte(2), ubyte(3)); show(s);"),
    ("import types : Renamed# = Body;", "show(Renamed#(1, 2, 3));"),
    ("void fill#(T)(ref T x) { x = T(1, 2, 3); }", "fill#(s); show(s);"),
    ("struct Maker#(T) { T value = {1, 2, 3}; }", "Maker#!Body m; show(m.value);"),
    ("Body make#() { return typeof(return)(1, 2, 3); }", "show(make#());"),
    ("struct Outer# { Body[1] held; }", "Outer# o = {held: [{1, 2, 3}]}; show(o.held[0]);"),
    ("", 'foreach (each; s.tupleof) printf("%d\\n", cast(int) each);'),
    ("auto get#(Body b) { return b; }", 'auto t = get#(s); printf("%d\\n", cast(int) t.tupleof[0]);'),
    ("", "static foreach (name; __traits(allMembers, Body)) puts(name.ptr);"),
    ("", 'show(mixin("Bo" ~ "dy(1, 2, 3)"));'),
    ("union Raw# { Body held; ubyte first; }", 'Raw# r; r.held = s; printf("%d\\n", r.first);'),
    ("", 'printf("%d\\n", *cast(ubyte*) &s);'),
    ("int peek#(const void* p) { return *cast(ubyte*) p; }", 'printf("%d\\n", peek#(&s));'),
    ("", 'Body[] all = [s]; void[] raw = all; printf("%d\\n", (cast(ubyte[]) raw)[0]);'),
    ("", 'printf("%d\\n", cast(int) s.@A.offsetof);'),
    ("", 'printf("%d\\n", cast(int) (cast(ubyte*) &s.@B - cast(ubyte*) &s.@A));'),
    ("ubyte count#; ubyte next#() { return ++count#; }", "show(Body(@A: next#, @B: next#, @C: next#));"),
    ("void take#(Body b) {}", "static if (is(typeof(take#) P == function)) show(P[0](1, 2, 3));"),
]  # fmt: skip
RUST_HARMLESS = [
    ("", "s.@A += 2; show(&s);"),
    ("", "show(&Body { @C: 5, ..s });"),
    ("", 'let Body { @B, @A, .. } = s; println!("{} {}", @A as f32, @B);'),
    ("", "let all = vec![s; 2]; all.iter().for_each(show); assert!(all[0] == all[1]);"),
    ("", "let p = &s as *const Body; show(unsafe { &*p });"),
    ("", "let all = [&mut s as *mut _ as *mut std::ffi::c_void]; assert_eq!(all.len(), 1);"),
    ("", "let _bytes = 4 * size_of::<Body>(); assert!(s.@A > 0);"),
    ("struct Outer# { held: Body }", "show(&Outer# { held: s }.held);"),
    ("type Other# = Body;", "let t: Other# = s; show(&t);"),
    ("fn same#<T: Clone>(x: &T) -> T { x.clone() }", "show(&same#(&s));"),
    ("fn unrelated#() -> u32 { unsafe { std::mem::transmute(1f32) } }", 'println!("{}", unrelated#());'),
    ("impl Body { fn sum#(&self) -> u64 { self.@A as u64 + self.@C as u64 } }", 'println!("{}", s.sum#());'),
]  # fmt: skip
RUST_DEPENDENT = [
    ("", 'println!("{s:?}");'),
    ("fn log#(x: impl std::fmt::Debug) { println!(\"{:#?}\", x) }", "log#(s);"),
    ("", 'println!("{}", unsafe { *(&s as *const Body as *const u8) });'),
    ("", 'let p: *const Body = &s; println!("{}", unsafe { *p.cast::<u8>() });'),
    ("", 'let t: u8 = unsafe { std::mem::transmute_copy(&s) }; println!("{t}");'),
    ("", 'println!("{}", std::mem::offset_of!(Body, @A));'),
    ("", 'println!("{}", &raw const s.@B as isize - &raw const s.@A as isize);'),
    ("fn peek#<T>(x: &T) -> u8 { unsafe { *(x as *const T as *const u8) } }\n"
     "fn via#<T>(x: &T) -> u8 { peek#(x) }", 'println!("{}", via#(&s));'),
    ("macro_rules! peek# { ($x:expr) => { unsafe { *(&$x as *const _ as *const u8) } } }", 'println!("{}", peek#!(s));'),
    ("trait Peek#: Sized { fn peek#(&self) -> u8 { unsafe { std::mem::transmute_copy(self) } } }\n"
     "impl Peek# for Body {}", 'println!("{}", s.peek#());'),
    ("#[repr(C)] union Raw# { held: Body, first: u8 }", 'println!("{}", unsafe { Raw# { held: s }.first });'),
    ("type Bytes# = *const u8;", 'let p: *const Body = &s; println!("{}", unsafe { *(p as Bytes#) });'),
    ("use crate::types::Body as Renamed#;\nfn read#(b: &[Renamed#]) -> u8 { unsafe { *b.as_ptr().cast() } }", 'println!("{}", read#(&[s]));'),
    ("fn hidden#() -> impl Sized { sample() }\n"
     "fn read#() -> u8 { unsafe { std::mem::transmute_copy(&hidden#()) } }", 'println!("{}", read#());'),
    ("const _: () = assert!(size_of::<Body>() > 16);", ""),
]  # fmt: skip


class Program(NamedTuple):
    files: dict[str, str]
    kernel: str  # The name of the file that has `$0` at the fix.


def d_program(rng, uses):
    fields, names = _fields(rng, ("ubyte", "ushort"), ("long", "ulong"))
    declared = "".join(f"    {type_} {name}; // {name}\n" for name, type_ in fields)
    head = "import types, core.stdc.stdio, core.stdc.stdlib;\n"
    files = {
        "k.d": "@compute(CompileFor.hostAndDevice) module k; import ldc.dcompute, types;\n"
        "@kernel() void step(Body $0b, GlobalPointer!Body all) {}",
        "types.d": f"struct Body {{\n{declared}}}",
        "showing.d": head + 'void show(const Body b) { printf("%d %d %d\\n", b.@A, cast(int) b.@B, b.@C); }',
    }  # fmt: skip
    calls = ""
    for number, (declarations, statements) in enumerate(uses):
        text = f"module use#; import showing;{head}{declarations}\nvoid run#(Body s) {{ {statements} }}"
        files[f"{rng.choice(('', 'lib/', '.hidden/'))}use{number}.d"] = text.replace(
            "#", str(number)
        )
        calls += f"import use{number}; run{number}(s);\n"
    files["main.d"] = f"{head}void main() {{ Body s; s.@A = 11; s.@B = 12; s.@C = 13;\n{calls}}}"
    return _named(files, names, "k.d")


def rust_program(rng, uses):
    fields, names = _fields(rng, ("u8", "u16"), ("i64", "u64"))
    declared = ",\n".join(f"    /// {name}\n    pub {name}: {type_}" for name, type_ in fields)
    files = {
        "k.rs": 'mod types; pub extern "gpu-kernel" fn step($0b: types::Body) {}',
        "types.rs": f"#[derive(Clone, Copy, Debug, PartialEq)] #[repr(C)] pub struct Body {{\n{declared}\n}}\n"
        "pub fn sample() -> Body { Body { @A: 11, @B: 12, @C: 13 } }\n"
        'pub fn show(b: &Body) { println!("{} {} {}", b.@A, b.@B, b.@C); }',
    }
    modules = calls = ""
    for number, (declarations, statements) in enumerate(uses):
        text = f"use crate::types::*;\n{declarations}\npub fn run(mut s: Body) {{ {statements} }}"
        name = f"use{number}{rng.choice(('.rs', '.in', '/mod.rs'))}"
        files[name] = text.replace("#[", "\0").replace("#?", "\1").replace("#", str(number))
        files[name] = files[name].replace("\0", "#[").replace("\1", "#?")
        modules += f'#[path = "{name}"] mod use{number};\n'
        calls += f"use{number}::run(types::sample());"
    files["main.rs"] = f"mod types;\n{modules}fn main() {{ {calls} }}"
    return _named(files, names, "k.rs")


def output_of(root, program):
    """Compiles the files as they are on the disk, and runs them. None if they do not compile."""
    if program.kernel.endswith(".d"):
        ldc = tools.require("ldc-1.42")
        runtime = next(ldc.parent.glob("root/usr/lib/*/libdruntime-ldc.a"))
        sources = sorted(program.files.keys() - {program.kernel})
        command = [ldc, "-of=out/a", "-od=out", "-defaultlib=", *sources, runtime]
    else:
        rustc = tools.require("rustc")
        linker = next(rustc.parent.glob("*-linux-gnu-cc"))
        command = [rustc, "--edition=2021", f"-Clinker={linker}", "--out-dir=out", "--crate-name=a", "main.rs"]  # fmt: skip
    if subprocess.run(command, cwd=root, capture_output=True, check=False).returncode:
        return None
    return subprocess.run([root / "out/a"], capture_output=True, text=True, check=True).stdout


def _fields(rng, narrow, wide):
    names = rng.sample(["tag", "mass", "id", "x", "data", "size"], 3)
    return list(zip(names, map(rng.choice, (narrow, wide, narrow)), strict=True)), names


def _named(files, names, kernel):
    for mark, name in zip(("@A", "@B", "@C"), names, strict=True):
        files = {path: text.replace(mark, name) for path, text in files.items()}
    return Program(files, kernel)
