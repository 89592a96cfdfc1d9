"""The classifier as a library, on types built by hand. The values are clang's."""

from gpu_abi.classify import classify
from gpu_abi.llvm_signature import llvm_signature
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.targets import AMDGPU, Toolchain
from gpu_abi.model.types import Array, Base, ClassTraits, Field, Float, Integer, Record, Unresolved

FLOAT, INT, CHAR = Float(4, 4, "float"), Integer(4, 4, 32, True), Integer(1, 1, 8, True)


def floats(count):
    field = Field("cells", Array(4 * count, 4, FLOAT, count), 0)
    return Record(
        4 * count, 4, f"Floats{count}", (field,), bare_name=f"Floats{count}", cxx=ClassTraits()
    )


def device_function(*types):
    parameters = tuple(Parameter(f"p{index}", type_) for index, type_ in enumerate(types))
    return classify(Signature("f", Language.HIP, False, parameters), Toolchain(AMDGPU))


def modes(function):
    return [argument.passing.name for argument in function.arguments]


def test_order_decides_what_fits_the_budget():
    assert llvm_signature(device_function(floats(16), INT)) == "void @f([16 x float], i32)"
    assert llvm_signature(device_function(INT, floats(16))) == (
        "void @f(i32, ptr addrspace(5) byref(%struct.Floats16) align 4)"
    )


def test_the_estimate_skips_bases_and_padding_but_the_back_end_does_not():
    fields = (Field("x", FLOAT, 0), Field("c", CHAR, 32))
    padded = Record(16, 16, "Pad", fields, cxx=ClassTraits())
    derived = Record(84, 4, "D", (Field("x", INT, 640),), (Base(floats(20), 0),), cxx=ClassTraits())
    function = device_function(derived, padded, padded, INT)
    assert (function.estimated_registers, function.vgprs, function.stack_bytes) == (6, 31, 68)


def test_an_unknown_argument_hides_only_what_depends_on_it():
    function = device_function(INT, Unresolved("?"), INT, floats(4), floats(16))
    assert modes(function) == ["direct", "unknown", "direct", "unknown", "byref"]
    assert [bool(a.location.registers) for a in function.arguments] == [True] + [False] * 4
    assert llvm_signature(function) is None


def test_shared_records_are_visited_once():
    record = floats(3)
    for _ in range(80):  # Two to the 80th fields, if each were visited.
        halves = (Field("left", record, 0), Field("right", record, record.size * 8))
        record = Record(record.size * 2, 4, "Pair", halves, cxx=ClassTraits())
    derived = Record(record.size, 4, "Derived", (), (Base(record, 0),), cxx=ClassTraits())
    function = device_function(record, derived)
    assert modes(function) == ["byref", "direct"]
    assert function.stack_bytes == record.size - 30 * 4
