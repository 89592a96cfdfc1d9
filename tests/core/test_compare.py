"""What counts as a difference between two layouts, and what survives being stored."""

import json

import pytest

from gpu_abi import CBuilder, RustBuilder, compare_layouts, layout_from_data, layout_to_data
from gpu_abi.classify import classify
from gpu_abi.layout.members import type_layout
from gpu_abi.model.signatures import Parameter
from gpu_abi.model.types import Base, ClassTraits, Field, Record, Unresolved

HIP = CBuilder("hip", "gfx942")
CHAR, SHORT, INT, FLOAT, LONG = map(HIP.scalar, ("char", "short", "int", "float", "long"))


def struct(**fields):
    return HIP.struct("S", fields)


def stored(layout):
    return layout_from_data(json.loads(json.dumps(layout_to_data(layout))))


def differences(left, right):
    """The same for layouts that have been stored."""
    fresh, loaded = (
        [
            (at.position, ".".join(member.name for member in at.path), aspect.name, ours, theirs)
            for aspect, ours, theirs, at in compare_layouts(load(left.layout), load(right.layout))
        ]
        for load in (lambda layout: layout, stored)
    )
    assert fresh == loaded
    return fresh


@pytest.mark.parametrize(
    "other",
    [
        struct(a=CHAR, b=FLOAT),
        struct(a=HIP.scalar("unsigned char"), renamed=INT),
        HIP.struct("Other", {"a": CHAR, "in_padding": SHORT, "b": INT}),
        (rust := RustBuilder("sm_80")).struct("S", {"a": rust.scalar("u8"), "b": rust.scalar("u32")}, repr="C"),
    ],
)  # fmt: skip
def test_what_moves_no_byte_is_no_difference(other):
    assert differences(struct(a=CHAR, b=INT), other) == []


def test_swapped_fields():
    found = differences(struct(a=INT, b=INT), struct(b=INT, a=INT))
    assert found == [(None, "b", "OFFSET", 32, 0), (None, "a", "OFFSET", 0, 32)]


def test_an_added_field_comes_before_what_it_moves():
    left, right = struct(a=INT), struct(new=INT, a=INT)
    found = differences(struct(all=HIP.array(left, 2)), struct(all=HIP.array(right, 2)))
    assert found == [
        (None, "all.new", "PRESENCE", False, True),
        (None, "all.a", "OFFSET", 0, 32),
        (None, "all", "SIZE", 4, 8),
        (None, "", "SIZE", 8, 16),
    ]


def test_bit_fields_and_anonymous_members():
    left, right = (HIP.struct("S", {"": struct(low=HIP.bit_field(INT, n))}) for n in (3, 4))
    assert differences(left, right) == [(None, ".low", "WIDTH", 3, 4)]


def test_a_kernel_on_two_targets():
    def kernel(build):
        return build.kernel("k", {"n": build.scalar("int"), "wide": build.scalar("__int128")})

    assert differences(kernel(HIP), kernel(CBuilder("cuda", "sm_90"))) == [(1, "", "OFFSET", 8, 16)]
    assert differences(kernel(HIP), kernel(CBuilder("hip", "amdgcnspirv"))) == []


def test_a_kernels_mode_counts_only_where_an_address_takes_the_values_place():
    def kernel(build, word):
        return build.kernel(
            "k", {"s": build.struct("S", {"all": build.array(build.scalar(word), 2)})}
        )

    assert differences(kernel(HIP, "int"), kernel(CBuilder("cuda", "sm_90"), "int")) == []
    by_address = kernel(RustBuilder("gfx942", compiler="rustc-1.95"), "i32")
    assert differences(kernel(HIP, "int"), by_address) == [(0, "", "MODE", "byref", "pointer")]


def test_a_call_with_another_argument_and_a_result():
    found = differences(
        HIP.function("f", {"a": LONG}), HIP.function("f", {"a": INT, "b": INT}, INT)
    )
    assert [each[::2][:2] for each in found] == [
        (0, "REGISTERS"), (0, "SIZE"), (0, "ALIGN"), (1, "PRESENCE"), (2, "PRESENCE"),
    ]  # fmt: skip


def test_an_unknown_argument_differs_from_nothing():
    known = HIP.kernel("k", {"a": INT, "b": INT})
    parameters = (Parameter("a", Unresolved("?")), known.signature.parameters[1])
    unknown = classify(known.signature._replace(parameters=parameters), known.toolchain)
    assert differences(known, unknown) == []


def test_a_function_is_not_compared_with_a_type():
    with pytest.raises(TypeError):
        compare_layouts(HIP.kernel("k", {}).layout, INT.layout)


def test_holes_and_slots():
    layout = stored(HIP.kernel("k", {"a": CHAR, "b": LONG, "s": struct(c=CHAR, d=INT)}).layout)
    assert (layout.holes, layout.padding, layout.buffer_size) == ([(1, 7)], 7, 24)
    members = layout.arguments[2].type.members
    assert [each[1:3] for each in members if each.role.name == "HOLE"] == [(8, 24)]


def doubled(leaf, times):
    record = leaf.type
    for _ in range(times):
        halves = (Field("left", record, 0), Field("right", record, record.size * 8))
        record = Record(record.size * 2, 4, "Pair", halves)
    return type_layout(record)


def test_shared_records_are_compared_and_stored_once():
    left, right = doubled(struct(a=INT, b=INT), 80), doubled(struct(b=INT, a=INT), 80)
    assert len(compare_layouts(stored(left), right)) == 2
    assert len(layout_to_data(left)["types"]) < 90


def test_a_layout_is_derived_and_stored_without_recursion():
    record = struct(a=INT).type
    for _ in range(3000):
        record = Record(4, 4, "D", (), (Base(record, 0),), cxx=ClassTraits())
    assert stored(type_layout(record)).size == 4
