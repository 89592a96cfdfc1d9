"""The kernels of a file that are not listed: switched off by `cfg`, or inside a macro's call."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from abi_lsp.languages.reading import Gap, SwitchedOffKernel
from abi_lsp.languages.rust.attributes import Attribute, Configuration, parse_attribute
from abi_lsp.languages.rust.gpu_functions import KERNEL_ABIS, STAGES, written_abi
from abi_lsp.languages.rust.items import MACRO_CALL, Item, Module, name_of
from abi_lsp.languages.rust.macro_scopes import Macros
from abi_lsp.languages.syntax.trees import COMMENTS, descendants, spelling

_CONTAINERS = ("mod_item", "function_item", "impl_item")


def switched_off_kernels(module: Module) -> Iterator[SwitchedOffKernel]:
    tree, configuration = module.tree, module.crate.configuration
    pending: list[tuple[Node, Node | None]] = [(tree.root, None)]
    for body, outer in pending:
        written: list[Node] = []
        for node in body.named_children:
            if node.type == "inner_attribute_item":
                outer = outer or _first_false([node], configuration)
            elif node.type == "attribute_item":
                written.append(node)
            elif node.type not in COMMENTS:
                cause = outer or _first_false(written, configuration)
                name = node.child_by_field_name("name")
                if node.type == "function_item" and name and (cause or written):
                    if off := _kernel_condition(node, written, cause, configuration):
                        yield SwitchedOffKernel(name_of(node), tree.span(name), spelling(off))
                if node.type in _CONTAINERS and (inside := node.child_by_field_name("body")):
                    pending.append((inside, cause))
                written = []


def unexpanded_kernels(items: Sequence[Item], macros: Macros) -> Iterator[Gap]:
    """Yields each call that was not expanded, if it or its macro may spell a kernel."""
    for call in (item for item in items if item.kind == MACRO_CALL):
        if reason := macros.failures.get(call):
            definition = macros.definition(call)
            nodes = [call.node, *([definition.node] if definition else ())]
            words = {
                leaf.text for node in nodes for leaf in descendants(node) if not leaf.child_count
            }
            if not _KERNEL_WORDS.isdisjoint(words):
                span = call.module.tree.span(call.node.children[0])
                yield Gap(span, f"`{call.name}!` may write kernels, and was not expanded: {reason}")


_KERNEL_WORDS = frozenset(each.encode() for each in ("kernel", "spirv", *KERNEL_ABIS))


def _first_false(written: Sequence[Node], configuration: Configuration) -> Node | None:
    return next(
        (each for each in written if configuration.apply((each.text or b"",)) is None), None
    )


def _kernel_condition(
    function: Node, written: Sequence[Node], cause: Node | None, configuration: Configuration
) -> Node | None:
    """Returns the attribute that removes the kernel, or that does not make the function one."""
    marks = [n for n in written if (each := parse_attribute(n.text or b"")) and _marks_kernel(each)]
    if marks or written_abi(function) in KERNEL_ABIS:
        applied = configuration.apply(tuple(each.text or b"" for each in marks))
        is_unmarked = marks and applied and not any(map(_marks_kernel, applied.active))
        return cause or (marks[0] if is_unmarked else None)
    return None


def _marks_kernel(attribute: Attribute) -> bool:
    name = attribute.name.rpartition("::")[2]
    if name == "cfg_attr":
        return any(map(_marks_kernel, attribute.arguments[1:]))
    return name == "kernel" or (
        name == "spirv" and any(a.name in STAGES for a in attribute.arguments)
    )
