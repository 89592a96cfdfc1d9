"""Decides which functions of a file run on the GPU, and under which ABI."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.rust.attributes import Attribute, undecided
from abi_lsp.languages.rust.cargo import Project
from abi_lsp.languages.rust.declarations import INERT_ATTRIBUTES
from abi_lsp.languages.rust.items import FUNCTIONS, MACRO_CALL, Item, Module, Namespace, identifier
from abi_lsp.languages.rust.names import Names
from abi_lsp.languages.rust.parsing import declares_items, matching, modifiers_of
from abi_lsp.languages.syntax.trees import children, node_text
from gpu_abi.lowering.rustc.details import Backend, RustFunction


class Role(NamedTuple):
    is_kernel: bool
    function: RustFunction
    symbol: str | None


def items_in_file(root: Module) -> Iterator[Item]:
    """Yields the items in source order, with those in modules, bodies and macros' results."""
    pending = root.items[::-1]
    while pending:
        item = pending.pop()
        yield item
        if item.kind in ("impl_item", "trait_item", "foreign_mod_item"):
            pending += item.members[::-1]
        elif item.kind == MACRO_CALL:
            pending += item.contents.items[::-1] if item.contents else ()
        elif item.kind in ("mod_item", "function_item"):
            body = item.node.child_by_field_name("body")
            if body and (item.kind == "mod_item" or declares_items(body)) and item.contents:
                pending += item.contents.items[::-1]


def gpu_functions(items: Sequence[Item], project: Project, names: Names) -> dict[Item, Role]:
    backend = next((_BACKENDS[c] for c in project.gpu_crates if c in _BACKENDS), Backend.LLVM)
    functions = [item for item in items if item.kind in FUNCTIONS and not _is_test(item)]
    roles = {item: role for item in functions if (role := _marked_role(item, project, names))}
    if backend is Backend.RUST_GPU:
        return roles
    running = set(functions) if project.is_device_only else _reached(functions, list(roles))
    return {
        item: roles.get(item) or Role(False, _device_function(item, backend), _symbol(item))
        for item in functions
        if item in running and (item in roles or item.name != "main")
    }


_BACKENDS = {
    "cuda_device": Backend.CUDA_OXIDE,
    "cuda_std": Backend.RUST_CUDA,
    "spirv_std": Backend.RUST_GPU,
}
_KERNEL_CRATES = ("cuda_device", "cuda_std", "gpu_kernel")
_STAGES_TEXT = """
    compute vertex fragment geometry tessellation_control tessellation_evaluation mesh_ext
    task_ext mesh_nv task_nv ray_generation intersection any_hit closest_hit miss callable
"""
STAGES = frozenset(_STAGES_TEXT.split())
KERNEL_ABIS = ("gpu-kernel", "ptx-kernel")
_CALLEES = """
    (call_expression function: [(identifier) @name (scoped_identifier name: (identifier) @name)
                                (field_expression field: (field_identifier) @name)])
    (generic_function function: [(identifier) @name (scoped_identifier name: (identifier) @name)
                                 (field_expression field: (field_identifier) @name)])
    (token_tree (identifier) @name . (token_tree . "("))
"""
_UNKNOWN_KERNEL = (
    "`#[kernel]` is a different ABI in cuda_std, cuda_device and gpu_kernel, and neither an "
    "import nor `Cargo.toml` says which this is"
)


def _marked_role(item: Item, project: Project, names: Names) -> Role | None:
    for attribute in item.attributes.active:
        if attribute.name.rpartition("::")[2] == "spirv":
            if stage := next((a for a in attribute.arguments if a.name in STAGES), None):
                named = (a.value for a in stage.arguments if a.name == "entry_point_name")
                return Role(True, RustFunction("Rust", Backend.RUST_GPU), next(named, None))
        elif attribute.name not in INERT_ATTRIBUTES:
            if role := _macro_role(item, *_macro_origin(attribute, item, project, names)):
                return role
    abi = _abi(item)
    if abi in KERNEL_ABIS:
        return Role(True, RustFunction(abi), _symbol(item))
    return None


