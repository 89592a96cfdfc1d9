"""Kernels that `macro_rules!` writes, and instances of generic ones, judged by rustc's PTX."""

import os
import re
import subprocess
import time

import pytest

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.languages.rust import macros
from tests.oracles import tools
from tests.oracles.rust.tools import ENVIRONMENT
from tests.projects import sizes

HEADER = "#![no_std] #![feature(abi_gpu_kernel)] #![allow(warnings)]\n"
KERNEL = '#[unsafe(no_mangle)] pub extern "gpu-kernel" fn'
SOURCES = {
    "fragments": """
        macro_rules! typed { ($($name:ident: $t:ty),* $(,)?) => { $(KERNEL $name(a: u8, b: $t) {})* }; }
        #[repr(C)] pub struct Two<A, B>(A, B);
        typed!(a: f32, b: Two<u8, Two<u16, u64>>, c: &'static [u8], d: [u16; 3], e: extern "C" fn(u8) -> u8,);
        macro_rules! sized { ($name:ident, $n:expr) => { KERNEL $name(a: [u8; $n * 2]) {} } }
        sized! { precedence, 1 + 2 }
        sized![measured, core::mem::size_of::<Two<u8, u32>>()];
        macro_rules! whole { ($(#[$m:meta])* $v:vis struct $s:ident $body:tt $($i:item)*) => { $(#[$m])* $v struct $s $body $($i)* } }
        whole! { /// Documented.
            #[repr(C, align(8))] pub(crate) struct S { x: u8 } KERNEL f(s: S) {} const N: usize = 2; KERNEL g(s: [S; N]) {} }
        macro_rules! aligned { ($k:ident $a:literal $l:lifetime $p:path, $b:block) => { #[repr(C, align($a))] pub struct A<$l>(&$l $p); KERNEL $k(a: A) $b } }
        aligned!(h 16 'x core::num::NonZeroU8, { let _ = 1; });""",
    "repetitions": """
        macro_rules! many { ($($name:ident($($p:ident: $t:ty),*) $(-> $extra:ty)?;)+) => { $(KERNEL $name($($p: $t,)* $(last: $extra)?) {})+ } }
        many! { a(); b(x: u8, y: u64) -> u16; c(x: [u8; 5]); }
        macro_rules! tuple { ($name:ident $($t:ty)*) => { KERNEL $name(a: ($($t,)*)) {} } }
        tuple!(d u8 u32 Option<u16> u8);
        macro_rules! count { ($name:ident [$($n:tt)*]) => { KERNEL $name(a: [u8; 0 $(+ $n)*]) {} };
            ($name:ident [$($n:tt)*] $head:tt $($rest:tt)*) => { count!($name [$($n)* 1] $($rest)*); } }
        count!(e [] x (y z) => 'a);""",
    "a fragment that is passed on is opaque": """
        macro_rules! pick { ($k:ident f32) => { KERNEL $k(a: u8) {} }; ($k:ident $t:ty) => { KERNEL $k(a: u64) {} } }
        macro_rules! as_type { ($k:ident $t:ty) => { pick!($k $t); } }
        macro_rules! as_token { ($k:ident $t:tt) => { pick!($k $t); } }
        pick!(a f32); as_type!(b f32); as_token!(c f32);""",
    "scopes": """
        macro_rules! m { ($k:ident) => { KERNEL $k(a: u8) {} } }
        m!(a);
        mod before { m!(b); macro_rules! m { ($k:ident) => { KERNEL $k(a: u16) {} } } m!(c); }
        m!(d);
        #[macro_use] mod shared { macro_rules! m { ($k:ident) => { KERNEL $k(a: u32) {} } } }
        m!(e);
        #[cfg(windows)] macro_rules! m { ($k:ident) => {} }
        m!(f);
        macro_rules! define { ($t:ty) => { macro_rules! made { ($k:ident) => { KERNEL $k(a: $t) {} } } } }
        define!(u64); made!(g);
        mod paths { crate::exported!(h); super::later::local!(i); use crate::later::local as renamed; renamed!(j); }
        type Real = [u8; 3];
        mod later {
            #[macro_export] macro_rules! exported { ($k:ident) => { KERNEL $k(a: $crate::Real) {} } }
            macro_rules! local { ($k:ident) => { KERNEL $k(a: [u16; 3]) {} } }
            pub(crate) use local;
        }""",
    "a declared name hides a glob": """
        mod wide { pub type T = u64; }
        use wide::*;
        macro_rules! narrow { () => { type T = u8; #[cfg(windows)] KERNEL off() {} } }
        KERNEL a(t: T) {}
        narrow!();""",
    "instances": """
        #[repr(C)] pub struct Pair<T>(u8, T);
        extern "gpu-kernel" fn fill<'a, T, const N: usize>(a: u8, b: [T; N], c: Pair<T>) {}
        extern "gpu-kernel" fn unused<T>(a: T) {}
        type Small = u8;
        #[used] static A: extern "gpu-kernel" fn(u8, [u64; 2], Pair<u64>) = fill::<u64, { 1 + 1 }>;
        fn through<U>() -> usize { fill::<Pair<U>, 3> as *const () as usize }
        macro_rules! address { ($f:expr) => { $f as *const () as usize } }
        #[unsafe(no_mangle)] pub fn all(to: &mut [usize; 4]) {
            type Local = u16;
            *to = [through::<u32>(), fill::<Small, 1> as usize, self::fill::<u8, 1> as usize, address!(fill::<Local, 7>)];
        }""",
}


