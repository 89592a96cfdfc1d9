"""What all fixes to a function's parameters share: finding its declarations and its calls."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.rewrite.lists import item_spans
from abi_lsp.languages.c_family.rewrite.survey import Change
from abi_lsp.languages.c_family.rewrite.tokenized import Tokenized
from abi_lsp.languages.c_family.rewrite.tree import (
    MENTIONING,
    NAMES,
    Node,
    Place,
    Tree,
    patterns_of,
)
from abi_lsp.languages.rewriting import Context
from abi_lsp.source.edits import Edit, Refusal
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.signatures import Parameter, Signature
from gpu_abi.model.source import Span


def written_parameters(signature: Signature) -> Sequence[Parameter]:
    parameters = signature.parameters
    return parameters[1:] if parameters and parameters[0].is_this else parameters


def owner_of(parameter: Parameter, context: Context) -> tuple[FunctionAbi, int] | None:
    """Returns the function, and the parameter's position as it is written, without `this`."""
    for function in context.functions:
        for position, each in enumerate(written_parameters(function.signature)):
            if each is parameter:
                return function, position
    return None


def parameters_of(function: Node) -> list[Node]:
    return [child for child in function.children if child.kind == CursorKind.PARAMETER]


class FunctionChange(Change):
    """Its anchor is the function's name in one of its declarations."""

    keeps_type = False  # If it does, a pointer to the function stays valid.

    def __init__(self, context: Context, signature: Signature, positions: Iterable[int]) -> None:
        """`positions` are those of the parameters whose type changes."""
        if not signature.span:
            raise Refusal("the function is declared in a library")
        super().__init__(context, signature.span)
        self._name = context.reach.text(self.anchor[0])[signature.span.start : signature.span.end]
        if self._name == b"operator":
            raise Refusal("the function is an operator")
        self._positions = list(positions)
        self._count = len(written_parameters(signature))
        self._usr = ""
        self._declared: set[Place] = set()
        self._namesake: Place | None = None  # Another program's function with the same symbol.
        self._stray: Place | None = None  # A declaration that may be of either.
        self._overloads: set[str] = set()
        self.names.own |= {self._name, (signature.symbol or "").encode()} - {b""}
        self.names.homes[self._name] = self.declaring
        self.names.is_function = True
        self.names.is_private = signature.is_internal
        self.names.keeps_interface = self.keeps_type

    @abstractmethod
    def edits_of_parameters(self, code: Tokenized, spans: Sequence[Span]) -> Iterable[Edit]:
        """Is called for every declaration, explicit instantiations too."""

    def refuse_function(self, function: Node) -> None:
        """Is called for every declaration that has a node, and for every instance."""

    def refuse_unresolved_use(self, name: Node) -> None:
        """Is called for a use in a template. Its instances are checked one by one besides."""

    def edits_of_call(self, call: Node, name: Node) -> Iterable[Edit]:
        return ()

    def concerns(self, tree: Tree, declaration: cx.Cursor) -> bool:
        return tree.spells(declaration, self._name)

    def edits_in(self, tree: Tree, declarations: Iterable[Node]) -> Iterator[Edit]:
        tops = list(declarations)
        named = [(top, n) for top in tops for n in top.walk(MENTIONING) if n.name == self._name]
        functions = [(top, node) for top, node in named if node.kind in kinds.FUNCTIONS]
        if home := next((node for _, node in functions if node.place == self.anchor), None):
            self._usr = _identity(home)
        elif not self._usr:
            raise tree.reach.refusal_at(*self.anchor, "the function comes from a macro")
        ours = [(top, node) for top, node in functions if _identity(node) == self._usr]
        self._overloads |= {_identity(node) for _, node in functions} - {self._usr}
        if not self._is_same_function([node for _, node in ours], is_home=bool(home)):
            return
        for top, function in ours:
            yield from self._in_declaration(function, is_instance=tree.is_instance(top.cursor))
        for top, node in named:
            if node.kind in NAMES:
                yield from self._in_use(node, is_instance=tree.is_instance(top.cursor))
        templates = {_identity(n) for _, n in functions if _is_generic(n)}
        if self._usr in templates:
            yield from self._in_instantiations(tree, is_ambiguous=len(templates) > 1)

    def refuse_result(self, declarations: Sequence[Node]) -> None:
        for node in (each for top in declarations for each in top.walk(kinds.FUNCTIONS)):
            if node.place in self._declared and _identity(node) in self._overloads:
                raise node.refusal("it would become the same function as one of its overloads")

    def _is_same_function(self, declarations: Sequence[Node], *, is_home: bool) -> bool:
        """Separate programs may each define a function of one name and type."""
        places = {each.place for each in declarations}
        is_ours = is_home or not self._declared.isdisjoint(places)
        if declarations and not is_ours:
            bodies = (each for each in declarations if cx.is_definition(each.cursor))
            body = next((e for e in bodies if not cx.template_of(e.cursor).node), None)
            is_ours = not body
            self._namesake = body.place if body else self._namesake
            self._stray = self._stray if body else min(places)
        if self._namesake and self._stray:
            problem = "it has a second definition, and this may declare either"
            raise self.context.reach.refusal_at(*self._stray, problem)
        return is_ours

    def _in_declaration(self, function: Node, *, is_instance: bool) -> Iterable[Edit]:
        parameters = parameters_of(function)
        if function.kind not in (
            CursorKind.FUNCTION,
            CursorKind.FUNCTION_TEMPLATE,
            CursorKind.METHOD,
        ):
            raise function.refusal("it is a constructor or a conversion")
        if cx.is_virtual_method(function.cursor):
            raise function.refusal("the function is virtual")
        if len(parameters) != self._count or not function.is_written_out:
            raise function.refusal("the parameters come from a macro, a typedef or a pack")
        self.refuse_function(function)
        if is_instance:
            return ()
        self._declared.add(function.place)
        self.declaring.add(function.place[0])
        self.changed |= {function.place, *(parameters[each].place for each in self._positions)}
        for parameter in (parameters[each] for each in self._positions):
            self.names.add_local(parameter.name, function.span)
        spans = item_spans(parameters, function)
        if b"..." in function.tokens.spellings(spans[0].start, spans[-1].end):
            raise function.refusal("the function has a parameter pack")
        return self.edits_of_parameters(function.tokens, spans)

    def _in_use(self, name: Node, *, is_instance: bool) -> Iterable[Edit]:
        if name.kind == CursorKind.OVERLOADED_REF:
            self.refuse_unresolved_use(name)
        if name.target.kind not in kinds.FUNCTIONS:
            return ()
        callee = name.outer()
        call = callee.parent
        is_called = call and call.kind == CursorKind.CALL and call.operands[0] is callee
        if _identity(name.target) != self._usr:
            return self.claim(name, (), is_instance=is_instance)
        if not (call and is_called):
            if not self.keeps_type:
                raise name.refusal("its address is taken")
            return ()
        return self.claim(name, self.edits_of_call(call, name), is_instance=is_instance)

    def _in_instantiations(self, tree: Tree, *, is_ambiguous: bool) -> Iterator[Edit]:
        """libclang has no node for an explicit instantiation."""
        for path in (each for each in tree.paths if self._name in tree.reach.text(each)):
            code = tree.tokens(path)
            for index in code.indices_of([self._name]):
                token = code[index]
                if spans := _instantiated(code, index, path):
                    if is_ambiguous or len(spans) != self._count:
                        problem = "an explicit instantiation may be of another template"
                        raise tree.reach.refusal_at(path, token.start, problem)
                    self.rewritten.add((path, token.start))
                    yield from self.edits_of_parameters(code, spans)


