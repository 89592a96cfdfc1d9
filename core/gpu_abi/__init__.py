"""Predicts how GPU compilers pass arguments. No I/O, no parser, standard library only.

The public names are those of `gpu_abi.api`. They load on first use, so that importing one part
of the package does not load all the others.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gpu_abi.api import *  # noqa: F403
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'gpu_abi' has no attribute '{name}'")
        from gpu_abi import api

        return getattr(api, name)

    def __dir__():
        return __all__

    _PUBLIC = """
        CBuilder RustBuilder DBuilder BuiltType FunctionAbi FunctionLayout TypeLayout
        compare_layouts Difference Aspect llvm_text layout_to_data layout_from_data
        AbiError UnknownNameError UnsupportedToolchainError MissingDetailsError ForeignTypeError
        InvalidTypeError NotModelledError
    """
    __all__ = _PUBLIC.split()
