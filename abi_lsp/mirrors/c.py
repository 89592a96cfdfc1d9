"""Writes a mirror in C, which C++ takes too."""

from collections.abc import Iterator

from abi_lsp.mirrors.model import Mirror, Number

HEADERS = "".join(f"\n#include <{name}.h>" for name in ("assert", "stdalign", "stddef", "stdint"))


def c_type(model: Mirror) -> Iterator[str]:
    name = model.name
    yield from ["#pragma pack(push, 1)"] * model.is_packed
    yield f"typedef {'union' if model.is_union else 'struct'} {name} {{"
    for index, member in enumerate(model.members):
        element = member.element
        type_ = element.name if isinstance(element, Mirror) else number_name(element, "_t")
        aligned = f"alignas({model.align}) " * (index == 0 and model.align > model.natural_align)
        shape = "".join(f"[{count}]" for count in member.shape)
        if member.is_padding and not (aligned or model.is_union):  # Unnamed, it takes no position.
            yield f"  uint8_t {', '.join([': 8'] * member.size)};  // padding"
        else:
            yield f"  {aligned}{type_} {member.name}{shape};  // {member.remark}"
    yield f"}} {name};"
    yield from ["#pragma pack(pop)"] * model.is_packed
    yield f'static_assert(sizeof({name}) == {model.size}, "size of {name}");'
    for member in model.named_members:
        claim = f"offsetof({name}, {member.name}) == {member.offset}"
        yield f'static_assert({claim}, "offset of {member.name}");'


def number_name(number: Number, integer_suffix: str = "") -> str:
    if number.is_plain_float:
        return "float" if number.size == 4 else "double"
    return f"{'u' * (number.kind != 'i')}int{number.size * 8}{integer_suffix}"
