"""Turns a layout into what `json.dumps` takes, and back. Declarations and spans are left out."""

from typing import Any

from gpu_abi.model.layouts import FunctionLayout, Kind, Member, Role, Slot, TypeLayout, ValueLayout
from gpu_abi.model.locations import Registers

Data = dict[str, Any]


def layout_to_data(layout: FunctionLayout | TypeLayout) -> Data:
    """Lists each type once, before those that hold it. Others refer to it by its index."""
    types: list[Data] = []
    indexes: dict[TypeLayout, int] = {}

    def index(root: TypeLayout | None) -> int | None:
        pending = [root] if root else []
        while pending:
            type_ = pending[-1]
            held = (type_.element, *(member.type for member in type_.members))
            if missing := [each for each in held if each and each not in indexes]:
                pending += reversed(missing)
            elif pending.pop() not in indexes:
                indexes[type_] = len(types)
                types.append(_type_data(type_, indexes))
        return indexes[root] if root else None

    def value_data(value: ValueLayout) -> Data:
        return value._asdict() | {
            "type": index(value.type),
            "pointee": index(value.pointee),
            "slots": [slot._asdict() for slot in value.slots],
            "registers": value.registers and value.registers._asdict(),
        }

    if isinstance(layout, TypeLayout):
        return {"type": index(layout), "types": types}
    arguments = list(map(value_data, layout.arguments))
    result = layout.result and value_data(layout.result)
    return layout._asdict() | {"arguments": arguments, "result": result, "types": types}


def layout_from_data(data: Data) -> FunctionLayout | TypeLayout:
    types: dict[int | None, TypeLayout] = {}
    for index, each in enumerate(data["types"]):
        members = tuple(
            Member(**member | {"role": Role(member["role"]), "type": types.get(member["type"])})
            for member in each["members"]
        )
        element = types.get(each["element"])
        parts = {"kind": Kind(each["kind"]), "members": members, "element": element}
        types[index] = TypeLayout(**each | parts)
    if "type" in data:
        return types[data["type"]]

    def value(each: Data) -> ValueLayout:
        return ValueLayout(**each)._replace(
            type=types.get(each["type"]),
            pointee=types.get(each.get("pointee")),
            slots=tuple(Slot(**slot) for slot in each["slots"]),
            registers=each["registers"] and Registers(**each["registers"]),
        )

    arguments, result = tuple(map(value, data["arguments"])), data["result"]
    return FunctionLayout(
        data["is_kernel"], arguments, result and value(result), data["buffer_size"]
    )


def _type_data(type_: TypeLayout, indexes: dict[TypeLayout, int]) -> Data:
    members = [
        {"role": role.value, "name": name, "bit_offset": bit_offset, "bits": bits}
        | {"type": indexes[held] if held else None}
        for role, bit_offset, bits, held, name, _ in type_.members
    ]
    return {
        "kind": type_.kind.value,
        "name": type_.name,
        "size": type_.size,
        "align": type_.align,
        "members": members,
        "element": indexes[type_.element] if type_.element else None,
        "count": type_.count,
        "encoding": type_.encoding,
    }
