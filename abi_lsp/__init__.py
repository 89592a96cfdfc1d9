"""The language server and command line of abi-lsp."""
