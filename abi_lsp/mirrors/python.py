"""Writes a mirror for NumPy or for ctypes."""

from collections.abc import Iterator

from abi_lsp.mirrors.c import number_name
from abi_lsp.mirrors.model import ArgumentList, Member, Mirror

# ctypes would give the padding a position.
_CONSTRUCTOR = """
    def __init__(self, *values, **named):
        names = {names}
        if len(values) > len(names):
            raise TypeError("too many initializers")
        super().__init__(**dict(zip(names, values)), **named)"""


def numpy_type(model: Mirror) -> Iterator[str]:
    members = model.named_members
    yield f"{model.name} = np.dtype({{"
    yield f'    "names": {_names(model)},'
    yield f'    "formats": [{", ".join(map(_format, members))}],'
    yield f'    "offsets": {[member.offset for member in members]},'
    yield f'    "itemsize": {model.size},\n}})'
    yield f"assert {model.name}.itemsize == {model.size}"


def numpy_arguments(model: ArgumentList) -> Iterator[str]:
    yield "# One for each argument. None stands for a buffer, local memory, an image or a sampler."
    yield f"{model.name} = ["
    for name, value in model.arguments:
        is_record = value and isinstance(value.element, Mirror) and not value.shape
        dtype = value and (_format(value) if is_record else f"np.dtype({_format(value)})")
        yield f"    {dtype},  # {name}"
    yield "]"


def ctypes_type(model: Mirror) -> Iterator[str]:
    name = model.name
    yield f"class {name}(ctypes.{'Union' if model.is_union else 'Structure'}):"
    yield '    _layout_ = "ms"\n    _pack_ = 1\n    _fields_ = ['
    for member in model.members:
        element = member.element
        type_ = element.name if isinstance(element, Mirror) else f"ctypes.c_{number_name(element)}"
        shape = "".join(f" * {count}" for count in reversed(member.shape))
        yield f'        ("{member.name}", {type_}{shape}),  # {member.remark}'
    yield "    ]"
    if len(model.named_members) < len(model.members):
        yield _CONSTRUCTOR.format(names=_names(model))
    yield f"\n\nassert ctypes.sizeof({name}) == {model.size}"
    for member in model.named_members:
        yield f"assert {name}.{member.name}.offset == {member.offset}"


def _names(model: Mirror) -> str:
    return "[" + ", ".join(f'"{member.name}"' for member in model.named_members) + "]"


def _format(member: Member) -> str:
    """A float that NumPy lacks is raw bytes, to which a number cannot be assigned by mistake."""
    element = member.element
    if isinstance(element, Mirror):
        bare = element.name
    else:
        bare = f'"V{element.size}"' if element.kind == "x" else f'"<{element.kind}{element.size}"'
    return f"({bare}, {member.shape})" if member.shape else bare
