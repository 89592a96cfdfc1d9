"""Works out what a term stands for. Nothing is resolved before a signature needs it."""

from collections.abc import Sequence

from abi_lsp.languages.commands.other_compilers import by_language
from abi_lsp.languages.d import declarations as d
from abi_lsp.languages.d import expressions
from abi_lsp.languages.d.discovery import build_obstacle
from abi_lsp.languages.d.dub import builds_of
from abi_lsp.languages.d.entities import (
    IMMUTABLE,
    MAX_DEPTH,
    MAX_TYPE_DEPTH,
    QUALIFIERS,
    TOO_DEEP,
    Constant,
    DType,
    Entity,
    KernelMark,
    Package,
    Scope,
    Symbol,
    Types,
    UnknownSequence,
    describe,
)
from abi_lsp.languages.d.layouts import Layouts
from abi_lsp.languages.d.ldc_flags import DEBUG_PREFIX
from abi_lsp.languages.d.modules import Modules, missing_module
from abi_lsp.languages.d.scope_filling import MODULE_FORM, collect, counted_members
from abi_lsp.languages.d.templates import BOUND, Instances, accepts
from abi_lsp.languages.d.terms import Term
from abi_lsp.languages.d.versions import Versions
from abi_lsp.languages.reading import ParseRequest
from gpu_abi.model.signatures import Language
from gpu_abi.model.types import Unresolved

_STRINGS = {"string": "char", "wstring": "wchar", "dstring": "dchar"}
_TYPE_FORMS = ("qualified", "pointer", "slice", "index", "vector")


