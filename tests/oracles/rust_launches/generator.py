"""Writes cudarc programs in which every number is 3, and kernels that take random types."""

from typing import NamedTuple

C_TYPES = {
    "u8": "unsigned char",
    "i16": "short",
    "i32": "int",
    "u32": "unsigned",
    "f32": "float",
    "i64": "long long",
    "u64": "unsigned long long",
    "usize": "size_t",
    "f64": "double",
}

# `@` is a new name, `T` a type, `U` another, and `#` a literal without a suffix.
_VALUES = (
    ("", "#"),
    ("let @ = 3T;", "@"),
    ("let @ = #;", "@"),
    ("let @ = #; let _ = @ as U;", "@"),
    ("let @: T = #;", "@"),
    ("let @ = 3U as T;", "@"),
    ("let @ = 1U; let @ = @ as T + 2T;", "@"),
    ("let @ = 3; let _ = vec![0u8; @];", "@"),
    ("let @ = [0U; 3].len();", "@"),
    ("let (_, (@, _)) = (1U, (3T, 0));", "@"),
    ("let @ = if flag { # } else { 3T };", "@"),
    ("let @ = match flag { true => 3T, _ => return Ok(()) };", "@"),
    ("let mut @ = 0T; for _ in 0..3 { @ += 1T; }", "@"),
    ("let @ = vec![3T; 2];", "@[1]"),
    ("let @ = Some(3T).unwrap_or(#);", "@"),
    ("let @ = same(3T);", "@"),
    ("let @ = same::<T>(#);", "@"),
    ("let @ = sizes.get_T()?;", "@"),
    ("let Sizes { of_T: @, .. } = *sizes;", "@"),
    ("let @ = Holder { value: 3T };", "@.value"),
    ("let @ = (|v: U| v as T)(3U);", "@"),
    ("let @ = <T as Three>::THREE;", "@"),
    ("", "sizes.of_T"),
    ("", "THREE_T"),
)
# A later use decides the type, so only a wrong kind need be found.
_VAGUE_VALUES = (("let @ = #; let _: T = @;", "@"), ("let @ = #; let _ = @ * sizes.of_T;", "@"))
_BUFFERS = (
    "let @ = stream.alloc_zeros::<T>(4)?;",
    "let @ = stream.memcpy_stod(&[3T, #])?;",
    "let @: CudaSlice<T> = stream.alloc_zeros(4)?;",
)
_NAMES = ('"k_N"', '&format!("k_{}", N)', "&named(N)", 'concat!("k_", N)')
_PUSHES = (
    "b.arg(&A);",
    "push!(b, A);",
    "add(&mut b, &A);",
    "if flag { b.arg(&A); } else { return Ok(()); }",
    "for each in [&A] { b.arg(each); }",
    "let r = &mut b; r.arg(&A);",
)
_START = """#![allow(warnings)]
use cudarc::{driver::*, nvrtc::Ptx};
use std::sync::Arc;
macro_rules! push { ($b:ident, $a:expr) => { let held = &$a; $b.arg(held); } }
fn add<'a, V: DeviceRepr>(b: &mut LaunchArgs<'a>, v: &'a V) { b.arg(v); }
fn same<V>(v: V) -> V { v }
fn named(n: u32) -> String { format!("k_{n}") }
struct Holder<V> { value: V }
trait Three { const THREE: Self; }
"""
_FOR_EACH_TYPE = """const THREE_T: T = 3T;
impl Three for T { const THREE: Self = 3T; }
impl Sizes { fn get_T(&self) -> Result<T, DriverError> { Ok(self.of_T) } }
"""
_PARAMETERS = "stream: &Arc<CudaStream>, module: &Arc<CudaModule>, sizes: &Sizes, flag: bool"


class Case(NamedTuple):
    source: str  # One line.
    takes: list[str]  # The kernel's types in Rust's words, with `*` before a pointer's.
    is_vague: bool


def make_case(random, number):
    before, values, takes, is_vague = [], [], [], False
    is_faulty = random.random() < 0.6
    for index in range(random.randint(1, 4)):
        own, other = random.choices(list(C_TYPES), k=2)
        statement, value = random.choice(_VALUES + _VAGUE_VALUES)
        if is_buffer := random.random() < 0.2:
            statement, value = random.choice(_BUFFERS), "@"
        is_vague |= (statement, value) in _VAGUE_VALUES
        words = {"@": f"v{index}", "T": own, "U": other, "#": "3.0" if own[0] == "f" else "3"}
        before.append(_filled(statement, words))
        push = "b.arg(&A);" if is_buffer else random.choice(_PUSHES)
        is_bare = value == "#" or statement.startswith("let @ = #;")
        is_vague |= is_bare and ".arg(&A)" not in push  # The function or the macro might decide.
        values.append((push, _filled(value, words)))
        takes.append("*" * is_buffer + (other if is_faulty and random.random() < 0.4 else own))
    takes += ["i32"] * (random.random() < 0.1)
    name = random.choice(_NAMES).replace("N", str(number))
    if random.random() < 0.3:
        chain = "".join(f".arg(&{value})" for _, value in values)
        launch = f"unsafe {{ stream.launch_builder(&f){chain}.launch(shape) }}?;"
    else:
        pushes = " ".join(push.replace("A", value) for push, value in values)
        launch = f"let mut b = stream.launch_builder(&f); {pushes} unsafe {{ b.launch(shape) }}?;"
    source = (
        f"fn case_{number}({_PARAMETERS}) -> Result<(), DriverError> {{ {' '.join(before)} "
        f"let f = module.load_function({name})?; let shape = LaunchConfig::for_num_elems(1); "
        f"{launch} Ok(()) }}"
    )
    return Case(source, takes, is_vague)


def host_program(cases):
    typed = "".join(_filled(_FOR_EACH_TYPE, {"T": each}) for each in C_TYPES)
    fields = ", ".join(f"of_{each}: {each}" for each in C_TYPES)
    values = ", ".join(f"of_{each}: 3{each}" for each in C_TYPES)
    calls = " ".join(f"case_{n}(&stream, &module, &sizes, true)?;" for n in range(len(cases)))
    main = f"""struct Sizes {{ {fields} }}
fn main() -> Result<(), DriverError> {{
    let (context, sizes) = (CudaContext::new(0)?, Sizes {{ {values} }});
    let stream = context.default_stream();
    let module = context.load_module(Ptx::from_src(include_str!("kernels.ptx")))?;
    {calls} Ok(())
}}
"""
    return _START + typed + main + "".join(f"{each.source}\n" for each in cases)


def kernels(cases):
    def parameter(name):
        return C_TYPES[name.lstrip("*")] + "*" * name.startswith("*")

    listed = (", ".join(map(parameter, each.takes)) for each in cases)
    return "".join(f'extern "C" __global__ void k_{n}({e}) {{}}\n' for n, e in enumerate(listed))


def _filled(template, words):
    kept = template.replace("THREE", "\0").replace("Three", "\1")
    return kept.translate(str.maketrans({**words, "\0": "THREE", "\1": "Three"}))
