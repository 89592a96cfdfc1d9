"""Loads the modules of the rules."""

from types import ModuleType  # noqa: I001 - the rules are listed several to a line

from gpu_abi.model.signatures import Language
from gpu_abi.rules import (
    forbidden_kernel_type, host_device_layout, indirect_return, kernel_byref, launch_arg_mismatch,
    misplaced_param, nontrivial_param, nvcc_layout_hazard, over_aligned_param, padding,
    param_local_copy, param_space_limit, passed_as_pointer, platform_layout, polymorphic_param,
    reference_param, register_budget, split_param, stack_spill, this_capture, unresolved_type,
    vector_layout, host_type_layout, launch_element_type, launch_shape, host_pointer,
    unknown_kernel, symbol_copy, stale_mirror,
)  # fmt: skip

OF_LAUNCHES = (
    launch_arg_mismatch, host_type_layout, launch_element_type, launch_shape, host_pointer,
)  # fmt: skip
OF_NAMES = (unknown_kernel, symbol_copy, stale_mirror)  # What they look at needs no kernel.
_FOR_EVERY_LANGUAGE = (
    forbidden_kernel_type, host_device_layout, indirect_return, kernel_byref,
    misplaced_param, nontrivial_param, nvcc_layout_hazard, over_aligned_param, padding,
    param_local_copy, param_space_limit, passed_as_pointer, platform_layout, polymorphic_param,
    reference_param, register_budget, split_param, stack_spill, this_capture, unresolved_type,
    vector_layout,
)  # fmt: skip


def rules_for(language: Language) -> tuple[ModuleType, ...]:
    # These load their language's types, which the other languages should not wait for.
    if language is Language.RUST:
        from gpu_abi.rules import rust_repr

        return (*_FOR_EVERY_LANGUAGE, rust_repr)
    if language is Language.D:
        from gpu_abi.rules import bare_kernel

        return (*_FOR_EVERY_LANGUAGE, bare_kernel)
    return _FOR_EVERY_LANGUAGE
