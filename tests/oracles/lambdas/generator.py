"""Seeded random lambdas, each passed to a kernel of its own, bare or inside other records.

A lambda stores `7`, a variable's number and its offset in the argument as one decimal constant,
which the compiler folds. So its output shows where each capture is.
"""

import random
import re
from dataclasses import dataclass, field

from tests.oracles.c_generator import SINGLE_SOURCE_PREAMBLE
from tests.oracles.programs import Declaration, Program

MARK = re.compile(r"(?<![\w.])7(\d\d)(\d{5})\b")
PREAMBLE = (
    "#ifndef __global__",
    "struct dim3 { unsigned x, y, z; dim3(unsigned); };",
    'extern "C" int cudaConfigureCall(dim3, dim3, decltype(sizeof 0) = 0, void * = 0);',
    'extern "C" int hipConfigureCall(dim3, dim3, decltype(sizeof 0) = 0, void * = 0);',
    "#endif",
    *SINGLE_SOURCE_PREAMBLE,
    "#define HD __host__ __device__",
    "#define INLINE __attribute__((always_inline))",
    "#define DEVICE_LAMBDA [=] __device__",
    "#define BOTH_LAMBDA [=] HD",
    "#define TWICE(x) (use(x), use(x))",
    "#define SAME(...) __VA_ARGS__",
    "#define AT(n, x) out = 70000000 + n * 100000 + int((const char *)&x - base);",
    "__device__ volatile int out; __device__ void *volatile kernel;",
    "template <class... T> HD void use(T...) {} template <class... T> HD void see(const T &...) {}",
    "template <int N> HD void fixed(int = 0) {}",
    "template <int N> struct Fixed { static constexpr int n = N; HD Fixed(int = 0, int = 0) {} template <int M> HD void get(int) {} HD Fixed operator+(int) { return *this; } HD Fixed &operator[](int) { return *this; } };",
    "struct Empty {}; struct Other {}; struct Pair { int a; char b; }; enum Kind : short { kind };",
    "struct alignas(32) Wide { float x; }; struct Bits { char a : 3; short b : 9; };",
    "struct View { float *data; short n; HD View() {} HD View(const View &other) : n(other.n) {} HD ~View() {} };",
    "struct Derived : Pair { char c; }; typedef int __attribute__((aligned(16))) Raised;",
    "__device__ int global; __device__ Pair globals[2];",
)
SCALARS = ("char", "char", "bool", "short", "int", "unsigned", "long long", "float", "double")
OTHERS = ("float *", "Kind", "Empty", "Pair", "Wide", "Bits", "View", "Derived", "Raised")
# What a statement does with any variable, `@`, or with an integer constant.
USES = (
    *("see(@);", "see(@);", "(void)@;", "if (false) see(@);", "see(sizeof(@));", "SAME(see(@));"),
    *("{ decltype(@) *p = nullptr; }", "[&] { see(@); }();", "[=] { see(@); }();", "[@] {}();"),
    *("[&r = @] {}();", "see(noexcept(see(@)));", "[&](auto) { see(@); }(0);"),
)
VALUE_USES = (
    *("use(@);", "use(@);", "TWICE(@);", "{ auto copy = @; }", "use(true ? @ : @);"),
    *("[copy = @] {}();", "[&] { use(@); }();", "[=] { [&] { use(@); }(); }();"),
)
NUMBER_USES = (
    *(
        "use(@ + 1);",
        "use(Fixed<1>() + @ + 1);",
        "Fixed<1>()[@] = @;",
        "{ Fixed<1> local(@, 1); }",
        "for (int i = 0; i < @; ++i) {}",
        "use((float)@);",
        "use(Pair{int(@), 1});",
    ),
    *("use(Pair{.a = int(@)});", "Fixed<1>(@, 2);", "Fixed<1>().get<2>(@);", "fixed<1>(@);"),
    *("{ const double local = @; }", "switch (int(@)) { default: break; }", "if (int n = @) {}"),
)
CONSTANT_USES = (
    *("{ int array[@]; }", "{ int array[@] = {@}; }", "fixed<@>();", "static_assert(@ > 0);"),
    *("{ constexpr int local = @; }", "switch (0) { case @: break; }", "use(Fixed<@>::n + 1);"),
    *("{ Fixed<@> local; }", "use(Fixed<@>{});", "use(Fixed<@>(1));", "Fixed<1>().get<@>(0);"),
    *("{ enum { e = @ }; }", "[] { use(@ + 1); }();", "use(static_cast<Fixed<@>>(1));"),
    *("{ struct Local { HD int get() { return @; } }; }", "{ alignas(@) char local; }"),
    *("use(@ + 1); if constexpr (@ > 1) {}", "{ using Array = int[@]; }", "use(Fixed<@>(1, 2));"),
)
HOLDERS = (
    "struct $H { $0 A f; $1 CALL { f(base); } };",
    "struct $H { $0 A f; $1 B g; CALL { f(base); g(base); } };",
    "struct $H : A { $0 CALL { A::operator()(base); } };",
    "struct $H : Empty, A { $0 B g; $1 CALL { A::operator()(base); g(base); } };",
    "struct $H : Pair { $0 A f[2]; $1 CALL { f[1](base); } };",
    "struct __attribute__((aligned(16))) $H : Other { $0 const A f; $1 CALL { f(base); } };",
    "struct $H { $0 struct { A f; short s; } inner; $1 CALL { inner.f(base); } };",
)


