/** The source that the user is working in. */

import * as vscode from "vscode";
import { isSource } from "./sources";

export class Cursor {
  private last: vscode.TextEditor | undefined;

  /** While the panel or the log has the focus, this stays the editor that had it before. */
  get editor(): vscode.TextEditor | undefined {
    const { activeTextEditor: active, visibleTextEditors: visible } = vscode.window;
    if (active && active.document.uri.scheme !== "output") {
      this.last = isSource(active.document) ? active : undefined;
    }
    return this.last && visible.includes(this.last) ? this.last : undefined;
  }
}
