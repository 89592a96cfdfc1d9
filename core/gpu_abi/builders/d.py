"""Builds D's types, as LDC lays them out for DCompute."""

from gpu_abi.builders.base import (
    Builder,
    BuiltType,
    FieldType,
    Named,
    look_up,
    require,
    require_alignments,
    require_count,
)
from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.d import structs
from gpu_abi.layout.d.types import SpacedPointer, Struct
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import HOSTS
from gpu_abi.model.types import Array, Field, Float, Integer, IntegerKind, Pointer, Space

_INTEGER_SIZES = {"byte": 1, "short": 2, "int": 4, "long": 8}
_SPACES = {
    "private": Space.PRIVATE,
    "global": Space.GLOBAL,
    "shared": Space.LOCAL,
    "constant": Space.CONSTANT,
    "generic": Space.GENERIC,
}
_MAX_ALIGN = 1 << 15


class DBuilder(Builder):
    """Its structs are plain old data: they have no destructor, postblit or copy constructor."""

    def __init__(self, target: str, *, compiler: str | None = None, host: str = HOSTS[0]) -> None:
        super().__init__(Language.D, target, compiler, host)

    def scalar(self, name: str) -> BuiltType:
        """Returns a basic type such as `uint`, `double` or `bool`."""
        most = structs.max_scalar_align(self.toolchain)
        known: dict[str, Integer | Float] = {
            "u" * (not signed) + word: Integer(size, min(size, most), size * 8, signed)
            for word, size in _INTEGER_SIZES.items()
            for signed in (True, False)
        }
        known |= {
            "size_t": known["ulong" if self.toolchain.target.pointer_size == 8 else "uint"],
            "bool": Integer(1, 1, 1, False, IntegerKind.BOOL),
            "float": Float(4, 4, "float"),
            "double": Float(8, most, "double"),
        }
        return self._built(look_up("type", name, known), name)

    def pointer(self, space: str | None = None) -> BuiltType:
        """Returns a plain pointer, or with a space such as `global`, DCompute's `GlobalPointer`."""
        size = self.toolchain.target.pointer_size
        if space is None:
            return self._built(Pointer(size, size), "void*")
        named = look_up("address space", space, _SPACES)
        name = f"{space.title()}Pointer"
        return self._built(SpacedPointer(size, size, named, qualified_name=name), name)

    def array(self, element: BuiltType, count: int) -> BuiltType:
        require_count(count, 1, "an array's length")
        array = Array(self._own(element).size * count, element.align, element.type, count)
        return self._built(array, f"{element.spelling}[{count}]", [element])

    def aligned(self, type_: BuiltType, align: int) -> FieldType:
        """Returns a field with `align(align)`, which may also lower its type's alignment."""
        require_alignments(align, most=_MAX_ALIGN)
        return FieldType(self._own(type_), align=align)

    def struct(
        self, name: str, fields: Named[BuiltType | FieldType], *, align: int | None = None
    ) -> BuiltType:
        return self._record("struct", name, fields, align)

    def union(
        self, name: str, fields: Named[BuiltType | FieldType], *, align: int | None = None
    ) -> BuiltType:
        return self._record("union", name, fields, align)

    def kernel(self, name: str, parameters: Named[BuiltType]) -> FunctionAbi:
        return self._classify(name, parameters, None, is_kernel=True)

    def function(
        self, name: str, parameters: Named[BuiltType], result: BuiltType | None = None
    ) -> FunctionAbi:
        return self._classify(name, parameters, result, is_kernel=False)

    def _record(
        self, keyword: str, name: str, given: Named[BuiltType | FieldType], align: int | None
    ) -> BuiltType:
        require_alignments(align, most=_MAX_ALIGN)
        members = list(self._fields(given))
        require(all(label for label, _ in members), f"a field of `{name}` has no name")
        fields = (
            Field(label, built.type, 0, built.spelling, align=own_align or 0)
            for label, (built, own_align, _) in members
        )
        body = structs.place_members(fields, is_union=keyword == "union")
        size, align = structs.size_and_align(body, align, empty_size=1)
        record = Struct(
            size, align, name, body.fields, keyword=keyword, bare_name=name, qualified_name=name
        )
        return self._built(record, name, (field.type for _, field in members))