def _macro_origin(
    attribute: Attribute, item: Item, project: Project, names: Names
) -> tuple[str, str | None]:
    """Returns an attribute macro's own name, and its crate."""
    path = attribute.name.split("::")
    found = names.resolve(path, item.module, Namespace.MACROS)
    if isinstance(found, Item):
        return found.name, found.module.crate.name.replace("cuda_macros", "cuda_device")
    # `#[macro_use]`, or a re-export that was not followed.
    crates = [name for name in project.gpu_crates if name in _KERNEL_CRATES]
    return path[-1], crates[0] if len(crates) == 1 else None


def _macro_role(item: Item, macro: str, crate: str | None) -> Role | None:
    match macro, crate:
        case "kernel", "cuda_std":
            return Role(True, RustFunction("C", Backend.RUST_CUDA), item.name)
        case "kernel", "cuda_device":
            function = RustFunction("C", Backend.CUDA_OXIDE, has_launcher=_is_in_cuda_module(item))
            return Role(True, function, item.name)
        case "device", "cuda_device":
            return Role(False, RustFunction("Rust", Backend.CUDA_OXIDE), None)
        case "kernel", "gpu_kernel":
            return Role(True, RustFunction("gpu-kernel"), f"{item.name}_gpu_kernel")
        case "kernel", _:
            return Role(True, RustFunction("Rust", obstacle=_UNKNOWN_KERNEL), None)
    return None


def _is_in_cuda_module(item: Item) -> bool:
    return any(
        attribute.name.rpartition("::")[2] == "cuda_module"
        for module in item.module.named_lineage()
        if module.item
        for attribute in module.item.attributes.active
    )


def _device_function(item: Item, backend: Backend) -> RustFunction:
    tracked = item.attributes.find("track_caller")
    obstacle = f"`#[track_caller]`: {undecided(tracked.doubt)}" if tracked and tracked.doubt else ""
    if backend is Backend.CUDA_OXIDE and _abi(item) != "Rust":
        obstacle = "how cuda-oxide passes arguments to foreign functions is not modelled"
    return RustFunction(_abi(item), backend, obstacle)


def _reached(functions: Sequence[Item], roots: list[Item]) -> set[Item]:
    """Returns the roots, and the functions of the file that they call by name."""
    by_name: dict[str, list[Item]] = {}
    for item in functions:
        by_name.setdefault(item.name, []).append(item)
    reached = set(roots)
    for caller in roots if len(roots) < len(functions) else ():
        body = caller.node.child_by_field_name("body")
        for name in matching(body, _CALLEES) if body else ():
            before = name.prev_sibling.type if name.prev_sibling else ""
            joint = before if before in (".", "::") else ""
            callees = by_name.get(identifier(name), [])
            # Without the receiver's type, a method's name says little unless it is the only one.
            for callee in callees if len(callees) == 1 or not joint else ():
                is_method = callee.owner is not None and callee.owner.kind != "foreign_mod_item"
                if callee not in reached and (joint == "::" or is_method == bool(joint)):
                    reached.add(callee)
                    roots.append(callee)
    return reached


def _abi(item: Item) -> str:
    is_foreign = item.owner is not None and item.owner.kind == "foreign_mod_item"
    return written_abi(item.owner.node if item.owner and is_foreign else item.node)


def written_abi(node: Node) -> str:
    for modifier in modifiers_of(node):
        if modifier.type == "extern_modifier":
            written = [node_text(part) for name in children(modifier) for part in children(name)]
            return "".join(written) or "C"
    return "Rust"


def _symbol(item: Item) -> str | None:
    renamed = item.attributes.find("export_name") or item.attributes.find("link_name")
    if renamed:
        return None if renamed.doubt or "!" in (renamed.value or "") else renamed.value
    kept = item.attributes.find("no_mangle")
    is_foreign = item.owner is not None and item.owner.kind == "foreign_mod_item"
    return item.name if is_foreign or (kept and not kept.doubt) else None


def _is_test(item: Item) -> bool:
    return any(each.name in ("test", "bench") for each in item.attributes.active)
