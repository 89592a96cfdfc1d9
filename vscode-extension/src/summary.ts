/** The "Show Summary" view, from the extension's side. */

import type * as vscode from "vscode";
import type { Cursor } from "./cursor";
import type { Server } from "./server";
import { View } from "./view";

export class SummaryView extends View {
  private isAsking = false;
  private isDue = false;

  constructor(extension: vscode.Uri, server: Server, cursor: Cursor) {
    super("summary", "ABI Summary", extension, server, cursor);
  }

  /** An answer may take minutes, so there is one question at a time. */
  async refresh(): Promise<void> {
    this.isDue = true;
    while (this.isDue && !this.isAsking && this.isVisible) {
      [this.isDue, this.isAsking] = [false, true];
      await this.server.startUnasked();
      const answer = await this.server.summary();
      this.isAsking = false;
      const failure = { headline: "The abi-lsp server gave no summary.", tables: [] };
      await this.post(answer ?? failure);
    }
  }
}
