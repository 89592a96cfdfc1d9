"""PTX parameters, and their offsets in the constant bank that a kernel reads them from."""

from collections.abc import Sequence

from gpu_abi.model import ir
from gpu_abi.model.locations import NOWHERE, Location, Placed
from gpu_abi.model.passing import ByVal, Lowered, Passing, SRet, Unknown, llvm_values
from gpu_abi.model.signatures import Signature
from gpu_abi.model.targets import Compiler, Toolchain
from gpu_abi.placement.buffers import join_slots, pack_slots

_MAX_NATURAL_ALIGN = 128
_SMALL_BUFFER = 4352  # Before sm_90, a larger one is moved to a place of its own.
_FLOATS = {"float": "f32", "double": "f64"}


def place(signature: Signature, lowered: Lowered, toolchain: Toolchain) -> Placed:
    target = toolchain.target
    if signature.is_kernel:
        slots = [_parameters(passing, 1, is_kernel=True) for passing in lowered.arguments]
        return _place_in_bank(slots, target.sm)
    # LLVM over-aligns the parameters of a function whose callers it can all see.
    is_private = signature.is_internal and not signature.is_address_taken
    min_align = 16 if is_private and toolchain.compiler is not Compiler.NVCC else 1
    arguments = tuple(join_slots(_parameters(passing, min_align)) for passing in lowered.arguments)
    result = join_slots(_parameters(lowered.result, min_align)) if lowered.result else None
    if isinstance(lowered.result, SRet):
        return Placed(arguments, hidden_result=result)
    is_newer = toolchain.compiler is Compiler.CLANG_23
    is_dropped = result and result.size == 0 and (is_newer or not result.ptx)
    return Placed(arguments, None if is_dropped else result)


def _place_in_bank(slots: Sequence[Sequence[Location]], sm: int) -> Placed:
    """Aligns the arguments within the bank, not within the buffer, so its start matters."""
    if sm >= 90:
        return pack_slots(slots, 0x380 if sm >= 100 else 0x210)
    if sm >= 75:
        size = pack_slots(slots).buffer_size
        if size is not None:
            return pack_slots(slots, 0x160 if size <= _SMALL_BUFFER else 0)
    # Every start is a multiple of 16, so up to that alignment it makes no difference.
    return pack_slots(slots, max_align=32 if sm >= 75 else 16)


def _parameters(passing: Passing, min_align: int, *, is_kernel: bool = False) -> list[Location]:
    if isinstance(passing, Unknown):
        return [NOWHERE]
    if isinstance(passing, ByVal):
        return [_byte_array(passing.type, max(passing.align, min_align))]
    return [_parameter(value, min_align, is_kernel) for value in llvm_values(passing)]


def _parameter(value: ir.Type, min_align: int, is_kernel: bool) -> Location:
    if not isinstance(value, ir.Scalar) or value.bits >= 128 or value.text in ("half", "bfloat"):
        return _byte_array(value, min_align)
    if is_kernel:
        name = _FLOATS.get(value.text, f"u{8 if value.bits == 1 else value.bits}")
        return Location(size=value.size, align=value.size, ptx=f".param .{name}")
    size = max(4, value.size)
    return Location(size=size, align=size, ptx=f".param .b{size * 8}")


def _byte_array(type_: ir.Type, min_align: int) -> Location:
    natural = min(type_.align, _MAX_NATURAL_ALIGN)
    if natural > min_align and not ir.is_modelled(type_):
        return Location(size=type_.size)
    align = max(natural, min_align)
    declaration = f".param .align {align} .b8[{type_.size}]"
    return Location(size=type_.size, align=align, ptx=declaration, is_ptx_array=True)
