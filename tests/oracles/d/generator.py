"""Random DCompute modules. Function `F7` is also reachable as `A7`, for the layout probe."""

import random
import re

from tests.oracles.programs import NAME, Declaration, Program

PREAMBLE = (
    "@compute(CompileFor.deviceOnly) module program;",
    "import ldc.dcompute, core.simd;",
    "version = Chosen;",
    # LDC's check of `@compute` code fails on branches that are not taken. It skips every `else`.
    "version (none) {} else:",
)
INTEGERS = ["byte", "ubyte", "short", "ushort", "int", "uint", "long", "ulong"]
SCALARS = [*INTEGERS, "bool", "char", "wchar", "dchar", "float", "double", "float", "size_t"]
RARE = [
    "ptrdiff_t",
    "string",
    "wstring",
    "typeof(null)",
    "void*",
    "Variable!(AddrSpace.Global, short)",
    "void[3]",
]
VECTORS = ["float4", "int2", "double2", "ubyte16", "short4", "__vector(float[8])", "long4"]
SPACES = ["Private", "Global", "Global", "Global", "Shared", "Constant", "Generic"]
VERSIONS = ["Chosen", "Other", "LDC", "Windows", "linux", "X86_64", "AArch64", "D_LP64", "none"]
OPERATORS = ["+", "-", "*", "|", "&", "^", "+", "*"]
RUNS_CODE = [
    "~this() nothrow {}",
    "this(this) nothrow {}",
    "this(ref return scope typeof(this) other) nothrow {}",
    "this(ref const NAME other, int more = 1) nothrow {}",
]
NOT_POD = [*RUNS_CODE, "@disable this(this);", "@disable this(this);"]
HARMLESS = [
    "this(int value) nothrow {}",
    "this(ref NAME other, int more) nothrow {}",
    "this()(ref long other) nothrow {}",
    "enum limit = 3;",
    "alias Self = NAME;",
    "int get() const { return 1; }",
    "static assert(true);",
    "public:",
]
FUNCTION_ATTRIBUTES = ["pure", "nothrow", "@nogc", "@safe", "@trusted", "@system"]


def generate(dialect, seed, count):
    generator = _Generator(random.Random(f"{dialect}{seed}"), is_old=dialect == "d-1.30")
    declarations = []
    for index in range(count):
        if index % 2 == 0:
            declarations.append(generator.definition(f"T{index}"))
        declarations.append(generator.function(index))
    return Program(PREAMBLE, tuple(declarations))


