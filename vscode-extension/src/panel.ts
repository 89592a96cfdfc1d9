/** The "Show ABI" panel, from the extension's side. */

import type * as vscode from "vscode";
import type { Cursor } from "./cursor";
import type { Server } from "./server";
import { View } from "./view";

export class Panel extends View {
  private latestRequest = 0;

  constructor(extension: vscode.Uri, server: Server, cursor: Cursor) {
    super("panel", "ABI", extension, server, cursor);
  }

  async refresh(): Promise<void> {
    const editor = this.cursor.editor; // Also while hidden, as the panel may come to cover it.
    if (!this.isVisible) {
      return;
    }
    const request = ++this.latestRequest;
    const answer = editor && (await this.server.byteMaps(editor.document, editor.selection.active));
    const text = this.server.hasFailed
      ? "The abi-lsp server is not running."
      : "Move the cursor to a kernel, a device function or a struct.";
    if (request === this.latestRequest) {
      await this.post(answer ?? { maps: [], omitted: 0, selected: null, text });
    }
  }
}