def both_answers(project, source):
    """The PTX parameters of each kernel, ours and rustc's. An instance's symbol is left out."""
    path = project.write("k.rs", HEADER + source.replace("KERNEL", KERNEL))
    command = [tools.require("rustc"), path, "--edition=2024", "--crate-type=rlib", "--emit=asm=-"]
    command += ["--target=nvptx64-nvidia-cuda", "-Ctarget-cpu=sm_80", "-Ccodegen-units=1"]
    ptx = subprocess.check_output(
        command, env=os.environ | ENVIRONMENT, text=True, cwd=project.root
    )
    expected = [
        (
            "" if name.startswith("_") else name,
            [
                re.sub(r" (\.ptr.* )?[\w$]+_param_\d+", "", p.strip())
                for p in listed.split(",")
                if p.strip()
            ],
        )
        for name, listed in re.findall(r"\.entry (\S+?)\(([^)]*)\)", ptx)
    ]
    kernels = [
        f for f in project.functions(None, "k.rs", targets=["sm_80"]) if f["kind"] == "kernel"
    ]
    ours = [
        (f["symbol"] or "", [p["ptx"] for p in f["params"]]) for f in kernels if not f["template"]
    ]
    return sorted(ours), sorted(expected)


@pytest.mark.parametrize("name", SOURCES)
def test_the_kernels_are_those_that_rustc_emits(project, name):
    ours, expected = both_answers(project, SOURCES[name])
    assert ours == expected != []


def test_the_judge_can_fail(project, monkeypatch):
    monkeypatch.setattr(macros, "_fragment", lambda _, tokens: tokens[0])
    ours, expected = both_answers(project, SOURCES["a fragment that is passed on is opaque"])
    assert ours != expected


TYPED = f"macro_rules! typed {{ ($name:ident, $t:ty) => {{ {KERNEL} $name(value: $t) {{}} }} }}\n"


def test_a_kernel_is_placed_at_its_name_in_the_call(project):
    text = f"{TYPED}typed!(small, u8);\ntyped!(lar$0ge, *mut [u64; 2]);"
    large = project.explain(text, "k.rs")["large"]
    assert (large["line"], large["column"], large["params"][0]["type"]) == (3, 8, "*mut [u64; 2]")
    assert "kernel `large`" in project.hover(text, "k.rs")


def test_a_macro_of_another_file_and_of_another_crate(project):
    project.write("shared/Cargo.toml", '[package]\nname = "shared"\nedition = "2021"')
    project.write(
        "shared/src/lib.rs",
        f"pub type Real = f64;\n#[macro_export] {TYPED.replace('$t)', '($t, $crate::Real))')}",
    )
    project.write(
        "Cargo.toml",
        '[package]\nname = "k"\nedition = "2021"\n[dependencies]\nshared.path = "shared"',
    )
    project.write("src/macros.rs", TYPED.replace("typed", "own"))
    text = f"{HEADER}#[macro_use] mod macros; own!(a, u16); shared::typed!(b, u8); use shared::typed; typed!(c, u8);"
    found = project.explain(text, "src/lib.rs", targets=["sm_80"])
    assert {name: (sizes(f), f["line"]) for name, f in found.items()} == {
        "a": ([2], 2),
        "b": ([16], 2),
        "c": ([16], 2),
    }


