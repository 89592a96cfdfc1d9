"""What the client has declared that it can do. Nothing else is sent to it."""

from typing import NamedTuple

from lsprotocol import types as lsp


class Abilities(NamedTuple):
    action_literals: bool = False
    disabled_actions: bool = False
    resolved_properties: tuple[str, ...] = ()  # Those of an action that may come later.
    applies_edits: bool = False
    document_changes: bool = False
    creates_files: bool = False
    shows_documents: bool = False
    rule_links: bool = False
    configuration: bool = False
    configuration_registration: bool = False
    markdown_hovers: bool = False
    hint_refresh: bool = False
    progress: bool = False
    pictures: bool = False
    shows_refusals: bool = False  # It tells the user why `codeAction/resolve` has failed.


def abilities_of(capabilities: lsp.ClientCapabilities) -> Abilities:
    text = capabilities.text_document or lsp.TextDocumentClientCapabilities()
    workspace = capabilities.workspace or lsp.WorkspaceClientCapabilities()
    window = capabilities.window or lsp.WindowClientCapabilities()
    actions = text.code_action or lsp.CodeActionClientCapabilities()
    edits = workspace.workspace_edit or lsp.WorkspaceEditClientCapabilities()
    own = capabilities.experimental if isinstance(capabilities.experimental, dict) else {}
    formats = (text.hover and text.hover.content_format) or ()
    changes, published = workspace.did_change_configuration, text.publish_diagnostics
    return Abilities(
        action_literals=bool(actions.code_action_literal_support),
        disabled_actions=bool(actions.disabled_support),
        resolved_properties=tuple(
            actions.resolve_support.properties if actions.resolve_support else ()
        ),
        applies_edits=bool(workspace.apply_edit),
        document_changes=bool(edits.document_changes or edits.resource_operations),
        creates_files=lsp.ResourceOperationKind.Create in (edits.resource_operations or ()),
        shows_documents=bool(window.show_document and window.show_document.support),
        rule_links=bool(published and published.code_description_support),
        configuration=bool(workspace.configuration),
        configuration_registration=bool(changes and changes.dynamic_registration),
        markdown_hovers=lsp.MarkupKind.Markdown in formats[:1],
        hint_refresh=bool(workspace.inlay_hint and workspace.inlay_hint.refresh_support),
        progress=bool(window.work_done_progress),
        pictures=bool(own.get("abiLspByteMaps")),
        shows_refusals=bool(own.get("abiLspShowsRefusals")),
    )
