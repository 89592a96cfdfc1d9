"""Seeded random programs in the C family.

It aims at valid code but does not insist: the judge drops what the compiler rejects.
"""

import random

from tests.oracles.programs import Declaration, Program

INTEGERS = [
    *("char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned"),
    *("long", "unsigned long"),
]
SINGLE_SOURCE_PREAMBLE = (
    "#ifndef __global__",
    "#define __global__ __attribute__((global))",
    "#define __device__ __attribute__((device))",
    "#define __host__ __attribute__((host))",
    "#endif",
)
OPENCL_PREAMBLE = (
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
    "#pragma OPENCL EXTENSION __cl_clang_bitfields : enable",
    "#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable",
)
IMAGES = ["image1d_t", "image1d_array_t", "image1d_buffer_t", "image2d_t", "image2d_array_t"]
IMAGES += ["image2d_depth_t", "image2d_array_depth_t", "image2d_msaa_t", "image3d_t"]
NOT_IN_OPENCL_KERNELS = {"bool", "size_t", "float *", "void *", "private float *", "private void *"}


def generate(dialect, seed, functions):
    """`dialect` is hip, cuda, nvcc, cl, c or c++."""
    return Generator(dialect, seed).program(functions)


class Generator:
    def __init__(self, dialect, seed):
        self.random = random.Random(f"{dialect} {seed}")
        self.dialect = dialect
        self.is_opencl = dialect == "cl"
        self.is_cxx = dialect not in ("cl", "c")
        self.is_single_source = dialect in ("hip", "cuda", "nvcc")
        self.device = "__device__ " if self.is_single_source else ""
        self.both = "__host__ __device__ " if self.is_single_source else ""
        self.declarations = []
        self.aliases, self.records, self.classes, self.outermost = [], [], [], []
        self.weights = {}  # A rough size of each record, to keep nesting in bounds.
        self.members = 0

    def program(self, functions):
        for _ in range(12 + functions // 6):
            self.add_alias()
        for _ in range(8 + functions // 2):
            self.add_record()
        for index in range(functions):
            self.add_function(f"F{index}")
        preamble = SINGLE_SOURCE_PREAMBLE * self.is_single_source + OPENCL_PREAMBLE * self.is_opencl
        return Program(preamble, tuple(self.declarations))

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def fresh_type(self):
        return f"T{len(self.declarations)}"

    def integer(self):
        wider = ["bool"] if self.is_opencl else ["long long", "bool" if self.is_cxx else "_Bool"]
        return self.pick(*INTEGERS, *wider)

    def scalar(self):
        roll = self.random.random()
        if roll < 0.42:
            return self.integer()
        if roll < 0.62:
            return self.pick("float", "float", "double")
        if roll < 0.72:
            spaces = ("global ", "global ", "local ", "constant ", "private ", "")
            return (self.pick(*spaces) if self.is_opencl else "") + self.pick("float *", "void *")
        if roll < 0.8 or not self.aliases:
            return self.pick(*self.rare_scalars())
        return self.pick(*self.aliases)

    def rare_scalars(self):
        if self.is_opencl:
            lanes = self.pick(2, 3, 4, 8, 16)
            vectors = [f"{base}{lanes}" for base in ("char", "short", "float", "half", "double")]
            return ["half", "size_t", *vectors]
        rare = ["__int128", "unsigned __int128", "long double"]
        if self.dialect == "nvcc":
            bases = ("char", "ushort", "int", "float", "double", "longlong")
            rare += ["dim3", *(f"{base}{self.pick(1, 2, 3, 4)}" for base in bases)]
        else:
            bits = self.pick(2, 7, 8, 17, 31, 32, 33, 64, 65, 96, 128, 129, 200, 256)
            rare += ["_Float16", "__bf16", f"_BitInt({bits})", f"unsigned _BitInt({bits})"]
            rare += [f"_Complex {self.pick('float', 'double', 'char', 'short', 'int')}"]
        if self.is_cxx:
            rare += ["wchar_t", "char8_t", "char16_t", "char32_t", "decltype(nullptr)"]
        return rare

    def add_alias(self):
        name = self.fresh_type()
        lane = self.pick("char", "short", "int", "long", "float", "double", "_Float16", "__bf16")
        wide, narrow = self.pick("0", "-1", "0x80000000", "1L << 40"), self.pick(1, -1, 300)
        options = [
            f"typedef enum {{ {name}_a = {wide} }} {name};",
            f"typedef enum __attribute__((packed)) {{ {name}_a = {narrow} }} {name};",
            f"typedef {self.integer()} {name} __attribute__((aligned({self.pick(1, 2, 8, 16)})));",
        ]
        if self.dialect != "nvcc":
            lanes = self.pick(2, 3, 4, 8, 16) if self.is_opencl else self.pick(1, 2, 3, 4, 5, 8, 16)
            options += [f"typedef {lane} {name} __attribute__((ext_vector_type({lanes})));"] * 3
            options.append(
                f"typedef {lane} {name} __attribute__((vector_size({self.pick(8, 32)})));"
            )
        if not self.is_opencl:
            options.append(f"typedef void (*{name})(int);")
        if self.dialect not in ("cl", "nvcc"):
            space = self.pick(1, 3, 4, 5)
            options.append(f"typedef __attribute__((address_space({space}))) int *{name};")
            options.append(f"typedef _Atomic({self.pick('int', 'char', 'double')}) {name};")
        if self.is_cxx:
            options += [
                f"enum class {name} : {self.integer()} {{}};",
                f"enum {name} : {self.integer()} {{}};",
                f"struct {name}_c {{ int m; }}; typedef int {name}_c::*{name};",
                f"struct {name}_c {{ int m; }}; typedef void ({name}_c::*{name})();",
            ]
        self.declarations.append(Declaration(name, self.pick(*options)))
        self.aliases.append(name)

    def nested(self, among):
        light = [name for name in among[-25:] if self.weights[name] < 40]
        if not light:
            return None
        chosen = self.pick(*light)
        self.weight += self.weights[chosen]
        return chosen

    def field(self, depth=0):
        self.members += 1
        self.weight += 1
        name = f"m{self.members}"
        roll = self.random.random()
        if roll < self.bit_field_share:
            width = self.pick(0, 1, 1, 3, 7, 8, 8, 9, 15, 16, 17, 24, 31, 32, 33, 40, 57, 64)
            fitting = [t for t, bits in BIT_FIELD_TYPES if bits >= width or self.chance(0.01)]
            label = name if width and self.chance(0.85) else ""
            return f"{self.pick(*fitting)} {label} : {width};"
        if roll > 0.96 and depth == 0:
            inner = " ".join(self.field(1) for _ in range(self.pick(1, 2, 3)))
            return f"{self.pick('struct', 'union')} {{ {inner} }};"
        record = self.chance(0.3) and self.nested(self.records)
        type_ = record or self.scalar()
        suffix = prefix = ""
        if self.chance(0.2):
            count = self.pick(1, 1, 2, 3, 4, 5, 7, 13, 16) if not record else self.pick(1, 2, 3)
            suffix = f"[{0 if self.chance(0.06) else count}]" + "[2]" * self.chance(0.1)
            self.weight += count * (self.weights[record] if record else 1) // 2
        if self.chance(0.05):
            suffix += f" __attribute__(({self.pick('packed', 'aligned(8)', 'aligned(16)')}))"
        if self.is_cxx and depth == 0:
            if record and self.chance(0.3):
                prefix = "[[no_unique_address]] "
            elif self.chance(0.06):
                prefix = self.pick("const ", "mutable ", "private: ", "protected: ", "static ")
            elif not suffix and self.chance(0.04):
                name, suffix = self.pick((f"&{name}", ""), (f"&&{name}", ""), (name, " = {}"))
        return f"{prefix}{type_} {name}{suffix};"

    def special_members(self, name):
        both = self.both
        provided = [
            f"{both}{name}(int) {{}}",
            f"{both}{name}(int);",
            f"{both}~{name}() {{}}",
            f"{both}{name}(const {name} &);",
            f"{both}{name}({name} &&);",
            f"{both}{name} &operator=(const {name} &);",
            f"{both}{name} &operator=({name} &&);",
            f"template <class U> {both}{name}(U *);",
            f"template <class U> {both}{name}(U &&, int = 0);",
            f"{both}virtual void method() {{}}",
            f"{both}void helper() {{}}",
        ]
        stated = [
            f"{head} = {self.pick('default', 'default', 'delete')};"
            for head in (f"{name}()", f"{name}(const {name} &)", f"{name}({name} &&)")
        ]
        stated += [f"~{name}() = default;", f"{name} &operator=(const {name} &) = delete;"]
        return [
            "public: " + text for text in self.random.sample(provided + stated, self.pick(1, 1, 2))
        ]

    def add_record(self):
        name = self.fresh_type()
        keyword = self.pick(*["struct"] * 6, "union", "class" if self.is_cxx else "struct")
        self.weight = 0
        self.bit_field_share = self.pick(0, 0, 0, 0.1, 0.7)
        members = [self.field() for _ in range(self.pick(0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 7, 10))]
        is_flexible = keyword != "union" and members and self.chance(0.03)
        attributes = ["__attribute__((packed))"] * self.chance(0.1)
        attributes += [f"__attribute__((aligned({self.pick(2, 4, 8, 16, 32, 64)})))"] * self.chance(
            0.1
        )
        if self.dialect != "nvcc":
            attributes += ["__attribute__((ms_struct))"] * self.chance(0.02)
        bases = []
        if self.is_cxx:
            members += self.special_members(name) if self.chance(0.25) else []
            if self.dialect != "nvcc" and self.chance(0.04):
                attributes.append("__attribute__((trivial_abi))")
            for _ in range(self.pick(0, 0, 0, 0, 1, 1, 2, 3) * (keyword != "union")):
                if base := self.nested(self.classes):
                    bases.append("virtual " * self.chance(0.08) + f"public {base}")
            bases = list({base.split()[-1]: base for base in bases}.values())
        elif keyword == "union" and self.chance(0.4):
            attributes.append("__attribute__((transparent_union))")
            first = (self.chance(0.5) and self.nested(self.records)) or self.scalar()
            members = [f"{first} m0;", f"{self.pick(first, self.scalar())} m1;"]
        members += [f"{self.scalar()} tail[];"] * bool(is_flexible)

        if not self.is_cxx:
            frame = f"typedef {keyword} $0 {name}_s {{ $1 }} {name};"
        elif self.chance(0.15):
            members = [member.replace(name, f"{name}_t") for member in members]
            first = "A a;" * self.chance(0.5)
            frame = (
                f"template <class A> {keyword} $0 {name}_t : $2 {{ public: {first} $1 }};"
                f" typedef {name}_t<{self.scalar()}> {name};"
            )
        else:
            frame = f"{keyword} $0 {name} : $2 {{ public: $1 }};"
        if self.chance(0.06):
            frame = f'_Pragma("pack(push, {self.pick(1, 2, 4)})") {frame} _Pragma("pack(pop)")'
        lists = (tuple(attributes), tuple(members), tuple(bases))
        self.declarations.append(Declaration(name, frame, lists, (" ", " ", ", ")))
        self.weights[name] = self.weight
        self.outermost.append(name)
        if not is_flexible or self.chance(0.2):
            self.records.append(name)
            self.classes += [name] * (keyword != "union" and not is_flexible)

    def parameter(self, is_kernel):
        if self.chance(0.5):
            return self.pick(*self.outermost) + " &" * (self.is_cxx and self.chance(0.05))
        if self.is_opencl and self.chance(0.15):
            access = self.pick("read_only", "write_only", "read_write")
            handles = ["sampler_t", f"{access} {self.pick(*IMAGES)}", "queue_t"]
            handles += [f"{self.pick('read_only', 'write_only')} pipe int"]
            return self.pick(
                *handles, *(() if is_kernel else ("event_t", "clk_event_t", "reserve_id_t"))
            )
        type_ = self.scalar()
        while self.is_opencl and is_kernel and type_ in NOT_IN_OPENCL_KERNELS:
            type_ = self.scalar()
        return type_

    def add_function(self, name):
        is_kernel = self.chance(0.4)
        count = self.pick(0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 12)
        parameters = [f"{self.parameter(is_kernel)} p{index}" for index in range(count)]
        result = self.pick("void", self.scalar(), self.pick(*self.outermost))
        if is_kernel:
            marker = {"cl": "kernel"}.get(self.dialect, "__attribute__((device_kernel))")
            frame = f"{'__global__' if self.is_single_source else marker} void {name}($0) {{}}"
        elif self.is_cxx and self.chance(0.15):
            frame = self.member_function(name, result)
        else:
            parameters += ["..."] * (count > 0 and self.chance(0.05))
            frame = f"{self.device}{result} {name}($0) {{}}"
        self.declarations.append(Declaration(name, frame, (tuple(parameters),), (", ",)))

    def member_function(self, owner, result):
        prefix, result, name, suffix = self.pick(
            ("", result, "method", ""),
            ("", result, "method", " const"),
            ("static ", result, "method", ""),
            ("", result, "operator()", ""),
            ("", "", owner, ""),
        )
        return (
            f"struct {owner} {{ int m; {prefix}{self.device}{result} {name}($0){suffix}; }};"
            f" {self.device}{result} {owner}::{name}($0){suffix} {{}}"
        )


BIT_FIELD_TYPES = [("char", 8), ("unsigned short", 16), ("int", 32), ("unsigned", 32), ("long", 64)]
