/** The source that the user is working in. */

import * as vscode from "vscode";
import { isSource } from "./sources";

export class Cursor {
  private last: vscode.TextEditor | undefined;

  /** While one of our views or the log has the focus, this stays the editor that had it before. */
  get editor(): vscode.TextEditor | undefined {
    const { activeTextEditor: active, visibleTextEditors: visible } = vscode.window;
    if (active && active.document.uri.scheme !== "output") {
      this.last = isSource(active.document) ? active : undefined;
    } else if (!this.last || !visible.includes(this.last)) {
      // A view may be a tab that covers the source, which is then open but not visible.
      const covered = this.last?.document.isClosed ? undefined : this.last;
      this.last = visible.find(({ document }) => isSource(document)) ?? covered;
    }
    return this.last;
  }
}
