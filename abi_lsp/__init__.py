"""The language server and command line of abi-lsp."""

__version__ = "0.1.0"
