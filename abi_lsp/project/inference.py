"""What a Cargo or dub project says about one of its files."""

from typing import NamedTuple

from gpu_abi.model.targets import Compiler, Target


class Inference(NamedTuple):
    is_gpu_code: bool
    reason: str  # Completes "from ...", or "not GPU code: ...".
    targets: tuple[Target, ...] = ()  # Empty if nothing says.
    compiler: Compiler | None = None
    origin: str = ""  # Of the targets.
    problems: tuple[str, ...] = ()
    compiler_origin: str = ""
