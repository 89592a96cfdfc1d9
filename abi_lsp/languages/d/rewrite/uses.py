"""Refuses to reorder a struct's fields unless every use of it is known not to see their order.

The search follows each name that may stand for the struct, for a type that holds it, or for a
value of either. Any place where such a name is used in a way that is not listed here is a refusal.
Names are matched by their spelling, which can only find too much.
"""

from collections.abc import Sequence
from enum import Enum, auto

from tree_sitter import Node

from abi_lsp.languages.d.rewrite import nodes
from abi_lsp.languages.d.rewrite.modules import Place, ProjectModules
from abi_lsp.languages.syntax.trees import (
    SourceTree,
    ancestors,
    children,
    descendants,
    next_sibling,
)
from abi_lsp.source.edits import Refusal


def refuse_dependence_on_order(
    modules: ProjectModules, tree: SourceTree, struct: Node, fields: Sequence[bytes]
) -> None:
    name = nodes.name_of(struct)
    modules.search.refuse_copy_in_other_language(name, fields)
    search = _Search(modules, Place(tree.path, struct), fields)
    search.refuse_copies()
    search.follow_all()
    for importer in modules.importers(tree):
        search.refuse_reflection(Place(importer.path, importer.root))


class _Role(Enum):
    STRUCT = auto()  # A type that may be the struct itself.
    HOLDER = auto()  # A struct or class that has it in a field.
    VALUE = auto()  # Also a function that returns one.
    TAKER = auto()  # A function that has one as a parameter.


def _words(text: str) -> frozenset[bytes]:
    return frozenset(text.encode().split())


# These library templates and functions hold or move values, and never build or look into one.
_LIBRARY_HOLDERS = _words("""
    Pointer PrivatePointer GlobalPointer SharedPointer ConstantPointer GenericPointer Buffer
    Variable Private Global Shared Constant Generic Array Appender appender Nullable Unqual enqueue
""")
_LIBRARY_FUNCTIONS = _words("""
    enqueue copy release destroy move swap free reserve put array assumeSafeAppend
""")
_SAME_VALUES = _words("init ptr dup idup front back data get hostMemory")
_PLAIN_PROPERTIES = _words("length capacity empty isNull alignof stringof mangleof")
_REFLECTING_TRAITS = _words("getMember getOverloads parent child parameters")
_ALLOCATORS = _words("malloc calloc realloc alloca")
_TRANSPARENT = (
    *("type", "expression", "expression_list", "primary_expression", "binary_expression"),
    *("add_expression", "unary_expression", "postfix_expression", "ternary_expression"),
    *("array_literal", "typeof_expression", "new_expression", "template_argument"),
    *("named_argument", "member_initializer", "aggregate_initializer"),
)
_HARMLESS = (
    *("expression_statement", "equal_expression", "identity_expression", "rel_expression"),
    *("logical_and_expression", "logical_or_expression", "assert_arguments", "with_statement"),
    *("for_statement", "do_statement", "delete_expression", "module_fqn", "constructor"),
    *("destructor", "postblit", "alias_this", "enum_member", "index"),
)
_EFFECTS = ("call_expression", "assignment_expression", "new_expression", "++", "--")


