"""What our own editor clients ask for beyond LSP."""

from typing import TYPE_CHECKING

from abi_lsp.server.documents import Document

if TYPE_CHECKING:
    from abi_lsp.server.main import Server


def register(server: "Server") -> None:
    """Adds the custom requests."""


def hover_picture(server: "Server", document: Document, offset: int) -> str:
    """Markdown to show under the card."""
    return ""
