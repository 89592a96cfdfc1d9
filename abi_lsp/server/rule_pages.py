"""Each rule's text as a file that a diagnostic can link to, with no network."""

from abi_lsp.present.rule_texts import rule_page
from abi_lsp.resources.cache import keep_in_cache
from gpu_abi.rules import RULES


def rule_link(name: str) -> str | None:
    """Returns None for what is no rule, and if the cache cannot be written."""
    path = keep_in_cache(f"{name}.md", rule_page(name).encode()) if name in RULES else None
    return path.as_uri() if path else None
