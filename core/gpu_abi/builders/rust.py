"""Builds Rust's types, as rustc lays them out."""

from collections.abc import Iterable

from gpu_abi.builders.base import (
    Builder,
    BuiltType,
    Named,
    look_up,
    named_pairs,
    require,
    require_alignments,
    require_count,
)
from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.rust import structs, values
from gpu_abi.layout.rust.enums import Variant, enum_layout
from gpu_abi.layout.rust.values import Heading, Layout, Member, Repr, RustRecord, Shape
from gpu_abi.lowering.rustc.details import RustFunction, RustValue
from gpu_abi.model.errors import NotModelledError
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import HOSTS, Family

_RECORD_REPRS = {"Rust": Repr(), "C": Repr(is_c=True)}
_ENUM_REPRS = _RECORD_REPRS | {name: Repr(integer=name) for name in values.INTEGERS}
_MAX_ALIGN = 1 << 29


class RustBuilder(Builder):
    """For rustc's own back end. Its default compiler answers only what every version agrees on."""

    def __init__(self, target: str, *, compiler: str | None = None) -> None:
        super().__init__(Language.RUST, target, compiler, HOSTS[0])
        if self.toolchain.target.family is Family.VULKAN:
            raise NotModelledError("rust-gpu lays types out by rules of its own")
        self._max_integer_align = min(self.toolchain.target.max_integer_align, 16)

    def scalar(self, name: str) -> BuiltType:
        """Returns a primitive such as `u32`, `f64`, `bool` or `char`."""
        look_up("type", name, dict.fromkeys(sorted(values.PRIMITIVES)))
        return self._from_layout(values.primitive_layout(name, self._max_integer_align), name)

    def pointer(self) -> BuiltType:
        """Returns a raw pointer to a sized type."""
        return self._from_layout(values.thin_pointer_layout(is_nullable=True), "*mut T")

    def reference(self) -> BuiltType:
        """Returns a reference to a sized type, which unlike a pointer is never null."""
        return self._from_layout(values.thin_pointer_layout(is_nullable=False), "&T")

    def slice(self) -> BuiltType:
        layout = values.wide_pointer_layout("&[T]", Shape.SLICE_REFERENCE, is_nullable=False)
        return self._from_layout(layout, "&[T]")

    def array(self, element: BuiltType, count: int) -> BuiltType:
        require_count(count, 0, "an array's length")
        layout = structs.array_layout(self._layout(element), count)
        return self._from_layout(layout, f"[{element.spelling}; {count}]", [element])

    def struct(
        self,
        name: str,
        fields: Named[BuiltType],
        *,
        repr: str = "Rust",
        align: int | None = None,
        pack: int | None = None,
    ) -> BuiltType:
        """`repr` is `Rust` or `C`. `align` and `pack` are `repr(align)` and `repr(packed)`."""
        return self._record(Shape.STRUCT, name, fields, repr, align, pack)

    def union(
        self,
        name: str,
        fields: Named[BuiltType],
        *,
        repr: str = "Rust",
        align: int | None = None,
        pack: int | None = None,
    ) -> BuiltType:
        return self._record(Shape.UNION, name, fields, repr, align, pack)

    def enum(
        self, name: str, variants: Named[Named[BuiltType]], *, repr: str = "Rust"
    ) -> BuiltType:
        """Returns an enum that is numbered from zero. `repr` may be an integer such as `u8`."""
        heading = Heading(name, look_up("repr", repr, _ENUM_REPRS), bare_name=name)
        listed = [(variant, named_pairs(fields)) for variant, fields in named_pairs(variants)]
        size, signed = values.INTEGERS[heading.repr.integer or "isize"]
        require(listed or repr == "Rust", f"`repr({repr})` needs a variant")
        require(
            len(listed) <= 1 << size * 8 - signed, f"`{name}` has too many variants for `{repr}`"
        )
        numbered = [
            Variant([self._member(f"{variant}.{label}", built) for label, built in fields], number)
            for number, (variant, fields) in enumerate(listed)
        ]
        layout = enum_layout(heading, numbered, self._max_integer_align)
        return self._from_layout(layout, name, (t for _, fields in listed for _, t in fields))

    def kernel(self, name: str, parameters: Named[BuiltType]) -> FunctionAbi:
        """Classifies an `extern "gpu-kernel"` function."""
        details = RustFunction("gpu-kernel")
        return self._classify(name, parameters, None, is_kernel=True, details=details)

    def function(
        self,
        name: str,
        parameters: Named[BuiltType],
        result: BuiltType | None = None,
        *,
        abi: str = "Rust",
    ) -> FunctionAbi:
        """Classifies an exported device function. `abi` is `Rust` or `C`."""
        details = look_up("ABI", abi, {each: RustFunction(each) for each in ("Rust", "C")})
        return self._classify(name, parameters, result, is_kernel=False, details=details)

    def _record(
        self,
        shape: Shape,
        name: str,
        fields: Named[BuiltType],
        repr: str,
        align: int | None,
        pack: int | None,
    ) -> BuiltType:
        require_alignments(align, pack, most=_MAX_ALIGN)
        pairs = named_pairs(fields)
        members = [self._member(*pair) for pair in pairs]
        require(members or shape is Shape.STRUCT, f"the union `{name}` has no fields")
        is_aligned = align or any(_holds_aligned(member.layout) for member in members if pack)
        require(not (pack and is_aligned), f"the packed `{name}` has or holds a `repr(align)`")
        hints = look_up("repr", repr, _RECORD_REPRS)._replace(align=align or 1, pack=pack)
        heading = Heading(name, hints, bare_name=name)
        if shape is Shape.UNION:
            layout = structs.union_layout(heading, members)
        else:
            layout = structs.struct_layout(heading, members, shape)
        return self._from_layout(layout, name, (built for _, built in pairs))

    def _member(self, name: str, built: BuiltType) -> Member:
        return Member(name, self._layout(built), built.spelling)

    def _layout(self, built: BuiltType) -> Layout:
        value = self._own(built).details
        assert isinstance(value, RustValue) and value.layout
        return value.layout

    def _from_layout(
        self, layout: Layout, spelling: str, parts: Iterable[BuiltType] = ()
    ) -> BuiltType:
        return self._built(layout.type, spelling, parts, RustValue(layout))


def _holds_aligned(outermost: Layout) -> bool:
    """Whether it has a `repr(align)` inside. Like rustc, it does not enter arrays or enums."""
    layouts = [outermost]
    for layout in layouts:
        if isinstance(layout.type, RustRecord) and layout.shape in (Shape.STRUCT, Shape.UNION):
            if layout.type.repr and layout.type.repr.align > 1:
                return True
            layouts += [part for part in dict.fromkeys(layout.parts) if part not in layouts]
    return False