class Resolver:
    def __init__(self, request: ParseRequest) -> None:
        builds = builds_of(request.snapshot, request.path, request.toolchain.host)
        given = by_language(request.flags)[Language.D]
        self.build = builds.for_target(request.toolchain.target).with_flags(given)
        obstacle = build_obstacle(self.build, request.toolchain)
        self.obstacle = Unresolved(obstacle) if obstacle else None
        self.types = Types()
        self.size_type = self.types.make(
            "ulong" if request.toolchain.target.pointer_size == 8 else "uint"
        )
        self.depth = 0
        self.layouts = Layouts(self, request.toolchain)
        self.instances = Instances(self)
        self._versions = Versions(request.toolchain, request.flags, self.build)
        self._undecided_causes: set[str] = set()  # These are passed on, not wrapped again.
        self._bases: dict[Symbol, DType | Unresolved] = {}
        self.modules = Modules(request, self.build, self.decide)
        self.modules.read_main()

    def type_of(self, term: Term, spelling: str, scope: Scope) -> DType | Unresolved:
        """Returns the type that a term stands for, memoised under its `spelling`."""
        if spelling not in scope.evaluated:
            scope.evaluated[spelling] = self.evaluate(term, scope)
        return _as_type(scope.evaluated[spelling])

    def evaluate(self, term: Term, scope: Scope) -> Entity:
        if term.form == "basic":
            return self.types.make(term.word)
        if self.depth > MAX_DEPTH:
            return TOO_DEEP
        self.depth += 1
        entity = self._evaluate(term, scope)
        self.depth -= 1
        return TOO_DEEP if isinstance(entity, DType) and entity.depth > MAX_TYPE_DEPTH else entity

    def resolve(self, symbols: Sequence[Symbol]) -> Entity:
        """Returns what the declarations of one name stand for; of overloads, the first."""
        symbol = symbols[0]
        if doubt := symbol.doubt or symbols[-1].doubt:
            return doubt
        if len(symbols) > 1 and isinstance(symbol.declaration, d.Aggregate):
            symbol = symbols[-1] if symbol.declaration.members is None else symbol
        if symbol.entity is None:
            symbol.entity = Unresolved(f"`{symbol.name}` is defined in terms of itself")
            symbol.entity = self._define(symbol)
        return symbol.entity

    def inside(self, symbol: Symbol) -> Scope:
        """Returns the scope of an aggregate's or an enumeration's members."""
        if symbol.inside is None:
            outer, declared, attributes = symbol.scope, symbol.declaration, symbol.attributes
            scope = Scope(outer.source, outer, symbol, None, symbol.name, outer.depth + 1)
            symbol.inside = scope
            members: d.Members = ()
            if isinstance(declared, d.Enumeration):
                members = tuple((0, each) for each in counted_members(declared))
            elif isinstance(declared, d.Aggregate):
                members = declared.members or ()
            # Nothing else passes from a struct to its members.
            inherited = d.Attributes(linkage=attributes.linkage, trust=attributes.trust)
            collect(scope, members, symbol.base, inherited, self.decide)
        return symbol.inside

    def underlying(self, type_: DType | Unresolved) -> DType | Unresolved:
        """Returns an enumeration's base type, and any other type unchanged."""
        if not (isinstance(type_, DType) and type_.kind == "enum" and (symbol := type_.symbol)):
            return type_
        if self.depth > MAX_DEPTH:
            return TOO_DEEP
        if symbol not in self._bases:
            self._bases[symbol] = Unresolved(f"`{symbol.name}` is defined in terms of itself")
            self.depth += 1
            self._bases[symbol] = self.underlying(self._base_of(symbol))
            self.depth -= 1
        return self._bases[symbol]

    def variable_type(self, symbol: Symbol) -> DType | Unresolved:
        declared = symbol.declaration
        if not isinstance(declared, d.Variable):
            return Unresolved(f"the type of `{symbol.name}` needs compile-time evaluation")
        if declared.type:
            type_ = self.type_of(declared.type, declared.spelling, symbol.scope)
        else:
            type_ = self._inferred_type(declared, symbol.scope)
        if isinstance(type_, Unresolved):
            return type_
        return self.types.qualified(type_, symbol.qualifiers)

    def decide(self, conditional: d.Conditional, scope: Scope) -> bool | Unresolved:
        name = conditional.test.word
        if conditional.keyword == "debug":
            return self._versions.is_set(DEBUG_PREFIX + name if name else "debug")
        if conditional.keyword == "version":
            if name in scope.source.versions:
                return scope.source.versions[name] or True
            return self._versions.is_set(name)
        value = expressions.number(self, self.evaluate(conditional.test, scope))
        if isinstance(value, Unresolved):
            if not value.is_dependent and value.cause not in self._undecided_causes:
                value = Unresolved(f"a `static if` cannot be decided: {value.cause}", value.remedy)
                self._undecided_causes.add(value.cause)
            return value
        return bool(value.value)

    def _evaluate(self, term: Term, scope: Scope) -> Entity:
        form = term.form
        if form in ("name", "root", "member"):
            found = self._find(term, scope)
            return self.resolve(found) if isinstance(found, list) else found
        if form == "instance":
            return self._instance(term, scope)
        if form in _TYPE_FORMS:
            return self._derived_type(term, scope)
        if form == "callable":
            return self.types.make(term.word)
        if form == "typeof":
            return self._typeof(term.parts[0], scope)
        return expressions.evaluate(self, term, scope)

    def _find(self, term: Term, scope: Scope) -> list[Symbol] | Entity:
        name = term.word
        if term.form == "member":
            return self._member(self.evaluate(term.parts[0], scope), name)
        if name.startswith(MODULE_FORM):
            path = tuple(name.removeprefix(MODULE_FORM).split("."))
            return self.modules.load(path) or missing_module(path)
        if term.form == "root":
            *_, scope = scope.enclosing()
        if found := self.modules.look_up(name, scope):
            return found
        if name in _STRINGS:
            return self.types.make("slice", self.types.make(_STRINGS[name], qualifiers=IMMUTABLE))
        if name in ("size_t", "ptrdiff_t"):
            return self.size_type if name == "size_t" else self.types.make(self.size_type.kind[1:])
        is_package = any(name in each.packages for each in scope.enclosing())
        return Package((name,)) if is_package else self.modules.not_found(name, scope)

    def _member(self, owner: Entity, name: str) -> list[Symbol] | Entity:
        found: list[Symbol] | Entity | None = None
        match owner:
            case Unresolved():
                return owner
            case Package():
                module = self.modules.load(owner.path)
                found = module and self.modules.exported(name, module)
                return found or Package((*owner.path, name))
            case Scope():
                found = self.modules.exported(name, owner)
            case DType():
                found = self.inside(owner.symbol).names.get(name) if owner.symbol else None
                found = found or expressions.property_of(self, owner, name)
            case Constant() if name in ("sizeof", "alignof"):
                found = expressions.property_of(self, owner.type, name)
            case Symbol() if name in ("sizeof", "length"):
                return self._member(self.variable_type(owner), name)
        return found or Unresolved(f"`{describe(owner)}.{name}` could not be resolved")

    def _instance(self, term: Term, scope: Scope) -> Entity:
        head, *written = term.parts
        arguments = [self.evaluate(each, scope) for each in written]
        template = self._template(head, scope, len(arguments))
        if isinstance(template, Unresolved):
            # Whatever the template is, it cannot be worked out before its arguments are.
            awaited = (a for a in arguments if isinstance(a, Unresolved) and a.is_dependent)
            cause = next(awaited, template)
            # Phobos has templates that stand for several types, which these endings give away.
            may_be_many = head.word.endswith(("Seq", "Tuple", "Parameters", "Fields"))
            kind = UnknownSequence if may_be_many else Unresolved
            return kind(cause.cause, cause.remedy, cause.is_dependent)
        instance = self.instances.instantiate(template, arguments)
        if isinstance(instance, Scope) and (same_name := instance.names.get(template.name)):
            return self.resolve(same_name)
        return instance

    def _template(self, head: Term, scope: Scope, count: int) -> Symbol | Unresolved:
        found = self._find(head, scope)
        for _ in range(MAX_DEPTH):
            if not isinstance(found, list):
                break
            first = found[0]
            if first.doubt:
                return first.doubt
            if first.is_eponymous and first.scope.parent and head.word == first.name:
                # Within a template its name means the instance, except before a `!`.
                found = first.scope.parent.names[first.name]
            elif isinstance(first.declaration, d.Alias) and first.declaration.target != BOUND:
                head = first.declaration.target
                is_name = head.form in ("name", "root", "member")
                found = self._find(head, first.scope) if is_name else self.resolve(found)
            else:
                break
        if isinstance(found, list) and isinstance(found[0].declaration, d.Alias):
            found = self.resolve(found)
        if isinstance(found, Unresolved):
            return found
        fitting = [
            each
            for each in (found if isinstance(found, list) else [found])
            if isinstance(each, Symbol) and isinstance(each.declaration, d.Template)
            if accepts(each.declaration, count)
        ]
        if len(fitting) == 1:
            return fitting[0].doubt or fitting[0]
        if fitting:
            return Unresolved(f"choosing among the templates `{head.word}` is not modelled")
        return Unresolved(f"no template `{head.word}` was found that takes these arguments")

    def _derived_type(self, term: Term, scope: Scope) -> Entity:
        inner = _as_type(self.evaluate(term.parts[0], scope))
        is_slice = term.form == "slice" and not isinstance(inner, UnknownSequence)
        if is_slice or term.form == "pointer":
            return self.types.make(term.form, inner)
        if isinstance(inner, Unresolved):
            return inner
        if term.form == "qualified":
            return self.types.qualified(inner, QUALIFIERS[term.word])
        if term.form == "vector":
            return self.types.make("vector", inner)
        index = self.evaluate(term.parts[1], scope)
        if isinstance(index, DType):
            return self.types.make("associative")
        count = expressions.number(self, index)
        if isinstance(count, Unresolved):
            return count
        if count.value < 0:
            return Unresolved("an array's length is negative")
        return self.types.make("array", inner, count.value)

    def _typeof(self, term: Term, scope: Scope) -> Entity:
        if term == Term("name", "this"):
            owners = (each.owner for each in scope.enclosing() if each.arguments is None)
            if owner := next(filter(None, owners), None):
                return self.resolve([owner])
        entity = self.evaluate(term, scope)
        if isinstance(entity, Symbol):
            return self.variable_type(entity)
        # An operator may keep an enumeration or a qualifier, which our arithmetic drops.
        if isinstance(entity, Constant) and term.form not in ("unary", "binary", "ternary"):
            return entity.type
        is_unknown = isinstance(entity, Unresolved)
        return entity if is_unknown else Unresolved("`typeof` needs compile-time evaluation")

    def _define(self, symbol: Symbol) -> Entity:
        match declared := symbol.declaration:
            case d.Aggregate():
                kind = "class" if declared.keyword == "class" else "struct"
                return self.types.make(kind, symbol=symbol, qualifiers=symbol.qualifiers)
            case d.Enumeration():
                return self.types.make("enum", symbol=symbol)
            case d.Alias():
                return self.evaluate(declared.target, symbol.scope)
            case d.Variable(value=Term() as value) if _is_constant(symbol, declared):
                return self._constant(symbol, declared, self.evaluate(value, symbol.scope))
            case d.Unreadable():
                return Unresolved(f"the declaration of `{symbol.name}` has {declared.cause}")
            case _:
                return symbol

    def _constant(self, symbol: Symbol, declared: d.Variable, value: Entity) -> Entity:
        if expressions.is_kernel_function(value):
            return KernelMark((1, 1, 1))  # As an initializer the bare name is a call.
        owner = symbol.scope.owner
        if owner and isinstance(owner.declaration, d.Enumeration):
            return expressions.cast(self, value, self.resolve([owner]))
        if declared.type:
            value = expressions.cast(self, value, self.evaluate(declared.type, symbol.scope))
        if isinstance(value, Constant):
            return Constant(value.value, self.types.qualified(value.type, symbol.qualifiers))
        if isinstance(value, (str, KernelMark, Unresolved)):
            return value
        return Unresolved(f"the value of `{symbol.name}` needs compile-time evaluation")

    def _base_of(self, symbol: Symbol) -> DType | Unresolved:
        declared = symbol.declaration
        assert isinstance(declared, d.Enumeration)
        if declared.base:
            return _as_type(self.evaluate(declared.base, symbol.scope))
        if not declared.members:
            return Unresolved(f"`{symbol.name}` is declared without members")
        if declared.members[0].value is None:
            return self.types.make("int")
        return self._inferred_type(declared.members[0], symbol.scope)

    def _inferred_type(self, declared: d.Variable, scope: Scope) -> DType | Unresolved:
        value = self.evaluate(declared.value, scope) if declared.value else None
        if isinstance(value, Constant):
            return value.type
        detail = f": {value.cause}" if isinstance(value, Unresolved) else ""
        return Unresolved(f"the type of `{declared.name.text}` is inferred from its value{detail}")


def _as_type(entity: Entity) -> DType | Unresolved:
    if isinstance(entity, (DType, Unresolved)):
        return entity
    if isinstance(entity, Package):
        return Unresolved(f"`{'.'.join(entity.path)}` was not found")
    return Unresolved(f"`{describe(entity)}` is not a type")


def _is_constant(symbol: Symbol, declared: d.Variable) -> bool:
    """Returns whether the variable is a constant. A `const` field differs in each object."""
    if declared.is_manifest:
        return True
    words = symbol.attributes.words | {declared.type.word if declared.type else ""}
    is_field = symbol.scope.is_aggregate and not symbol.is_static
    return not is_field and not words.isdisjoint(("const", "immutable"))