def generate(dialect, seed, count):
    chance = random.Random(f"{dialect} {seed}")
    cases = (Case(chance, f"F{index}", dialect == "nvcc-lambdas") for index in range(count))
    return Program(PREAMBLE, tuple(case.declaration() for case in cases))


@dataclass
class Variable:
    name: str
    uses: tuple[str, ...]
    is_capturable: bool = True
    is_constant: bool = False
    last_use: str = ""  # Reports its offset, or calls it.


@dataclass
class Case:
    random: random.Random
    name: str
    is_nvcc: bool
    lists: list = field(default_factory=list)  # The parts that shrinking may leave out.
    variables: int = 0

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def removable(self, parts):
        self.lists.append(tuple(parts))
        return f"${len(self.lists) - 1}"

    def declaration(self):
        name = self.name
        scope = self.pick(*["function"] * 3, "template", "member", "member", "lambda", "device")
        self.is_member, self.is_on_device = scope == "member", scope == "device"
        self.is_template = scope == "template" or (self.is_member and self.chance(0.4))
        holder, statements = "", self.closure("first", may_nest=True)
        passed = "first"
        if self.chance(0.35):
            frame = self.pick(*HOLDERS)
            holder = re.sub(r"\$\d", lambda _: self.members(), frame).replace(
                "$H", f"{name}_holder"
            )
            holder = holder.replace(
                "CALL", "INLINE __device__ void operator()(const char *base) const"
            )
            holder = f"template <class A, class B> {holder}"
            statements += self.closure("second") if " B g" in frame else " int second;"
            passed = f"*({name}_holder<decltype(first), decltype(second)> *)nullptr"
        if self.is_on_device:
            statements += f" auto &passed = {passed}; kernel = (void *){name}<{name}_bare<decltype(passed)>::type>;"
            holder += f" template <class> struct {name}_bare; template <class A> struct {name}_bare<A &> {{ using type = A; }};"
        else:
            statements += f" {name}<<<1, 1>>>(0, {passed}, 0);"
        kernel = f"template <class A> __global__ void {name}(char, A body, char) {{ body((const char *)&body); }}"
        frame = f"{kernel} {holder} {self.enclosed(scope, statements)}"
        return Declaration(name, frame, tuple(self.lists), (" ",) * len(self.lists))

    def members(self):
        def member():
            self.variables += 1
            type_ = self.pick(*SCALARS, "Empty", "Other", "Pair", "View", "Raised")
            is_bits = type_ in ("int", "short", "char") and self.chance(0.3)
            return f"{type_} member{self.variables}{' : 5' * is_bits};"

        return " ".join(member() for _ in range(self.pick(0, 1, 1, 2)))

    def enclosed(self, scope, statements):
        name, argument = f"{self.name}_host", self.pick(*SCALARS)
        head = "template <class T> " * self.is_template
        given = f"char given{', T * = nullptr' * (self.is_template and self.chance(0.5))}"
        if scope == "member":
            is_generic = self.chance(0.3)
            inner = "template <class U> " * is_generic
            given = given.replace("char", "U") if is_generic else given
            method = f"void {self.pick('run', 'operator()')}"
            members = f"{self.members()} short own; HD void method(int) const {{}} static HD void shared(int) {{}}"
            return (
                f"{head}struct {name} {{ {members} {inner}{method}({given}){self.pick('', ' const')} {{ {statements} }} }};"
                f" void {name}_user({name}{f'<{argument}>' * self.is_template} &it) {{ it.{method[5:]}(char()); }}"
            )
        if scope == "device":
            return f"__global__ void {name}(char given) {{ {statements} }}"
        if scope == "lambda":
            statements = f"[{self.pick('&', '=')}] {{ {statements} }}();"
        linkage = self.pick("", "", "", "static ", "inline ")
        function = f"{head}{linkage}void {name}({given}) {{ {statements} }}"
        function = (
            self.pick("%s", "%s", "%s", "namespace { %s }", "inline namespace in { %s }") % function
        )
        return f"{function} void {name}_user() {{ {name}{f'<{argument}>' * self.is_template}(0); }}"

    def variable(self):
        """Its declaration, and what can be done with it."""
        self.variables += 1
        number, scalar = self.variables, self.pick(*SCALARS, *["T"] * 3 * self.is_template)
        name, marked = f"v{number}", f"marked{number}"
        values, numbers = USES + VALUE_USES, USES + VALUE_USES + NUMBER_USES
        roll = self.random.random()
        if roll < 0.5:
            text, uses = self.pick(
                *[(f"{scalar} @ = given;", numbers)] * 4,
                *[(f"{self.pick(*OTHERS)} @;", values)] * 2,
                (f"{scalar} @{self.pick('[3]', '[1]', '[2][3]')};", USES),
                (f"const {scalar} @ = given;", numbers),
                (f"const {scalar} @ = 1;", numbers),
                (
                    f"{scalar} {name}; {self.pick('', 'const ')}{scalar} &@ = {name};",
                    ("use(@);", "see(@);"),
                ),
                (f"auto [@, {name}] = Pair{{}};", NUMBER_USES),
            )
            variable = Variable(marked, uses, last_use=f"AT({number}, {marked})")
            return text.replace("@", marked), variable
        if roll < 0.92:
            keyword = self.pick("const", "constexpr")
            text, uses = self.pick(
                *[(f"{keyword} int @ = 4;", (*NUMBER_USES, *VALUE_USES, *CONSTANT_USES, "see(@);"))]
                * 3,
                (f"{keyword} int @ = sizeof({scalar});", NUMBER_USES + CONSTANT_USES),
                (f"{keyword} {scalar} @ = 1;", numbers),
                (f"{keyword} Kind @ = kind;", values),
                ("constexpr Pair @ = {1, 2};", ("use(@.a + 1);", "use(@);", "fixed<@.a>();")),
                (f"constexpr {scalar} @[3] = {{}};", ("use(@[1] + 1);", "see(@);")),
            )
            return text.replace("@", name), Variable(name, uses, is_constant=True)
        hosts = ("int &@ = global;", "auto &@ = globals[1].b;")
        text = self.pick("static const int @ = 4;", "enum { @ = 4 };", *hosts)
        uses = ("see(sizeof(@));", "use(@ + 1);")
        return text.replace("@", name), Variable(name, uses, is_capturable=False)

    def closure(self, name, may_nest=False):
        """Declares some variables, and then a lambda that uses them."""
        declared = [self.variable() for _ in range(self.pick(0, 1, 2, 2, 3, 3, 4, 6))]
        before = " ".join(text for text, _ in declared)
        variables = [variable for _, variable in declared]
        if may_nest and self.chance(0.15):
            before += self.closure("inner")
            variables.append(Variable("inner", ("see(@);",), last_use="inner(base);"))
        self.random.shuffle(variables)
        is_both = self.chance(0.5)
        is_limited = self.is_nvcc and is_both and not self.is_on_device
        has_default = self.chance(0.75)
        default = "&" if self.is_on_device and self.chance(0.2) else "="
        captures = [default] if has_default else [v.name for v in variables if v.is_capturable]
        if not has_default:
            variables = [v for v in variables if v.is_capturable or self.is_nvcc]
        uses = [
            self.pick(*variable.uses).replace("@", variable.name)
            for variable in variables
            for _ in range(self.pick(1, 1, 2) if has_default else self.pick(0, 1))
        ]
        uses += [
            f"see({', '.join(each.name for each in self.random.sample(variables, 2))});"
            for _ in range(len(variables) > 1 and self.chance(0.3))
        ]
        extras = []
        if self.is_member and (this := self.pick("*this", "this", "implicit" * has_default, "")):
            extras += [this] * (this != "implicit")
            uses += [
                self.pick(
                    "use(own);",
                    "method(1);",
                    "use(this->own);",
                    "[&] { see(own); }();",
                    "[this] {}();",
                )
            ]
        if self.is_member and has_default and self.chance(0.3):
            uses.append(self.pick("shared(1);", "see(sizeof(own));"))
        if not is_limited and self.chance(0.15):
            extras.append(f"made = {self.pick(*SCALARS[:5])}(given)".replace("long long", "long"))
        if self.is_on_device and captures != ["&"] and self.chance(0.3):
            extras.append("&given")
        elif has_default and self.chance(0.2):
            uses.append("use(given);")
        for extra in extras:
            captures.insert(self.random.randint(has_default, len(captures)), extra)
        self.random.shuffle(uses)
        self.random.shuffle(variables)
        head = f"[{', '.join(captures)}] {'HD' if is_both else '__device__'}"
        if captures == ["="] and self.chance(0.3):
            head = "BOTH_LAMBDA" if is_both else "DEVICE_LAMBDA"
        elif self.is_on_device and self.chance(0.5):
            head = f"[{', '.join(captures)}]"
        parameter = "auto base" if not is_limited and self.chance(0.2) else "const char *base"
        last = " ".join(variable.last_use for variable in variables) * (captures[:1] != ["&"])
        body = f"{self.removable(uses)} {last}"
        return f"{before} auto {name} = {head} ({parameter}) INLINE {self.pick('', '', '-> void')} {{ {body} }};"