class _Generator:
    def __init__(self, source, *, is_old):
        self._pick = source.choice
        self._random = source
        self._kernel = "@kernel" if is_old else "@kernel()"
        self._is_old = is_old
        self._types, self._templates, self._constants = [], [], []
        self._running_code = set()
        self._aliases = set()  # Those that may stand for a DCompute pointer.
        self._fields = 0

    def definition(self, name):
        kinds = [self._struct] * 12 + [self._template] * 3
        kinds += [self._enum, self._enum_of, self._nested, self._alias, self._constant]
        declared = self._pick(kinds)(name)
        if self._runs_code(declared.text) or any(
            member.replace("NAME", name) in declared.text for member in RUNS_CODE
        ):
            self._running_code.add(name)
        return declared

    def function(self, index):
        name, is_kernel = f"F{index}", self._chance(0.5)
        shape = self._pick(["plain"] * 8 + ["member", "static", "template"])
        shape = "static" if shape == "member" and is_kernel else shape
        extra = ["U"] if shape == "template" else []
        count = self._pick([1, 1, 2, 3, 3, 4, 6] + [0] * (not is_kernel))
        parameters = [self._parameter(f"p{i}", extra) for i in range(count)]
        if self._chance(0.03):
            parameters.append(f"{self._type(1)}[] rest...")
        # LDC crashes on any `return` from a function that must destroy a parameter.
        is_void = is_kernel or self._runs_code(" ".join(parameters)) or self._chance(0.2)
        result = "void" if is_void else self._type(0, extra)
        body = "" if result == "void" else "typeof(return) value = void; return value;"
        if body and self._chance(0.06):
            result, body = f"ref {result}", "return *cast(typeof(return)*) 64;"
        elif self._runs_code(result):
            body = "return typeof(return).init;"
        before = [self._kernel] * is_kernel + ["static"] * (shape == "static")
        before += [self._pick(FUNCTION_ATTRIBUTES[:3])] * self._chance(0.1)
        before += self._pick([[]] * 6 + [["extern(C)"], ["extern(C)"], ["extern(D)"]])
        after = [self._pick(FUNCTION_ATTRIBUTES)] * self._chance(0.2)
        after += [self._pick(["const", "immutable", "shared"])] * (
            shape == "member" and self._chance(0.5)
        )
        # abi-lsp gives no symbol for these, and the judge finds functions by their symbols.
        if extra or re.search(r"scope|return", " ".join(parameters)):
            before.append(f'pragma(mangle, "{name}")')
        head = f"{' '.join(before)} {result} {name}($0) {' '.join(after)}"
        text = f"{head.strip()} {{ {body} }}"
        if shape in ("member", "static"):
            text = f"struct H{index} {{ int x; {text} }} alias A{index} = H{index}.{name};"
        elif extra:
            text = (
                f"template {name}(U) {{ {text} }} alias A{index} = {name}!({self._plain_type(1)});"
            )
        else:
            text += f" alias A{index} = {name};"
        return Declaration(name, text, (tuple(parameters),), (", ",))

    def _parameter(self, name, extra):
        storage = ["ref", "in", "lazy", "const", "ref const", "out", "scope", "immutable"]
        prefix = f"{self._pick(storage)} " if self._chance(0.15) else ""
        # In a struct such a vector makes LDC fail, as D and LLVM then disagree on the size.
        odd = f"__vector({self._pick(['float', 'ubyte', 'double'])}[3])" * self._chance(0.01)
        return f"{prefix}{odd or self._type(0, extra)} {name}"

    def _struct(self, name, parameters="", extra=()):
        keyword = self._pick(["struct"] * 5 + ["union"])
        members = [self._member(extra, 0) for _ in range(self._pick([0, 1, 1, 2, 2, 3, 3, 4, 6]))]
        if self._chance(0.25):
            is_special = keyword == "struct" and self._chance(0.4)
            member = self._pick(NOT_POD if is_special else HARMLESS).replace("NAME", name)
            members.insert(self._random.randint(0, len(members)), member)
        before = self._align(0.15) + self._pick([""] * 8 + ["extern(C) ", "extern(C++) "])
        before = before.replace("extern(C++) ", "") if "this" in "".join(members) else before
        if not parameters:
            self._types.append(name)
        frame = f"{before}{keyword} {name}{parameters} {{ $0 }}"
        return Declaration(name, frame, (tuple(members),), (" ",))

    def _member(self, extra, depth):
        roll = self._random.random()
        if roll < 0.16 and depth < 2:
            inner = " ".join(self._member(extra, depth + 1) for _ in range(self._pick([1, 2, 3])))
            if roll < 0.09:
                keyword = self._pick(["union", "union", "struct"])
                return f"{self._align(0.15)}{keyword} {{ {self._field(extra)} {inner} }}"
            if roll < 0.11:
                return f"{self._align(1)}{{ {inner} }}"
            tests = [f"version ({self._pick(VERSIONS)})", f"static if ({self._test(extra)})"]
            first = "" if extra else self._field(extra)  # That check does see instances.
            return f"{self._pick(tests)} {{ {first} }} else {{ {inner} }}"
        if roll < 0.19:
            return f"{self._align(1).strip()}: {self._field(extra)}"
        return self._align(0.1) + self._field(extra)

    def _field(self, extra):
        self._fields += 1
        names = f"f{self._fields}" + f", g{self._fields}" * self._chance(0.1)
        if self._chance(0.02):
            return f"int {self._pick(['function', 'delegate'])}(int) {names};"
        return f"{self._type(1, extra)} {names};"

    def _template(self, name):
        parameters = self._pick(["(U, size_t N)", "(U, int N = 2)", "(U, ulong N = U.alignof)"])
        declared = self._struct(name, parameters, ("U", "U[N]"))
        self._templates.append((name, "=" in parameters))
        return declared

    def _enum(self, name):
        base = self._pick([*INTEGERS, "char", "bool", "", "", ""])
        first = self._pick(["", " = 0", " = 1L", " = 'a'", " = 2u", " = 1 << 3"]) * (not base)
        self._types.append(name)
        self._constants.append(f"{name}.{self._pick(['b', 'max', 'sizeof'])}")
        return Declaration(name, f"enum {name}{f' : {base}' * bool(base)} {{ a{first}, b }}")

    def _enum_of(self, name):
        # LDC crashes on an enumeration of a DCompute pointer, and 1.30 on any but a scalar's.
        base = self._plain_type(1)
        is_fatal = (
            self._is_old or re.match(r"(?:const\()*\w+Pointer", base) or base in self._aliases
        )
        base = self._pick(SCALARS) if is_fatal else base
        self._types.append(name)
        return Declaration(name, f"enum {name} : {base} {{ a = ({base}).init }}")

    def _nested(self, name):
        """An inner struct inherits its linkage from the outer one, but not its alignment."""
        inner = " ".join(self._member((), 1) for _ in range(self._pick([0, 1, 2])))
        before = self._align(0.5) + self._pick(["", "extern(C) ", "const ", "shared "])
        self._types += [name, f"{name}.Inner"]
        body = f"{self._align(0.3).replace(' ', ': ')}struct Inner {{ {inner} }} Inner inner;"
        return Declaration(name, f"{before}struct {name} {{ {body} }}")

    def _alias(self, name):
        target = self._type(0)
        if "Pointer" in target or target in self._aliases:
            self._aliases.add(name)
        self._types.append(name)
        return Declaration(
            name, self._pick([f"alias {name} = {target};", f"alias {target} {name};"])
        )

    def _constant(self, name):
        storage = self._pick(["enum", "enum", "enum long", "enum ulong"])
        text = f"{storage} {name} = {self._expression(3)};"
        self._constants.append(name)
        return Declaration(name, text)

    def _type(self, depth, extra=()):
        roll = self._random.random()
        if extra and roll < 0.4:
            return self._pick(extra)
        roll = self._random.random()
        if roll < 0.3 and self._types:
            return self._pick(self._types[-12:])
        if roll < 0.62 or depth > 2:
            return self._pick(SCALARS)
        inner = self._type(depth + 1, extra)
        if roll < 0.72 and self._is_old:
            # LDC 1.30 crashes on the other address spaces, and on a pointer to `bool`.
            return f"{self._pick(['Global', 'Generic'])}Pointer!({self._pick(INTEGERS)})"
        if roll < 0.72:
            return f"{self._pick(SPACES)}Pointer!({inner})"
        inner = self._plain_type(depth + 1, extra) if roll < 0.88 else inner
        if roll < 0.83:
            return f"{inner}[{self._length()}]"
        if roll < 0.88 and self._templates:
            name, has_default = self._pick(self._templates[-4:])
            count = "" if has_default and self._chance(0.5) else f", {self._random.randint(0, 5)}"
            return f"{name}!({inner}{count})"
        if roll < 0.94:
            return self._pick([f"{inner}*", f"{inner}[]", f"const({inner})", f"shared({inner})*"])
        return self._pick(VECTORS + RARE)

    def _plain_type(self, depth, extra=()):
        """To copy or destroy an array of the others LDC calls druntime, which DCompute refuses."""
        while self._runs_code(chosen := self._type(depth, extra)):
            pass
        return chosen

    def _runs_code(self, text):
        return not self._running_code.isdisjoint(NAME.findall(text))

    def _length(self):
        if self._chance(0.25):
            return f"cast(ubyte) ({self._expression(2)}) % 19"
        return self._pick([0, 1, 2, 3, 3, 4, 5, 8, 9, 16, 17, 64, 65])

    def _test(self, extra):
        if extra and self._chance(0.5):
            return self._pick(["is(U == float)", "U.sizeof > 4", "N == 2"])
        tests = [
            f"{self._pick(['', '!'])}(({self._expression(1)}) {self._pick(['<', '==', '>='])} 4)"
            for _ in range(3)
        ]
        return f"{tests[0]} {self._pick(['&&', '||'])} {tests[1]} && {tests[2]}"

    def _expression(self, depth):
        roll = self._random.random()
        if depth == 0 or roll < 0.2:
            sizes = [f"{name}.{self._pick(['sizeof', 'alignof'])}" for name in self._types[-3:]]
            literals = ["1", "3", "7u", "0x1_F", "0b101", "12L", "0xFFFFFFFF", "int.max", "true"]
            return self._pick(literals + self._constants[-4:] + sizes)
        left, right = self._expression(depth - 1), self._expression(depth - 1)
        if roll < 0.7:
            return f"{left} {self._pick(OPERATORS)} {right}"
        shift = self._pick(["<< 2", ">> 1", "/ 3", "% 5", "/ -2"])
        forms = [f"-({left} + 0)", f"~({left} + 0)", f"cast({self._pick(INTEGERS)}) {left}"]
        return self._pick([*forms, f"(({left}) {shift})", f"(({left}) > 2 ? {right} : 5)"])

    def _align(self, chance):
        if not self._chance(chance):
            return ""
        return self._pick(["align ", *(f"align({n}) " for n in (1, 1, 2, 4, 8, 16, 32))])

    def _chance(self, probability):
        return self._random.random() < probability
