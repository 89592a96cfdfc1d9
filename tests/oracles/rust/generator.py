"""Random Rust programs: structs, unions, enums, aliases, constants and functions over them."""

import random

from tests.oracles.programs import Declaration, Program

PREAMBLE = (
    "#![no_std]",
    "#![feature(abi_gpu_kernel, f16, f128, never_type, repr_simd, simd_ffi, portable_simd)]",
    "#![allow(warnings, ambiguous_glob_imports)]",
    "use core::{cell::*, ffi::*, marker::PhantomData, mem::*, num::*, ops::*, ptr::NonNull};",
    "use core::{cmp::{Ordering as Order, Reverse}, convert::Infallible, simd, sync::atomic::*};",
    "pub trait Shape {}",
    "pub struct Bytes { length: u16, rest: [u8] }",
)
INTEGERS = [f"{sign}{width}" for sign in "ui" for width in (8, 16, 32, 64, 128, "size")]
COMMON = ["u8", "u8", "u16", "u32", "i32", "u64", "f32", "f32", "f64", "bool", "bool", "char"]
RARE = """
    f16; f128; (); !; Infallible; PhantomData<u64>; [u32; 0]; [u64; 0]; Order; c_long; c_char;
    c_void; fn(u8) -> u8; *const u8; *mut [f32]; &'static u32; &'static mut [u16]; &'static str;
    &'static dyn Shape; *const dyn Shape; &'static Bytes; &'static CStr; NonNull<u8>;
    NonNull<[u8]>; NonZeroU8; NonZeroI16; NonZero<u32>; NonZero<char>; NonZeroU128; NonZeroUsize;
    AtomicU32; AtomicBool; AtomicI64; AtomicPtr<u8>; Ordering; RangeFull; simd::f32x4; simd::u8x4;
    simd::Simd<u16, 3>; core::pin::Pin<&'static u8>
"""
LEAVES = [
    " ".join(each.split()).replace("|", ";") for each in RARE.replace("; 0", "| 0").split(";")
]
WRAPPERS = ["Option"] * 8 + [
    "MaybeUninit",
    "ManuallyDrop",
    "UnsafeCell",
    "Cell",
    "Wrapping",
    "Saturating",
    "Reverse",
    "Range",
    "RangeInclusive",
    "RangeFrom",
    "RangeTo",
    "Bound",
    "ControlFlow",
    "PhantomData",
]
CONDITIONS = (
    'target_arch = "amdgpu"',
    'target_os = "cuda"',
    'not(any(target_vendor = "amd", test))',
    'all(target_pointer_width = "64", target_endian = "little")',
)


def generate(dialect, seed, count):
    generator = _Generator(random.Random(seed))
    declarations = []
    for index in range(count):
        for _ in range(generator.random.choice((0, 1, 1, 2))):
            declarations.append(generator.declaration(f"T{len(declarations)}"))
        declarations.append(generator.function(f"F{index}"))
    return Program(PREAMBLE, tuple(declarations))


