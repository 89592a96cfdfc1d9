"""Random types and functions, made both with the library's builders and as source text."""

import random
import re
from contextlib import suppress

from gpu_abi import CBuilder, DBuilder, InvalidTypeError, NotModelledError, RustBuilder
from tests.oracles import c_family
from tests.oracles.compilers import ask, run
from tests.oracles.d import family as d_family
from tests.oracles.judge import differences
from tests.oracles.predictions import facts_of
from tests.oracles.rust.family import layout_facts

ALIGNS = (1, 2, 4, 8, 16, 32)


class BuiltProgram:
    """A subclass says how its language writes each thing. What a builder refuses is left out."""

    def __init__(self, configuration, seed, count):
        self.configuration, self.random = configuration, random.Random(seed)
        self.lines, self.functions, self.records = list(self.PREAMBLE), {}, {}
        self.leaves = dict(self.make_leaves())
        for number in range(count):
            with suppress(InvalidTypeError, NotModelledError):
                self.add_record(f"T{number}")
            with suppress(InvalidTypeError, NotModelledError):
                self.add_function(f"F{number}", is_kernel=self.random.random() < 0.5)

    def maybe(self, chance, choices=(True,)):
        return self.random.choice(choices) if self.random.random() < chance else None

    def pick(self, record_chance):
        """A type's name, and what was built for it."""
        small = [(name, built) for name, built in self.records.items() if built.size <= 200]
        is_record = small and self.maybe(record_chance)
        return self.random.choice(small[-12:] if is_record else list(self.leaves.items()))

    def pick_member(self):
        name, built = self.pick(0.2)
        count = self.maybe(0.2, (1, 2, 3, 5))
        return (
            (self.array_name(name, count), self.builder.array(built, count))
            if count
            else (name, built)
        )

    def pick_signature(self, is_kernel):
        parameters = {f"p{index}": self.pick(0.7) for index in range(self.random.randint(1, 4))}
        return parameters, None if is_kernel or self.maybe(0.3) else self.pick(0.7)

    def classify(self, name, is_kernel, parameters, result, **options):
        built = {label: each for label, (_, each) in parameters.items()}
        if is_kernel:
            self.functions[name] = self.builder.kernel(name, built)
        else:
            self.functions[name] = self.builder.function(
                name, built, result and result[1], **options
            )

    @property
    def text(self):
        return "\n".join(self.lines) + "\n"

    def mismatches(self, tally):
        answers = ask(self.configuration, self.text)
        return [
            f"{name}: {difference}"
            for name, function in self.functions.items()
            for difference in differences(
                facts_of(function) | self.more_facts(function), answers[name], tally
            )
        ]


