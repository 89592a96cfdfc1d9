"""The library's public names, which `gpu_abi` itself exports. docs/library.md describes them."""

from gpu_abi.builders.base import BuiltType
from gpu_abi.builders.c_family import CBuilder
from gpu_abi.builders.d import DBuilder
from gpu_abi.builders.rust import RustBuilder
from gpu_abi.classify import FunctionAbi
from gpu_abi.compare import Aspect, Difference, compare_layouts
from gpu_abi.llvm_signature import llvm_signature as llvm_text
from gpu_abi.model.errors import (
    AbiError,
    ForeignTypeError,
    InvalidTypeError,
    MissingDetailsError,
    NotModelledError,
    UnknownNameError,
    UnsupportedToolchainError,
)
from gpu_abi.model.layouts import FunctionLayout, TypeLayout
from gpu_abi.serialization import layout_from_data, layout_to_data

__all__ = [
    "AbiError", "Aspect", "BuiltType", "CBuilder", "DBuilder", "Difference", "ForeignTypeError",
    "FunctionAbi", "FunctionLayout", "InvalidTypeError", "MissingDetailsError", "NotModelledError",
    "RustBuilder", "TypeLayout", "UnknownNameError", "UnsupportedToolchainError", "compare_layouts",
    "layout_from_data", "layout_to_data", "llvm_text",
]  # fmt: skip
