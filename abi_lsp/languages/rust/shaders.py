"""Says where a rust-gpu entry point finds each of its parameters."""

from abi_lsp.languages.rust.attributes import Attributes

_STORAGE_CLASSES_TEXT = """
    uniform uniform_constant storage_buffer push_constant workgroup cross_workgroup private
    input output image atomic_counter physical_storage_buffer shader_record_buffer hit_attribute
    ray_payload incoming_ray_payload callable_data incoming_callable_data
    task_payload_workgroup_ext
"""
_STORAGE_CLASSES = frozenset(_STORAGE_CLASSES_TEXT.split())
_MODIFIERS = frozenset(("flat", "invariant", "per_primitive_ext"))


def is_buffer(words: Attributes) -> bool:
    """Returns whether the host fills the parameter with bytes."""
    return not words.doubt and any(map(words.find, ("storage_buffer", "uniform", "push_constant")))


def binding_of(words: Attributes, *, is_output: bool) -> str | None:
    """Describes a parameter's binding, from the arguments of its `#[spirv]` attributes."""
    if words.doubt:
        return None
    numbers = {each.name: each.value for each in words.active if each.value is not None}
    plain = [each for each in words.active if each.value is None and each.name not in _MODIFIERS]
    direction = "output" if is_output else "input"
    if not plain:
        kind = "resource" if "binding" in numbers else f"stage {direction}"
    elif plain[0].name == "spec_constant":
        kind = "specialisation constant"
        numbers = {each.name: each.value for each in plain[0].arguments if each.value is not None}
    elif plain[0].name in _STORAGE_CLASSES:
        kind = plain[0].name.replace("_", " ")
    else:
        kind = f"built-in {plain[0].name}"
    places = (f"{name.removeprefix('descriptor_')} {value}" for name, value in numbers.items())
    return ", ".join((kind, *places))
