"""LLVM's types for OpenCL's images, samplers, pipes and events."""

from gpu_abi.model import ir
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Family, Target
from gpu_abi.model.types import Handle, Space

_SPIRV_NAMES = {
    "sampler": "Sampler",
    "event": "Event",
    "clk_event": "DeviceEvent",
    "queue": "Queue",
    "reserve_id": "ReserveId",
}
_ACCESS = ("read_only", "write_only", "read_write")


def handle_type(handle: Handle, target: Target, language: Language) -> ir.Scalar:
    if target.family in (Family.AMDGPU, Family.NVPTX):
        size = 4 if handle.is_private else handle.size
        return ir.pointer(target.space_number(_space(handle, target), language), size)
    size = target.pointer_size
    name, *operands = _spirv_type(handle)
    text = ", ".join([f'"spirv.{name}"', *map(str, operands)])
    return ir.Scalar(f"target({text})", size, size, size * 8, opaque_name=f"spirv.{name}")


def _space(handle: Handle, target: Target) -> Space:
    is_amd = target.family is Family.AMDGPU
    if handle.name == "sampler":
        return Space.CONSTANT
    if handle.name.startswith("image"):
        return Space.CONSTANT if is_amd else Space.GLOBAL
    if handle.name == "pipe" or (is_amd and handle.name != "event"):
        return Space.GLOBAL
    # Only where OpenCL has no generic space does AMD's default pointer shrink to a private one.
    return Space.PRIVATE if handle.is_private else Space.DEFAULT


def _spirv_type(handle: Handle) -> tuple[object, ...]:
    """Returns the name of the type, then its operands."""
    access = _ACCESS.index(handle.access)
    if handle.name == "pipe":
        return "Pipe", access
    if handle.name in _SPIRV_NAMES:
        return (_SPIRV_NAMES[handle.name],)
    shape, *features = handle.name.split("_")
    dimension = 5 if "buffer" in features else int(shape[-2]) - 1
    depth, arrayed, sampled = (int(name in features) for name in ("depth", "array", "msaa"))
    return "Image", "void", dimension, depth, arrayed, sampled, 0, 0, access
