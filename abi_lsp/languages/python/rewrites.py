"""The fixes for Python."""

from abi_lsp.languages.rewriting import Rewrites

REWRITES = Rewrites({}, ())
