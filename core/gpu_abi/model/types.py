"""Source-level types, laid out for one target. Sizes and alignments are in bytes."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from gpu_abi.model.source import Span


class Space(Enum):
    """An address space as the language names it. Each target numbers them its own way."""

    DEFAULT = "default"
    GLOBAL = "global"
    LOCAL = "local"
    CONSTANT = "constant"
    PRIVATE = "private"
    GENERIC = "generic"
    CODE = "code"
    NULL = "null"  # Of `nullptr_t`, which is in space 0 on every target.


class IntegerKind(Enum):
    PLAIN = "plain"
    BOOL = "bool"
    WIDE_CHARACTER = "wide character"  # Promoted even when it is as wide as `int`.
    BIT_PRECISE = "_BitInt"


Enumerators: TypeAlias = tuple[tuple[str, int], ...]


@dataclass(frozen=True, eq=False)
class _Sized:
    size: int
    align: int
    # Of a user's enumeration, or of one that it points to.
    enumerators: Enumerators = field(default=(), compare=False, kw_only=True, repr=False)


@dataclass(frozen=True)
class Integer(_Sized):
    """An integer, a character, `bool` or an enumeration."""

    bits: int
    signed: bool
    kind: IntegerKind = IntegerKind.PLAIN


@dataclass(frozen=True)
class Float(_Sized):
    format: str  # As LLVM spells it: half, bfloat, float, double or fp128.
    is_long_double: bool = False


@dataclass(frozen=True)
class Pointer(_Sized):
    space: Space | int = Space.DEFAULT  # A number is the target's own.
    is_reference: bool = False
    # The encoding of what it points to, if that is known.
    element: str = field(default="", compare=False, kw_only=True)
    record: str = field(default="", compare=False, kw_only=True)  # The name of a user's struct.
    # What it points to, if that is known and is no record.
    scalar: Type | None = field(default=None, compare=False, kw_only=True)


@dataclass(frozen=True)
class Vector(_Sized):
    element: Integer | Float
    count: int


@dataclass(frozen=True)
class Complex(_Sized):
    element: Integer | Float


@dataclass(frozen=True)
class MemberPointer(_Sized):
    to_function: bool


@dataclass(frozen=True)
class Handle(_Sized):
    """One of OpenCL's opaque types."""

    name: str  # `image2d_array`, `sampler`, `pipe`, `event`, `clk_event`, `queue`, `reserve_id`.
    access: str = "read_only"
    is_private: bool = False  # LLVM gets a 4-byte private pointer, whatever `size` says.


@dataclass(frozen=True)
class Atomic(_Sized):
    """`_Atomic` of a scalar."""

    value: Integer | Float | Pointer


@dataclass(frozen=True)
class Array(_Sized):
    element: Type
    count: int | None  # None for a flexible array member.


class Field(NamedTuple):
    name: str
    type: Type
    bit_offset: int
    spelling: str = ""
    bit_width: int | None = None
    may_overlap: bool = False  # `[[no_unique_address]]`
    span: Span | None = None
    align: int | None = 0  # As declared, if not its type's. None if an attribute hides it.
    builtin: str = ""  # `long`, `size_t` and the like, if that is what it is written as.
    substituted_builtin: str = ""  # The same, if it is what a template parameter stands for.
    is_this: bool = False  # A closure's capture of `this`.


class Base(NamedTuple):
    record: Record
    offset: int
    is_virtual: bool = False


class Copying(Enum):
    """Whether C++ lets a call move the object as plain bytes."""

    TRIVIAL = "trivial"
    NONTRIVIAL = "nontrivial"
    UNDECIDED = "undecided"


class MicrosoftTraits(NamedTuple):
    has_own_alignment: bool = False
    has_aligned_members: bool = False  # `alignas` is written anywhere inside it.
    is_packed: bool = False
    has_pack_pragma: bool = False  # With a limit that is not known.


class SpecialMember(NamedTuple):
    is_destructor: bool  # Otherwise it is a copy constructor.
    span: Span
    is_empty: bool = False  # A destructor with nothing between its braces, for any build.


class NvccFacts(NamedTuple):
    """What a record's declaration holds that nvcc may treat unlike clang."""

    is_aligned: bool = False
    is_packed: bool = False  # By an attribute on it or on a field, or by `#pragma pack`.
    has_aligned_field: bool = False
    has_lowering_typedef: bool = False  # A field's typedef lowers its alignment.
    has_realigned_argument: bool = False  # A template argument's typedef changes its alignment.
    packs_non_pod_field: bool = False
    is_rebuilt: bool = False  # It is or holds a closure whose members are not clang's.
    disputed_bases: tuple[Record, ...] = ()  # Compilers disagree on whether these are POD.


