"""What a Rust signature carries in its `details`."""

from enum import Enum
from typing import NamedTuple

from gpu_abi.layout.rust.values import Layout


class Backend(Enum):
    """What generates the code. Each but the first replaces part of rustc."""

    LLVM = "rustc"
    RUST_CUDA = "Rust-CUDA"
    CUDA_OXIDE = "cuda-oxide"
    RUST_GPU = "rust-gpu"


class RustFunction(NamedTuple):
    abi: str  # As written after `extern`.
    backend: Backend = Backend.LLVM
    obstacle: str = ""  # Why nothing can be said about the arguments, if so.
    added_features: tuple[str, ...] = ()  # Cargo features taken to be on, besides the default.
    has_launcher: bool = False  # A macro writes its launch from its signature.
    caveat: str = ""  # A sentence for the card.


class RustValue(NamedTuple):
    layout: Layout | None = None
    pointee: Layout | None = None  # What a pointer or slice leads to, if that is known.
    binding: str | None = None  # rust-gpu: where the shader finds the value.
    is_repeated: bool = False  # rust-gpu: the buffer holds any number of these.
