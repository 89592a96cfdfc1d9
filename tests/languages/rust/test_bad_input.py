import random
import time

import pytest

from abi_lsp.analysis.pipeline import Analysis
from tests.projects import offsets, passes, sizes

CLEAN = """#[repr(C)]
struct Body { // note
    mass: f64,
    alive: bool,
}
#[unsafe(no_mangle)]
extern "gpu-kernel" fn k(flag: u8, /* note */ body: Body) {}
"""


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.replace(" ", "\t").encode(),
        CLEAN.replace("note", "größe 🙂").encode(),
        CLEAN.replace("note", "größe").encode("latin-1"),
    ],
)
def test_the_encoding_changes_nothing(project, text):
    assert project.explain(text, "k.rs")["k"]["llvm"] == project.explain(CLEAN, "k.rs")["k"]["llvm"]
    assert project.check("split-param", text, "k.rs") == [("hint", "body")]


@pytest.mark.parametrize(
    "broken",
    [
        "fn broken(a: u8) {\n        if a > (1 {\n    }",
        'fn broken(a: u8) {\n        let s = "open;\n    }',
        "fn broken(a: u8) {\n        if a > 1 {\n    }",
        'fn odd() {\nlet s = "\n";\n    }\n    fn broken(',
        "fn broken(a: u8, ",
        "#[kernel]\n    fn broken(a: Vec<",
        "struct Broken {\n        a: u8,",
        "use a::{b, ",
        "fn broken() { let x = ; }",
    ],
)
def test_a_syntax_error_hides_no_other_function(project, broken):
    text = f"""use cuda_std::kernel;
mod inner {{
    use super::*;
    type Index = u16;
    #[kernel]
    unsafe fn before(a: Index) {{}}
    {broken}
    fn plain(a: Index) {{}}
    #[kernel]
    unsafe fn after(a: u8, b: Index) {{}}
}}
type Index = u64;
"""
    functions = project.explain(text, "k.rs")
    assert (offsets(functions["before"]), offsets(functions["after"])) == ([0], [0, 2])
    assert (functions["plain"]["kind"], sizes(functions["plain"])) == ("device", [2])


def test_a_broken_signature_or_struct_is_unknown(project, measure):
    assert "syntax error" in measure("struct T { a: u8 b: u64 }")
    functions = project.functions('extern "gpu-kernel" fn k(a: u8 b: u64, c: u8) {}', "k.rs")
    assert all(set(passes(function)) == {"unknown"} for function in functions)


def chain(line, length):
    return "".join(line.format(n=n, m=n + 1) for n in range(length))


RUNAWAY = {
    "cyclic struct": "struct T(u8, U); struct U([T; 2]);",
    "cyclic alias": "type T = U; type U = T;",
    "cyclic import": "use a::T; mod a { pub use super::T; }",
    "cyclic globs": "use a::*; mod a { pub use super::b::*; } mod b { pub use super::a::*; }",
    "cyclic constant": "const N: usize = N + 1; type T = [u8; N];",
    "cyclic default": "struct A<B = A>(B); type T = A;",
    "own file": '#[path = "k.rs"] mod again; use again::T; include!("k.rs");',
    "growing generic": "struct G<A>(G<(A, A)>, G<[A; 2]>); type T = G<u8>;",
    "long chain": "type T = S0;" + chain("struct S{n}(S{m});", 5000) + "struct S5000;",
    "long imports": "use N0 as T;" + chain("use N{m} as N{n};", 5000),
    "unread globs": chain("use c{n}::*;", 2000),
    "deep type": f"type T = {'[' * 3000}u8{'; 1]' * 3000};",
    "deep expression": f"type T = [u8; {'(' * 3000}1{')' * 3000}];",
    "deep attribute": f"#[cfg_attr({'not(' * 3000}a{')' * 3000}, repr(C))] struct T(u8);",
    "huge array": "type T = [[u64; 1 << 40]; 1 << 40];",
    "huge shift": "type T = [u8; 1 << (1 << 60)];",
    "huge literal": f"type T = [u8; {'9' * 100_000}];",
    "doubling": "type T = D0;" + chain("struct D{n}(D{m}, D{m});", 70) + "type D70 = u8;",
    "doubling generics": "type T = D0<u8>; struct D30<A>(core::marker::PhantomData<A>);"
    + chain("struct D{n}<A>(D{m}<(A,)>, D{m}<[A; 1]>);", 30),
}


@pytest.mark.parametrize("name", RUNAWAY)
def test_runaway_declarations_get_a_quick_unknown(project, name):
    text = f'{RUNAWAY[name]}\nextern "gpu-kernel" fn k(a: T) {{}} fn fine(a: Option<u16>) {{}}'
    started = time.process_time()
    functions = project.explain(text, "k.rs")
    Analysis(project.job(text, "k.rs")).outline()
    assert (passes(functions["k"]), sizes(functions["fine"])) == (["unknown"], [4])
    assert time.process_time() - started < 10


def test_random_edits_never_fail_and_never_depend_on_the_edit_before(project):
    chance = random.Random(0)
    text = CLEAN + "enum E<T = u8> { A(T), B }\nimpl E { fn f(&self, a: [u8; 2 + 1]) -> E {} }\n"
    for _ in range(150):
        start = chance.randrange(len(text))
        edited = (
            text[:start]
            + chance.choice(["", *'{}()<>;:,"#!&', "::"])
            + text[start + chance.randrange(4) :]
        )
        project.functions(text, "k.rs", targets=["gfx942"])
        after_edit = project.functions(edited, "k.rs", targets=["gfx942"])
        project.functions("", "k.rs", targets=["gfx942"])
        assert project.functions(edited, "k.rs", targets=["gfx942"]) == after_edit
        Analysis(project.job(edited, "k.rs", targets=["gfx942"])).outline()