class _Search:
    def __init__(self, modules: ProjectModules, struct: Place, fields: Sequence[bytes]) -> None:
        self._modules = modules
        self._struct = struct
        self._own_fields = list(fields)
        self._fields = set(fields)  # Those of its holders too.
        self._aggregates = {struct}
        self._templates: set[Place] = set()  # Those that may be instantiated with it.
        self._followed: dict[tuple[bytes, _Role, Place | None], None] = {}
        self._scopes: dict[bytes, list[Place | None]] = {}  # Of each type and value.
        self._follow(nodes.name_of(struct.node), _Role.STRUCT, None)
        self._follow(b"this", _Role.VALUE, struct)

    def refuse_copies(self) -> None:
        """Refuses if host code declares the struct again, since the two must stay the same."""
        name = nodes.name_of(self._struct.node)
        others = set(self._modules.declarations(name, *nodes.AGGREGATES))
        for path, field in self._modules.occurrences(self._own_fields[0]):
            other = nodes.enclosing(field, *nodes.AGGREGATES)
            if other and _field_names(other) == _field_names(self._struct.node):
                others.add(Place(path, other))
        if copies := others - {self._struct}:
            place = min(copies, key=lambda each: (each.path, each.node.start_byte))
            raise self._refusal(place, "another struct may be a copy of it")

    def follow_all(self) -> None:
        """Follows names until no more turn up.

        Only the last round may refuse, as a later name may explain a use.
        """
        known = 0
        while known < len(self._followed) + len(self._fields):
            known = len(self._followed) + len(self._fields)
            refusals = []
            for name, role, scope in list(self._followed):
                for place in self._modules.occurrences(name, scope):
                    if scope and nodes.before(place.node) == ".":
                        continue  # A member is never a local name.
                    try:
                        self._account_for(place, role)
                    except _Unexplained as unexplained:
                        refusals.append(unexplained)
        if refusals:
            raise self._refusal(*refusals[0].args)
        for template in self._templates:
            self.refuse_reflection(template)

    def refuse_reflection(self, scope: Place) -> None:
        """Refuses code that reaches the struct or its fields without naming it."""
        for node in descendants(scope.node):
            place, text = scope._replace(node=node), nodes.text(node) if not node.children else b""
            if node.type in ("mixin_expression", "template_mixin"):
                raise self._refusal(place, "a mixin may use it")
            if node.type == "traits_expression" and nodes.name_of(node) in _REFLECTING_TRAITS:
                raise self._refusal(place, "`__traits` may reach it")
            if node.type == "typeof_expression" and nodes.child(node, "return"):
                function = nodes.enclosing(node, *nodes.FUNCTIONS) or node
                if self._mentions(scope._replace(node=function)):
                    raise self._refusal(place, "`typeof(return)` may stand for it")
            if text == b"offsetof" and self._fields & nodes.identifiers(node.parent):
                raise self._refusal(place, "an assert pins its layout, or an offset is used")
            if text == b"tupleof" and nodes.before(node) != ".":
                raise self._refusal(place, "`tupleof` lists the fields in order")
            if node.type == "&" and (operand := next_sibling(node)) and not node.prev_sibling:
                if nodes.last_name(operand) in self._own_fields and self._is_own_field(
                    place, operand
                ):
                    raise self._refusal(place, "the address of a field is taken")

    def _is_own_field(self, place: Place, operand: Node) -> bool:
        if operand.type != "identifier":
            return self._mentions(place._replace(node=operand))
        return any(n == self._struct.node or n.type == "with_statement" for n in ancestors(operand))

    def _follow(self, name: bytes, role: _Role, scope: Place | None) -> None:
        if name and (name, role, scope) not in self._followed:
            self._followed[name, role, scope] = None
            if role is not _Role.TAKER:
                self._scopes.setdefault(name, []).append(scope)

    def _mentions(self, place: Place) -> bool:
        """Returns whether any followed type or value is named in it."""
        return any(
            scope is None or (scope.path == place.path and scope.node in ancestors(place.node))
            for name in nodes.identifiers(place.node)
            for scope in self._scopes.get(name, ())
        )

    def _account_for(self, place: Place, role: _Role) -> None:
        path, node = place
        outer = [each for each in ancestors(node) if each.type not in ("source_file", "module_def")]
        if not outer or outer[-1].has_error:
            raise _Unexplained(place, "a use of it cannot be parsed")
        parent = outer[0]
        if parent.type == "import_bind" and nodes.before(node) == "=":
            self._follow(nodes.name_of(parent), role, None)
        elif role is _Role.TAKER:
            self._account_for_function_name(place)
        elif not _is_declared_here(node, parent):
            next_node: Node | None = node
            while next_node:
                next_node = self._step(Place(path, next_node), role is _Role.STRUCT)

    def _account_for_function_name(self, place: Place) -> None:
        """Refuses where a template could take the struct from the function's parameters."""
        for each in ancestors(place.node):
            if each.type in ("call_expression", "named_arguments", "module_fqn", "function_body"):
                return
            if each.type == "alias_initializer" and not _is_declared_here(place.node, each):
                self._follow(nodes.name_of(each), _Role.TAKER, None)
            is_argument = each.type == "template_arguments" and each.parent is not None
            if is_argument and each.parent and nodes.name_of(each.parent) in _LIBRARY_HOLDERS:
                return
            if is_argument or each.type in ("typeof_expression", "traits_expression"):
                raise _Unexplained(place, "a template may look at a function that takes it")

    def _step(self, place: Place, is_struct: bool) -> Node | None:
        """Accounts for its parent. Returns the next node that may stand for it, if any."""
        node, parent = place.node, place.node.parent
        assert parent
        kind, here = parent.type, place._replace(node=parent)
        following = next_sibling(node)
        if following and following.type == "." and (member := next_sibling(following)):
            return self._member(place._replace(node=member))
        is_bracketed = nodes.before(node) == "["
        is_key = kind == "array_literal" and following is not None and following.type == ":"
        if (kind == "type" and is_bracketed) or (kind == "index" and is_struct) or is_key:
            raise _Unexplained(place, "it may be the key of an associative array, which is hashed")
        if kind in _TRANSPARENT or kind in ("property_expression", "index_expression"):
            return parent
        if kind in _HARMLESS:
            return parent if nodes.before(node) == "in" else None
        if kind == "call_expression":
            return self._called(here, is_struct)
        if kind == "named_arguments" and parent.parent:
            return self._passed_to(
                place._replace(node=parent.parent.named_children[0]), parent.parent
            )
        if kind == "template_instance":
            return parent
        if kind == "template_arguments" and parent.parent:
            return self._instantiated(place._replace(node=parent.parent))
        if kind == "assignment_expression":
            target = parent.named_children[0]
            if target == node or self._mentions(place._replace(node=target)):
                return parent
        elif kind == "cast_expression":
            operand = parent.child_by_field_name("operand")
            is_fresh = operand and operand != node and nodes.last_name(operand) in _ALLOCATORS
            if is_fresh or not nodes.child(parent, "type"):
                return parent
            raise _Unexplained(here, "it may be cast to or from another type")
        elif kind == "return_statement" or nodes.before(node) == "=>":
            function = nodes.enclosing(node, *nodes.FUNCTIONS)
            if function and function.type == "function_declaration":
                self._bind(place._replace(node=function), [nodes.name_of(function)])
                return None
        elif self._declares(here):
            return None
        raise _Unexplained(place, "it is used in a way that may depend on the order of its fields")

    def _declares(self, place: Place) -> bool:
        """Follows the names that the node gives to a type or value. False if it gives none."""
        node = place.node
        if node.type in nodes.DECLARATORS and node.parent:
            self._bind(place._replace(node=node.parent), [nodes.name_of(node)])
        elif variables := nodes.declared_variables(node):
            self._bind(place, list(map(nodes.text, variables)))
        elif node.type in ("parameter", "foreach_type", "if_condition", "function_declaration"):
            self._bind(place, [nodes.name_of(node)])
            function = node.parent and node.parent.parent
            if node.type == "parameter" and function and function.type == "function_declaration":
                if _is_foreign(function):
                    raise _Unexplained(place, "it is passed to a function without a body")
                self._follow(nodes.name_of(function), _Role.TAKER, None)
        elif node.type == "foreach_statement":
            variables = [each for each in node.children if each.type == "foreach_type"]
            has_own_order = self._modules.declarations(b"opApply", "function_declaration")
            for each in variables if has_own_order else variables[-1:]:  # The first is an index.
                self._follow(nodes.name_of(each), _Role.VALUE, place)
        elif node.type in ("alias_initializer", "alias_declaration"):
            for name in (each for each in node.children if each.type == "identifier"):
                self._follow(nodes.text(name), _Role.STRUCT, _local_scope(place))
        elif node.type == "base_class":
            self._hold(place)
        else:
            return False
        return True

    def _bind(self, declaration: Place, names: Sequence[bytes]) -> None:
        node = declaration.node
        type_ = nodes.child(node, "type")
        if type_ and not self._mentions(declaration._replace(node=type_)):
            raise _Unexplained(declaration, "it may be converted to another type")
        scope = _local_scope(declaration)
        for name in names:
            self._follow(name, _Role.VALUE, scope)
        if node.type == "function_declaration":
            if names[0].startswith(b"op") or names[0] in (b"front", b"back"):
                self._hold(declaration)  # The language calls these without naming them.
            for contract in descendants(node, skipped=("block_statement", "parameters")):
                if contract.type in ("out_statement", "out_contract_expression"):
                    self._follow(nodes.name_of(contract), _Role.VALUE, declaration)
            return
        function = nodes.enclosing(node, "function_declaration")
        if function and node.type == "parameter" and nodes.name_of(function).startswith(b"opApply"):
            self._hold(declaration._replace(node=function))
        if nodes.declared_variables(node):
            self._hold(declaration)
        for each in descendants(node, skipped=("function_literal",)):
            if each.type == "aggregate_initializer":
                self._account_for_literal(declaration._replace(node=each))

    def _hold(self, member: Place) -> None:
        owner = nodes.enclosing(member.node, *nodes.AGGREGATES, *nodes.FUNCTIONS)
        while owner and owner.type in nodes.AGGREGATES:
            if owner.type == "union_declaration":
                raise _Unexplained(member, "it shares a union with other types")
            self._aggregates.add(place := member._replace(node=owner))
            self._fields.update(_field_names(owner))
            self._follow(b"this", _Role.VALUE, place)
            if owner != self._struct.node:
                self._follow(nodes.name_of(owner), _Role.HOLDER, None)
            is_anonymous = not nodes.name_of(owner)
            owner = nodes.enclosing(owner, *nodes.AGGREGATES) if is_anonymous else None

    def _member(self, member: Place) -> Node | None:
        """Accounts for `.member` after it."""
        node, name = member.node, nodes.last_name(member.node)
        if name in _SAME_VALUES and name not in self._fields:
            return node
        if name == b"sizeof":
            if nodes.enclosing(node, "assert_expression", "equal_expression", "condition"):
                raise _Unexplained(member, "an assert pins its layout")
            return None
        if name in self._fields or name in _PLAIN_PROPERTIES:
            return None  # A field that holds it is followed by its own name.
        if name in (b"tupleof", b"offsetof"):
            raise _Unexplained(member, f"`{name.decode()}` depends on the order of the fields")
        declared = self._modules.declarations(name, *_MEMBER_DECLARATIONS)
        if any(self._is_member(each) for each in declared):
            return None  # It is searched with the rest of its aggregate.
        return self._passed_to(member, node)

    def _called(self, call: Place, is_struct: bool) -> Node:
        """Accounts for a call of it, which may be a struct literal."""
        callee = call.node.named_children[0]
        name = nodes.last_name(callee)
        is_function = bool(self._modules.declarations(name, "function_declaration"))
        is_holder = (name, _Role.HOLDER, None) in self._followed or name in _LIBRARY_HOLDERS
        is_computed = any(each.type == "typeof_expression" for each in descendants(callee))
        is_known = is_function or is_holder or name in _LIBRARY_FUNCTIONS or name == b"this"
        may_be_literal = is_computed or not is_known or (is_struct and self._is_struct_name(name))
        if may_be_literal and not _has_constructor(self._struct.node):
            self._account_for_literal(call._replace(node=call.node.named_children[-1]))
        return call.node

    def _is_struct_name(self, name: bytes) -> bool:
        return any(each == name and role is _Role.STRUCT for each, role, _ in self._followed)

    def _account_for_literal(self, listed: Place) -> None:
        """Checks a literal.

        Named values go to the right fields, but are evaluated in the fields' order.
        """
        items = children(listed.node)
        if not all(nodes.child(each, ":") for each in items):
            raise _Unexplained(listed, "it may be initialised by position")
        values = [each.named_children[-1] for each in items]
        varying = [each for each in values if nodes.identifiers(each)]
        if len(varying) > 1 and any(map(self._may_have_effects, varying)):
            raise _Unexplained(listed, "its initialisers would be evaluated in another order")

    def _may_have_effects(self, value: Node) -> bool:
        """Returns whether it may call a function, which needs no parentheses."""
        return any(each.type in _EFFECTS for each in descendants(value)) or any(
            self._modules.declarations(name, "function_declaration")
            or not self._modules.declarations(name, *_VARIABLE_DECLARATIONS)
            for name in nodes.identifiers(value) - _PLAIN_PROPERTIES - {b"this"}
        )

    def _passed_to(self, callee: Place, result: Node) -> Node | None:
        """Accounts for a call that is given it. Returns the result if that may hold it."""
        name = nodes.last_name(callee.node)
        problem = f"`{name.decode(errors='replace')}` may depend on its layout"
        declared = self._modules.declarations(name, *_CALLABLE_DECLARATIONS)
        if any(map(_takes_any_address, declared)):
            raise _Unexplained(callee, problem)
        templates = [each for each in declared if nodes.child(each.node, "template_parameters")]
        for template in templates:
            self._enter(template)
        if templates or any(each in self._aggregates or self._takes_it(each) for each in declared):
            is_type = any(each.node.type in nodes.AGGREGATES for each in templates)
            return result if is_type else None  # Other results are followed by the callee's name.
        if name in _LIBRARY_FUNCTIONS | _LIBRARY_HOLDERS:
            return result
        raise _Unexplained(callee, problem)

    def _instantiated(self, instance: Place) -> Node | None:
        name = nodes.name_of(instance.node)
        declared = self._modules.declarations(name, "alias_initializer", *_CALLABLE_DECLARATIONS)
        templates = [each for each in declared if nodes.child(each.node, "template_parameters")]
        if not templates and name not in _LIBRARY_HOLDERS:
            problem = f"the template `{name.decode(errors='replace')}` may build or inspect it"
            raise _Unexplained(instance, problem)
        for template in templates:
            self._enter(template)
        kinds = {each.node.type for each in templates}
        return None if kinds == {"function_declaration"} else instance.node

    def _enter(self, template: Place) -> None:
        """Follows the struct into a template, where any parameter may stand for it."""
        if listed := nodes.child(template.node, "template_parameters"):
            self._templates.add(template)
            for parameter in listed.named_children:
                for name in (each for each in parameter.children if each.type == "identifier"):
                    self._follow(nodes.text(name), _Role.STRUCT, template)

    def _takes_it(self, function: Place) -> bool:
        return any(
            self._mentions(function._replace(node=p)) for p in nodes.parameters_of(function.node)
        )

    def _is_member(self, declaration: Place) -> bool:
        owner = nodes.enclosing(declaration.node, *nodes.AGGREGATES, *nodes.FUNCTIONS)
        return owner is not None and declaration._replace(node=owner) in self._aggregates

    def _refusal(self, place: Place, problem: str) -> Refusal:
        return self._modules.search.reach.refusal_at(place.path, place.node.start_byte, problem)