class _Generator:
    def __init__(self, source):
        self.random = source
        self.types = []  # Each name, with the kinds of its generic parameters.
        self.constants = []

    def function(self, name):
        pick = self.random.choice
        abi = pick(("gpu-kernel", "gpu-kernel", "C", "Rust"))
        parameters = tuple(f"_: {self.type()}" for _ in range(self.random.randint(0, 5)))
        result = (f" -> {self.type()}",) * (abi != "gpu-kernel" and self.chance(0.8))
        tracked = "#[track_caller] " * (abi == "Rust" and self.chance(0.05))
        frame = f'{tracked}#[unsafe(no_mangle)] pub extern "{abi}" fn {name}($0)$1 {{ loop {{}} }}'
        return Declaration(name, frame, (parameters, result), (", ", ""))

    def declaration(self, name):
        makers = (self.struct, self.enum, self.union, self.vector, self.alias, self.constant)
        (make,) = self.random.choices(makers, (10, 10, 2, 1, 1, 1))
        return make(name)

    def struct(self, name):
        generics, kinds, extra = self.generics(may_be_unsized=True)
        fields = [self.type() for _ in range(self.random.choice((0, 1, 1, 2, 2, 2, 3, 3, 4, 6)))]
        hints = self.hints("C", "C", self.packed(), f"C, {self.packed()}")
        if not extra and self.chance(0.08):
            fields, hints = [self.type(), "PhantomData<u8>"], ("#[repr(transparent)]",)
        parts = [f"{self.condition()}f{index}: {each}" for index, each in enumerate(fields)]
        parts += [f"g{index}: {each}" for index, each in enumerate(extra)]
        self.types.append((name, kinds))
        frame = f"$0 pub struct {name}{generics} {{ $1 }}"
        return Declaration(name, frame, (hints, tuple(parts)), (" ", ", "))

    def union(self, name):
        first = self.type()
        fields = [first] + [self.random.choice((first, "()", self.type())) for _ in range(2)]
        parts = tuple(f"f{index}: ManuallyDrop<{each}>" for index, each in enumerate(fields))
        hints = self.hints("C", self.packed())
        self.types.append((name, ""))
        kept = parts[: self.random.randint(1, 3)]
        return Declaration(name, f"$0 pub union {name} {{ $1 }}", (hints, kept), (" ", ", "))

    def enum(self, name):
        pick = self.random.choice
        integer = pick(INTEGERS)
        has_data = self.chance(0.7)
        generics, kinds, extra = self.generics() if has_data else ("", "", [])
        hints = self.hints("C", integer, *[f"C, {integer}"] * has_data)
        is_typed = any(integer in hint for hint in hints)
        count = pick((0, 1, 2, 2, 2, 3, 3, 4, 5) if has_data else (1, 2, 2, 3, 5, 255, 256, 257))
        shared, variants = self.type(), []
        for index in range(count):
            fields = [
                pick((shared, self.type())) for _ in range(pick((0, 0, 1, 1, 1, 2, 3)) * has_data)
            ]
            variant = f"V{index}({', '.join(fields)})" if fields else f"V{index}"
            if count < 9 and (is_typed or not has_data) and self.chance(0.4):
                variant += f" = {self.discriminant(integer if is_typed else 'isize')}"
            variants.append(self.condition() + variant)
        variants += [f"G{index} {{ g: {each} }}" for index, each in enumerate(extra)]
        self.types.append((name, kinds))
        frame = f"$0 pub enum {name}{generics} {{ $1 }}"
        return Declaration(name, frame, (hints, tuple(variants)), (" ", ", "))

    def discriminant(self, integer):
        small = ["0", "1", "7", "100", "126", "1 << 6"]
        signed = ["-1", "-2", "-128", f"{integer}::MIN"] * integer.startswith("i")
        wide = ["200", "255", "256", "0xffff", "70_000", "0x7fff_fff0"] * (
            integer[1:] not in ("8", "16")
        )
        return self.random.choice([*small, *signed, *wide, f"{integer}::MAX - 9"])

    def vector(self, name):
        element = self.random.choice(("u8", "i16", "i32", "f32", "u64", "f64"))
        packed = ", packed" * self.chance(0.3)
        self.types.append((name, ""))
        lanes = self.random.choice((1, 2, 2, 3, 4, 4, 6, 8))
        return Declaration(name, f"#[repr(simd{packed})] pub struct {name}([{element}; {lanes}]);")

    def alias(self, name):
        aliased = self.type()
        self.types.append((name, ""))
        if self.chance(0.5):
            return Declaration(name, f"pub type {name} = {aliased};")
        module = f"mod m{name[1:]} {{ use super::*; pub type Inner = {aliased}; }}"
        return Declaration(name, f"{module} pub use m{name[1:]}::Inner as {name};")

    def constant(self, name):
        left, right = self.length(), self.random.randint(1, 4)
        value = self.random.choice(
            (
                f"({left} + {right}) * 2 % 7",
                f"({right} << 2) / ({left} + 1)",
                f"size_of::<{self.type()}>() % 5",
                f"core::mem::align_of::<{self.type()}>().min(6)",
                f"(!{right}u8 >> 6) as usize",
                f"(-{right}i32 / 3 + 4) as usize",
                f"if {left} > 2 {{ 1 }} else {{ {right}usize.pow(2) }}",
                f"(u8::BITS as usize).div_ceil({right})",
            )
        )
        self.constants.append(name)
        return Declaration(name, f"pub const {name}: usize = {value};")

    def generics(self, *, may_be_unsized=False):
        """The parameter list, the kinds of its parameters, and fields that use them."""
        choices = [("<A>", "t", ["A"]), ("<A, const N: usize = 2>", "tn", ["[A; N]"])]
        choices += [("<A: ?Sized>", "t", ["A"])] * may_be_unsized
        return self.random.choice(choices) if self.chance(0.2) else ("", "", [])

    def hints(self, *choices):
        hints = [self.random.choice(choices)] * self.chance(0.45)
        if not any("packed" in hint for hint in hints) and self.chance(0.12):
            hints.append(f"align({self.random.choice((1, 2, 4, 8, 8, 16, 16, 32))})")
        return tuple(
            f"#[cfg_attr({self.random.choice(CONDITIONS)}, repr({hint}))]"
            if self.chance(0.1)
            else f"#[repr({hint})]"
            for hint in hints
        )

    def packed(self):
        return self.random.choice(("packed", "packed(2)", "packed(4)", "packed(8)"))

    def condition(self):
        return f"#[cfg({self.random.choice(CONDITIONS)})] " if self.chance(0.03) else ""

    def type(self, depth=0):
        pick, roll = self.random.choice, self.random.random()
        if roll < 0.3 and self.types and depth < 3:
            name, kinds = pick(self.types[-12:])
            arguments = [self.type(depth + 2)] * bool(kinds)
            arguments += [f"{{ {self.length()} }}"] * ("n" in kinds and self.chance(0.7))
            return f"{name}<{', '.join(arguments)}>" if arguments else name
        if roll < 0.64 or depth > 1:
            return pick(COMMON if self.chance(0.75) else INTEGERS)
        if roll < 0.76:
            return pick(LEAVES)
        inner = self.type(depth + 1)
        if roll < 0.87:
            return f"{pick(WRAPPERS)}<{inner}>"
        if roll < 0.92:
            return f"[{inner}; {self.length()}]"
        if roll < 0.94:
            return f"Result<{inner}, {self.type(depth + 1)}>"
        return f"({inner}, {', '.join(self.type(depth + 1) for _ in range(pick((0, 1, 1, 2, 3))))})"

    def length(self):
        if self.constants and self.chance(0.2):
            return self.random.choice(self.constants[-4:])
        return self.random.choice((0, 1, 1, 2, 3, 4, 5, 8))

    def chance(self, probability):
        return self.random.random() < probability
