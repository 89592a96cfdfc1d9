"""The registers and stack that the AMDGPU back end really uses for a call."""

from gpu_abi.layout.memo import per_record
from gpu_abi.model import ir
from gpu_abi.model.locations import NOWHERE, Location, Placed, Registers
from gpu_abi.model.passing import ByVal, Lowered, Passing, SRet, Unknown, llvm_values
from gpu_abi.model.signatures import Signature
from gpu_abi.model.types import align_up
from gpu_abi.placement.buffers import pack_slots

ARGUMENT_VGPRS = 31  # v31 holds the work-item IDs.
RETURN_VGPRS = 32
_SLOT = 4


def place_call(signature: Signature, lowered: Lowered) -> Placed:
    call = _Call()
    result = hidden = None
    if isinstance(lowered.result, Unknown):
        # It may need a hidden argument, which would move all the others.
        return Placed((NOWHERE,) * len(lowered.arguments), NOWHERE)
    if lowered.result:
        count = _count_for(lowered.result)
        if isinstance(lowered.result, SRet):
            hidden = call.take(count)
        elif count > RETURN_VGPRS:
            hidden = call.take(1)  # The back end falls back on a private pointer by itself.
        else:
            result = Location(registers=Registers(0, count))

    arguments: list[Location] = []
    fixed = sum(not parameter.is_extra for parameter in signature.parameters)
    for passing in lowered.arguments[:fixed]:
        if isinstance(passing, Unknown):
            arguments += [NOWHERE] * (len(lowered.arguments) - len(arguments))
            return Placed(tuple(arguments), result, hidden)
        if isinstance(passing, ByVal):
            arguments.append(call.copy(passing))
        else:
            arguments.append(call.take(_count_for(passing)))
    if signature.is_variadic:
        call.take(2)  # A generic pointer to the buffer that holds the variable arguments.
        arguments += pack_slots(map(_in_buffer, lowered.arguments[fixed:])).arguments
    return Placed(tuple(arguments), result, hidden, None, call.vgprs, call.stack)


def register_count(type_: ir.Type) -> int:
    """Counts one for every element, padding bytes too. Only 16-bit lanes share one."""
    if isinstance(type_, ir.Scalar):
        return (type_.bits + 31) // 32
    if isinstance(type_, ir.Struct):
        return _count_elements(type_)
    if isinstance(type_, ir.Vector) and type_.element.bits == 16:
        return (type_.count + 1) // 2
    return register_count(type_.element) * type_.count


@per_record
def _count_elements(struct: ir.Struct) -> int:
    return sum(map(register_count, struct.elements or ()))


def _in_buffer(passing: Passing) -> list[Location]:
    """Whatever its own alignment, each variable argument starts at the next slot."""
    return [Location(None, value.size, _SLOT) for value in llvm_values(passing)] or [NOWHERE]


def _count_for(passing: Passing) -> int:
    return sum(map(register_count, llvm_values(passing)))


class _Call:
    """Hands out registers, then stack slots."""

    def __init__(self) -> None:
        self.vgprs = 0
        self.stack = 0

    def take(self, count: int) -> Location:
        in_registers = min(count, ARGUMENT_VGPRS - self.vgprs)
        taken = Registers(self.vgprs, in_registers, self.stack, (count - in_registers) * _SLOT)
        self.vgprs += in_registers
        self.stack += taken.stack_bytes
        return Location(registers=taken)

    def copy(self, passing: ByVal) -> Location:
        offset = align_up(self.stack, passing.align)
        size = align_up(max(passing.type.size, 1), _SLOT)
        self.stack = offset + size
        return Location(registers=Registers(self.vgprs, 0, offset, size))