class _Unexplained(Exception):
    """Holds the place of a use, and why it may depend on the order."""


_VARIABLE_DECLARATIONS = (
    *nodes.DECLARATORS,
    *("auto_declaration", "parameter", "foreach_type", "enum_declaration", "enum_member"),
)
_CALLABLE_DECLARATIONS = ("function_declaration", *nodes.TEMPLATES, *nodes.AGGREGATES)
_MEMBER_DECLARATIONS = (
    *_VARIABLE_DECLARATIONS,
    *("function_declaration", "alias_initializer", *nodes.AGGREGATES),
)


def _is_declared_here(name: Node, parent: Node) -> bool:
    """Returns whether the identifier introduces a name or labels an argument, and uses nothing."""
    following = next_sibling(name)
    if parent.type in ("named_argument", "member_initializer"):
        return following is not None and following.type == ":"
    declarations = (
        *_MEMBER_DECLARATIONS,
        *nodes.TEMPLATES,
        "alias_declaration",
        "if_condition",
        "out_statement",
        "out_contract_expression",
    )
    is_declaration = parent.type in (*declarations, "import_bind", "template_parameter")
    return is_declaration and nodes.before(name) not in ("=", ":", "=>")


def _local_scope(declaration: Place) -> Place | None:
    """Returns the function that it is local to. A field of a local struct is not."""
    owner = nodes.enclosing(declaration.node, *nodes.FUNCTIONS, *nodes.AGGREGATES)
    return declaration._replace(node=owner) if owner and owner.type in nodes.FUNCTIONS else None