def test_pasted_names(project):
    text = f"""macro_rules! each {{ ($($t:ty),*) => {{ paste::paste! {{ $({KERNEL} [<add_ $t:lower>](a: $t) {{}})* }} }} }}
        type Wide = u64; each!(f32, Wide);"""
    assert {name: sizes(f) for name, f in project.explain(text, "k.rs").items()} == {
        "add_f32": [4],
        "add_wide": [8],
    }


def gaps(project, text):
    return [gap.reason for gap in Analysis(project.job(text, "k.rs")).report().gaps]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"{TYPED}typed!(1);", "none of its rules"),
        (f"#[cfg(custom)] {TYPED}typed!(k, u8);", "only the build decides"),
        (f"other::wrap! {{ {KERNEL} k() {{}} }}", "no `macro_rules!`"),
        (f"macro_rules! m {{ () => {{ m!(); {KERNEL} k() {{}} }} }} m!();", "nested too deeply"),
        (
            f"macro_rules! m {{ ($($t:tt)*) => {{ m!($($t)* $($t)*); {KERNEL} k() {{}} }} }} m!(a);",
            "too much",
        ),
        (
            f"macro_rules! m {{ ($($t:tt) => {{ {KERNEL} k() {{}} }} }} m!(a); {KERNEL} j() {{}}",
            None,
        ),
    ],
)
def test_a_call_that_is_not_expanded_is_a_gap(project, monkeypatch, text, reason):
    monkeypatch.setattr("abi_lsp.resources.limits.MACRO_TOKENS", 20_000)
    start = time.process_time()
    found = gaps(project, text)
    assert reason is None or reason in found[0]
    assert time.process_time() - start < 5


def test_a_struct_that_a_macro_writes_is_not_rewritten(project):
    text = f"""macro_rules! s {{ ($s:ident) => {{ pub struct $s {{ a: u8, b: u64, c: u8 }} }} }}
        s!(Loose); {KERNEL} k(lo$0ose: Loose) {{}}"""
    assert project.fix("Add `#[repr(C)]`", text, "k.rs", targets=["sm_80"]).refusal


def test_instances_of_cuda_oxide(project):
    text = """use cuda_device::kernel;
        #[kernel(f32, crate::Wide, launch_context = c)] /* x */ fn listed<T>(a: T) {}
        #[cuda_module] mod kernels { use super::*; #[kernel] pub fn map<T, F>(a: T, f: F) {} }
        #[kernel] fn manual<const N: usize>(a: [u8; N]) {}
        type Wide = u64;
        fn main() { module.map::<u16, _>(&stream, 1, |x| x); cuda_launch! { kernel: manual::<4>, stream: s }; }"""
    found = {name: (f["symbol"], sizes(f)) for name, f in project.explain(text, "k.rs").items()}
    assert found == {
        "listed<f32>": ("listed_f32", [4]),
        "listed<crate::Wide>": ("listed_Wide", [8]),
        "map<u16, _>": (None, [2, None]),
        "manual<4>": (None, [4]),
    }


def test_an_instance_of_another_file_is_listed_where_it_is_asked_for(project):
    project.write("kernels.rs", 'pub extern "gpu-kernel" fn fill<T>(a: T) {}')
    text = f"{HEADER}mod kernels;\nfn f() {{ kernels::fill::<u16> as usize; }}"
    kernel = project.explain(text, "k.rs")["fill<u16>"]
    assert (sizes(kernel), kernel["line"], kernel["defined_in"]["line"]) == ([2], 3, 1)


def test_kernels_that_are_switched_off_are_named(project):
    text = f"""#[cfg(windows)] {KERNEL} a() {{}}
        #[cfg(any())] mod off {{ mod deep {{ #[cuda_std::kernel] fn b() {{}} fn helper() {{}} }} }}
        mod inner {{ #![cfg(target_os = "cuda")] {KERNEL} c() {{}} }}
        #[cfg_attr(unix, kernel)] fn d() {{}}
        #[cfg(not(windows))] {KERNEL} on() {{}}"""
    report = Analysis(project.job(text, "k.rs", targets=["gfx942"])).report()
    assert [(each.name, each.condition) for each in report.switched_off] == [
        ("a", "#[cfg(windows)]"),
        ("b", "#[cfg(any())]"),
        ("c", '#![cfg(target_os = "cuda")]'),
        ("d", "#[cfg_attr(unix, kernel)]"),
    ]