class CProgram(BuiltProgram):
    PREAMBLE = ("#pragma OPENCL EXTENSION cl_khr_fp16 : enable",)

    def make_leaves(self):
        compiler, dialect, target, host, _ = self.configuration
        language = {"cl": "opencl", "nvcc": "cuda"}.get(dialect, dialect)
        build = self.builder = CBuilder(language, target, compiler=compiler, host=host)
        names = ["char", "unsigned char", "short", "int", "unsigned int", "long", "float", "double"]
        names += ["unsigned long long", "bool"] * (dialect != "cl")
        names += ["half"] * (dialect == "cl" and not build.toolchain.target.sm)
        names += ["__int128"] * (dialect != "cl" and build.toolchain.target.has_int128)
        names += ["_Float16"] * (dialect not in ("cl", "nvcc"))
        self.lines += ["#define bool _Bool"] * (dialect == "c")
        yield from ((name, build.scalar(name)) for name in names)
        for space in ("global", "local", "constant") if dialect == "cl" else (None,):
            yield f"{space or ''} void *", build.pointer(space)
        for index in range(6 * (dialect != "nvcc")):
            lane, count = self.random.choice(names[:8]), self.random.choice((2, 3, 4, 8, 16))
            with suppress(NotModelledError):
                yield f"V{index}", build.vector(build.scalar(lane), count)
                self.lines += [
                    f"typedef {lane} V{index} __attribute__((ext_vector_type({count})));"
                ]

    def array_name(self, name, count):
        self.lines.append(f"typedef {name} A{len(self.lines)}[{count}];")
        return f"A{len(self.lines) - 1}"

    def add_record(self, name):
        build, fields, texts = self.builder, [], []
        for index in range(self.random.choice((0, 1, 1, 2, 3, 3, 4, 5, 7))):
            label, (written, built), suffix = f"f{index}", self.pick_member(), ""
            if self.configuration.dialect != "cl" and self.maybe(0.3):
                written = self.random.choice(("char", "short", "unsigned int", "long"))
                width = self.random.randint(1, build.scalar(written).size * 8)
                if self.maybe(0.25):
                    label, width = "", self.random.choice((0, width))
                built, suffix = build.bit_field(build.scalar(written), width), f": {width}"
            elif align := self.maybe(0.1, ALIGNS):
                built, suffix = build.aligned(built, align), f"__attribute__((aligned({align})))"
            fields.append((label, built))
            texts.append(f"{written} {label} {suffix};")
        keyword = "union" if self.maybe(0.2) else "struct"
        align, packed, pack = (
            self.maybe(0.15, ALIGNS),
            self.maybe(0.15),
            self.maybe(0.15, ALIGNS[:5]),
        )
        built = getattr(build, keyword)(name, fields, align=align, packed=bool(packed), pack=pack)
        attributes = ", ".join([f"aligned({align})"] * bool(align) + ["packed"] * bool(packed))
        self.records[name] = built
        claims = [f"sizeof({name}) == {built.size}", f"__alignof__({name}) == {built.align}"]
        whole = (field for field in built.type.fields if field.bit_width is None)
        claims += [f"__builtin_offsetof({name}, {f.name}) == {f.bit_offset // 8}" for f in whole]
        self.lines += [
            f"#pragma pack({pack or ''})",
            f"typedef {keyword} __attribute__(({attributes})) {name} {{ {' '.join(texts)} }} {name};",
            "#pragma pack()",
            *(f"typedef char holds{name}_{n}[{claim} ? 1 : -1];" for n, claim in enumerate(claims)),
        ]

    def add_function(self, name, is_kernel):
        dialect = self.configuration.dialect
        is_kernel = is_kernel and dialect not in ("c", "c++")
        parameters, result = self.pick_signature(is_kernel)
        self.classify(name, is_kernel, parameters, result)
        marks = {"cl": "kernel" * is_kernel, "c": "", "c++": 'extern "C"'}
        mark = marks.get(
            dialect, f'extern "C" __attribute__(({"global" if is_kernel else "device"}))'
        )
        listed = ", ".join(f"{written} {label}" for label, (written, _) in parameters.items())
        self.lines.append(f"{mark} {result[0] if result else 'void'} {name}({listed}) {{}}")

    def more_facts(self, _function):
        return {}

    def misplaced_bits(self, folder):
        """`offsetof` does not reach a bit-field, but clang's own listing does."""
        source = folder / self.configuration.file_name
        source.write_text(self.text)
        command = c_family.clang_command(self.configuration, source)
        listing = run([*command, "-fsyntax-only", "-fdump-record-layouts-simple"])
        found = dict(re.findall(r"(?s)Type: \w+ (T\d+)\n.*?FieldOffsets: (\[.*?\])", listing))
        ours = {n: str([f.bit_offset for f in t.type.fields]) for n, t in self.records.items()}
        return {name: (ours[name], found[name]) for name in ours if ours[name] != found[name]}