def _takes_any_address(callee: Place) -> bool:
    """Returns whether it has `void*`, `void[]`, C's `...` or a constructor template."""
    for node in descendants(callee.node, skipped=("function_body", "template_parameters")):
        is_untyped = node.type == "type" and nodes.child(node, "void") and node.child_count > 1
        is_generic = node.type == "constructor" and nodes.child(node, "template_parameters")
        if is_untyped or is_generic or node.type in ("ellipses", "..."):
            return True
    return False


def _is_foreign(function: Node) -> bool:
    body = nodes.child(function, "function_body")
    is_virtual = nodes.enclosing(function, "interface_declaration", "class_declaration")
    return not is_virtual and (not body or body.children[0].type == ";")


def _has_constructor(struct: Node) -> bool:
    """Returns whether it has one but the default and the copy, which rules out literals."""
    constructors = (each for each in struct.children[-1].children if each.type == "constructor")
    return any(
        parameters and all(part.type != "ref" for part in descendants(parameters[0]))
        for parameters in map(nodes.parameters_of, constructors)
    )


def _field_names(aggregate: Node) -> list[bytes]:
    inside = descendants(aggregate, skipped=nodes.FUNCTIONS)
    return [nodes.text(name) for each in inside for name in nodes.declared_variables(each)]
