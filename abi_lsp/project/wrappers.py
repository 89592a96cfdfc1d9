"""Functions that the settings declare to launch kernels, since we cannot see through them."""

from enum import Enum
from typing import NamedTuple

from gpu_abi.model.launches import Api


class Role(Enum):
    """What one parameter of a wrapper is."""

    OTHER = "_"
    KERNEL = "kernel"  # Its handle or its name.
    MODULE = "module"  # Its handle, or the name of its file.
    GRID = "grid"
    BLOCK = "block"
    ARGUMENTS = "arguments"  # A list, a tuple or an array of them.
    REST = "..."  # This parameter and those after it are the arguments.
    INDEX = "index"  # With `value`, the wrapper sets one argument.
    SIZE = "size"
    VALUE = "value"


class Wrapper(NamedTuple):
    """One that takes a kernel but no argument for it returns that kernel."""

    function: str  # Its own name, without a module or a class.
    api: Api
    parameters: tuple[Role, ...]  # Without the object of a method.