class RustProgram(BuiltProgram):
    PREAMBLE = ("#![no_std]", "#![feature(abi_gpu_kernel)]", "#![allow(warnings)]")

    def make_leaves(self):
        build = self.builder = RustBuilder(self.configuration.target, compiler="rustc-1.95")
        for name in (
            "u8",
            "i8",
            "i16",
            "u32",
            "i64",
            "u128",
            "usize",
            "f32",
            "f64",
            "bool",
            "char",
        ):
            yield name, build.scalar(name)
        yield "*mut u8", build.pointer()
        yield "&'static u8", build.reference()
        yield "&'static [u8]", build.slice()

    def array_name(self, name, count):
        return f"[{name}; {count}]"

    def pick_fields(self, most):
        picked = {f"f{index}": self.pick_member() for index in range(self.random.randint(0, most))}
        text = ", ".join(f"{label}: {written}" for label, (written, _) in picked.items())
        return f"{{ {text} }}", {label: built for label, (_, built) in picked.items()}

    def add_record(self, name):
        keyword = self.random.choice(("struct", "struct", "struct", "union", "enum"))
        if keyword == "enum":
            hints = [self.random.choice(("Rust", "Rust", "C", "u8", "i32"))]
            variants = {
                f"V{index}": self.pick_fields(2) for index in range(self.random.randint(1, 3))
            }
            body = f"{{ {', '.join(label + text for label, (text, _) in variants.items())} }}"
            built = self.builder.enum(
                name, {v: each for v, (_, each) in variants.items()}, repr=hints[0]
            )
        else:
            hints, (body, fields) = [self.random.choice(("Rust", "C"))], self.pick_fields(5)
            align, pack = self.maybe(0.15, ALIGNS[1:5]), self.maybe(0.15, ALIGNS[:4])
            built = getattr(self.builder, keyword)(
                name, fields, repr=hints[0], align=align, pack=pack
            )
            hints += [f"align({align})"] * bool(align) + [f"packed({pack})"] * bool(pack)
        self.records[name] = built
        self.lines.append(
            f"#[derive(Clone, Copy)] #[repr({', '.join(hints)})] pub {keyword} {name} {body}"
        )

    def add_function(self, name, is_kernel):
        parameters, result = self.pick_signature(is_kernel)
        abi = self.random.choice(("Rust", "C"))
        self.classify(name, is_kernel, parameters, result, abi=abi)
        listed = ", ".join(f"_: {written}" for written, _ in parameters.values())
        head = f'extern "{"gpu-kernel" if is_kernel else abi}" fn {name}({listed})'
        self.lines.append(
            f"#[unsafe(no_mangle)] pub {head}{f' -> {result[0]}' if result else ''} {{ loop {{}} }}"
        )

    def more_facts(self, function):
        return layout_facts(function.signature.parameters, function.signature.result)


class DProgram(BuiltProgram):
    PREAMBLE = ("@compute(CompileFor.deviceOnly) module program;", "import ldc.dcompute;")

    def make_leaves(self):
        compiler, _, target, host, _ = self.configuration
        build = self.builder = DBuilder(target, compiler=compiler, host=host)
        for name in ("ubyte", "byte", "short", "uint", "long", "size_t", "float", "double", "bool"):
            yield name, build.scalar(name)
        yield "float*", build.pointer()
        # LDC 1.30's back end crashes on some uses of the other spaces.
        others = ("shared", "constant", "private") * (compiler != "ldc-1.30")
        for space in ("global", "generic", *others):
            yield f"{space.title()}Pointer!float", build.pointer(space)

    def array_name(self, name, count):
        return f"{name}[{count}]"

    def add_record(self, name):
        fields, texts = {}, []
        for index in range(self.random.randint(0, 5)):
            (written, built), align = self.pick_member(), self.maybe(0.15, ALIGNS)
            fields[f"f{index}"] = self.builder.aligned(built, align) if align else built
            texts.append(f"{f'align({align})' if align else ''} {written} f{index};")
        keyword, align = "union" if self.maybe(0.2) else "struct", self.maybe(0.15, ALIGNS)
        self.records[name] = getattr(self.builder, keyword)(name, fields, align=align)
        self.lines.append(
            f"{f'align({align})' if align else ''} {keyword} {name} {{ {' '.join(texts)} }}"
        )

    def add_function(self, name, is_kernel):
        parameters, result = self.pick_signature(is_kernel)
        self.classify(name, is_kernel, parameters, result)
        mark = "@kernel" if self.configuration.compiler == "ldc-1.30" else "@kernel()"
        listed = ", ".join(f"{written} {label}" for label, (written, _) in parameters.items())
        body = "typeof(return) value = void; return value;" if result else ""
        head = f'pragma(mangle, "{name}") {mark * is_kernel} {result[0] if result else "void"}'
        self.lines.append(f"{head} {name}({listed}) {{ {body} }} alias A{name[1:]} = {name};")

    def more_facts(self, function):
        return d_family.more_facts(function)


def built_program(configuration, seed, count):
    kind = {"rust": RustProgram, "d": DProgram, "d-1.30": DProgram}.get(
        configuration.dialect, CProgram
    )
    return kind(configuration, seed, count)
