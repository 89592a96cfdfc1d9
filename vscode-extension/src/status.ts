/** The status item, which shows the current file's targets. */

import * as vscode from "vscode";
import type { Cursor } from "./cursor";
import type { Server } from "./server";

export class Status {
  private readonly item = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Right, 100);
  private latestRequest = 0;

  constructor(
    private readonly server: Server,
    private readonly cursor: Cursor,
  ) {
    this.item.name = "GPU ABI Targets";
  }

  async refresh(): Promise<void> {
    const request = ++this.latestRequest;
    const document = this.cursor.editor?.document;
    const targets = document && (await this.server.targets(document));
    if (request !== this.latestRequest) {
      return;
    }
    const isGpuFile = Boolean(targets?.current.length);
    void vscode.commands.executeCommand("setContext", "abi-lsp.isGpuFile", isGpuFile);
    if (document && this.server.hasFailed) {
      this.show("$(warning) ABI", "abi-lsp is not running. Click to start it.", "abi-lsp.restart");
    } else if (targets && isGpuFile) {
      const tooltip = targets.fixedBy ? `Targets set by ${targets.fixedBy}` : "Switch ABI target";
      this.show(`$(chip) ${targets.current.join(", ")}`, tooltip, "abi-lsp.switchTarget");
    } else if (document && hasFailedAnalysis(document)) {
      // The chosen target may be the cause, so the way back has to stay.
      this.show("$(chip) no answers", "Switch ABI target", "abi-lsp.switchTarget");
    } else {
      this.item.hide();
    }
  }

  dispose(): void {
    this.item.dispose();
  }

  private show(text: string, tooltip: string, command: string): void {
    Object.assign(this.item, { text, tooltip, command });
    this.item.show();
  }
}

function hasFailedAnalysis(document: vscode.TextDocument): boolean {
  return vscode.languages
    .getDiagnostics(document.uri)
    .some(({ code }) => (typeof code === "object" ? code.value : code) === "analysis-failed");
}