class ClassTraits(NamedTuple):
    """What C++ adds to a record."""

    copying: Copying = Copying.TRIVIAL
    copying_cause: str = ""
    keeps_tail_padding: bool = True  # Others may not use it, as with C++03's POD types.
    has_virtual_functions: bool = False  # Declared by this class itself.
    provided: tuple[SpecialMember, ...] = ()  # Its own destructor and copy constructor.
    microsoft: MicrosoftTraits | None = None  # Set if the class is laid out as MSVC does.
    has_deleted_copy: bool = False
    may_flatten_bases: bool = False  # For MSVC it may be marked `__declspec(empty_bases)`.


# Records compare by identity and cache what they derive, which keeps every walk linear
# however often one record is nested in another.
@dataclass(frozen=True, eq=False)
class Record(_Sized):
    name: str
    fields: tuple[Field, ...]
    bases: tuple[Base, ...] = ()
    keyword: str = "struct"  # `struct`, `class` or `union`.
    cxx: ClassTraits | None = None  # None for a C record.
    is_transparent: bool = False
    has_microsoft_bit_fields: bool = False
    span: Span | None = None  # Of its name. None for a library's type.
    closure: Literal["", "host", "device"] = ""  # For a lambda, where it is made.
    bare_name: str = ""  # Without scopes and template arguments.
    scope: str = ""  # As LLVM's name for it has it, ending in `::`.
    is_instance: bool = False  # Of a template, or declared in such an instantiation.
    is_unnamed: bool = False  # `name` only describes it, as for a lambda or a tuple.
    nvcc: NvccFacts = NvccFacts()  # noqa: RUF009 - it is immutable

    @property
    def is_union(self) -> bool:
        return self.keyword == "union"

    @property
    def copying(self) -> Copying:
        return self.cxx.copying if self.cxx else Copying.TRIVIAL

    @cached_property
    def has_flexible_array(self) -> bool:
        return any(
            (isinstance(field.type, Array) and field.type.count is None)
            or (isinstance(field.type, Record) and field.type.has_flexible_array)
            for field in self.fields
        )

    @cached_property
    def has_virtual_bases(self) -> bool:
        return any(base.is_virtual or base.record.has_virtual_bases for base in self.bases)

    @cached_property
    def is_dynamic(self) -> bool:
        """Whether the object holds a pointer to a table of virtual functions or bases."""
        is_inherited = any(base.is_virtual or base.record.is_dynamic for base in self.bases)
        return is_inherited or bool(self.cxx and self.cxx.has_virtual_functions)


Type: TypeAlias = (
    Integer | Float | Pointer | Vector | Complex | MemberPointer | Handle | Atomic | Array | Record
)


@dataclass(frozen=True)
class Unresolved:
    """Stands in for a type whose layout is not known."""

    cause: str
    remedy: str = ""
    is_dependent: bool = False  # It only awaits template arguments; nothing is wrong.
    is_reported: bool = True  # False for what working code does all the time, like D's `auto`.
    lookalike: Type | None = None  # It has these members, at offsets that may be wrong.


def structure_of(type_: Type | Unresolved) -> Type | Unresolved:
    """Returns the type or its lookalike: good for what it holds, but not for where."""
    return type_.lookalike or type_ if isinstance(type_, Unresolved) else type_


def innermost_element(type_: Type) -> Type:
    while isinstance(type_, Array):
        type_ = type_.element
    return type_


def encoding_of(type_: Type) -> str:
    """Returns what the bytes mean, in words that no typedef and no renaming changes."""
    match type_:
        case Integer(kind=IntegerKind.BOOL):
            return "bool"
        case Integer(bits=bits, signed=signed):
            return f"{'int' if signed else 'uint'}{bits}"
        case Float():
            return type_.format
        case Pointer(space=space, element=element):
            is_apart = space in (Space.LOCAL, Space.CONSTANT)
            where = f"{space.value} " if isinstance(space, Space) and is_apart else ""
            return f"{where}pointer" + f" to {element}" * bool(element)
        case Vector():
            return f"{type_.count} x {encoding_of(type_.element)}"
        case Complex():
            return f"complex {encoding_of(type_.element)}"
        case Atomic():
            return encoding_of(type_.value)
        case Handle():
            return type_.name
        case Record():
            # Only its name tells `__half` from `__nv_bfloat16`.
            is_library = type_.cxx and not (type_.span or type_.is_instance or type_.is_unnamed)
            return type_.name if is_library else "struct"
    return "array" if isinstance(type_, Array) else "member pointer"


def is_rebuilt(type_: Type | Unresolved) -> bool:
    """Whether libclang's size for it is not nvcc's, because of a closure."""
    inner = type_ if isinstance(type_, Unresolved) else innermost_element(type_)
    return isinstance(inner, Record) and inner.nvcc.is_rebuilt


def is_long_double(type_: Type | Unresolved) -> bool:
    return isinstance(type_, Float) and type_.is_long_double


def align_up(offset: int, align: int) -> int:
    return -(-offset // align) * align
