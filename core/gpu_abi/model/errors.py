"""What the library raises when it is asked something that has no answer."""


class AbiError(ValueError):
    """The base of the others."""


class UnknownNameError(AbiError):
    """A target, compiler, host, language or built-in type has no such name."""


class UnsupportedToolchainError(AbiError):
    """The compiler does not compile the language, or not for the target."""


class MissingDetailsError(AbiError):
    """A Rust signature that was made by hand lacks what rustc's rules depend on."""


class ForeignTypeError(AbiError):
    """A type was built for another language or toolchain, where its size may differ."""


class InvalidTypeError(AbiError):
    """The language does not allow the type."""


class NotModelledError(AbiError):
    """The type may be valid, but the library cannot tell how the compiler lays it out."""