class ParameterChange(FunctionChange):
    """Gives one parameter another type."""

    def __init__(self, context: Context, parameter: Parameter) -> None:
        if not (owner := owner_of(parameter, context)):
            raise Refusal("the function is declared in another file")
        function, self.position = owner
        super().__init__(context, function.signature, [self.position])

    @abstractmethod
    def edits_of_parameter(self, code: Tokenized, span: Span) -> Iterable[Edit]: ...

    def refuse_parameter(self, parameter: Node, function: Node) -> None:
        """Is called for every declaration that has a node, and for every instance."""

    def edits_of_parameters(self, code: Tokenized, spans: Sequence[Span]) -> Iterable[Edit]:
        return self.edits_of_parameter(code, spans[self.position])

    def refuse_function(self, function: Node) -> None:
        self.refuse_parameter(parameters_of(function)[self.position], function)


def _identity(function: Node) -> str:
    """Returns the same name for all declarations, specialisations and instances, in any unit."""
    return cx.usr(list(patterns_of(function.cursor))[-1])


def _is_generic(function: Node) -> bool:
    is_member = cx.parent(function.cursor).kind in kinds.CLASS_TEMPLATES
    return is_member or function.kind == CursorKind.FUNCTION_TEMPLATE


def _instantiated(code: Tokenized, name: int, path: str) -> list[Span]:
    """Returns the parameters, if that name is the one in an explicit instantiation."""
    first = name
    while code[first].text not in (b"template", b";", b"{", b"}", b""):
        first -= 1
    is_member = code[first - 1].text in (b".", b"->", b"::")
    if code[first].text != b"template" or code[first + 1].text == b"<" or is_member:
        return []
    index, spans = code.find(name + 1, b"(", with_angles=True), []
    if code[name + 1].text not in (b"(", b"<"):
        return []
    while code[index].text in (b"(", b","):
        end = code.find(index + 1, b",", with_angles=True)
        spans.append(Span(path, code[index + 1].start, code[end - 1].end))
        index = end
    return spans if code[index + 1].text in (b";", b"const", b"noexcept") else []
