/** The "Show ABI" panel, from the extension's side. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Cursor } from "./cursor";
import type { ByteMaps, FromWebview, Location } from "./protocol";
import type { Server } from "./server";

export class Panel {
  private view: vscode.WebviewPanel | undefined;
  private latestRequest = 0;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly server: Server,
    private readonly cursor: Cursor,
  ) {}

  show(): void {
    if (this.view) {
      this.view.reveal(undefined, true);
      return;
    }
    const view = vscode.window.createWebviewPanel(
      "abi-lsp.panel",
      "ABI",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots: [this.resource("dist"), this.resource("media")] },
    );
    view.webview.html = this.page(view.webview);
    view.webview.onDidReceiveMessage((message: FromWebview) =>
      message.kind === "ready" ? this.refresh() : this.reveal(message.location),
    );
    view.onDidDispose(() => (this.view = undefined));
    this.view = view;
  }

  async refresh(): Promise<void> {
    if (!this.view?.visible) {
      return;
    }
    const request = ++this.latestRequest;
    const editor = this.cursor.editor;
    const answer = editor && (await this.server.byteMaps(editor.document, editor.selection.active));
    const text = this.server.hasFailed
      ? "The abi-lsp server is not running."
      : "Move the cursor to a kernel, a device function or a struct.";
    if (request === this.latestRequest) {
      await this.post(answer ?? { maps: [], omitted: 0, selected: null, text });
    }
  }

  dispose(): void {
    this.view?.dispose();
  }

  private async post(maps: ByteMaps): Promise<void> {
    await this.view?.webview.postMessage(maps);
  }

  private async reveal({ uri, range: { start, end } }: Location): Promise<void> {
    await vscode.window.showTextDocument(vscode.Uri.parse(uri), {
      viewColumn: this.cursor.editor?.viewColumn ?? vscode.ViewColumn.One,
      // Backwards, so that the cursor is on the name and not after it.
      selection: new vscode.Selection(end.line, end.character, start.line, start.character),
    });
  }

  private resource(path: string): vscode.Uri {
    return vscode.Uri.joinPath(this.extension, path);
  }

  private page(webview: vscode.Webview): string {
    const address = (path: string) => webview.asWebviewUri(this.resource(path)).toString();
    const nonce = randomUUID();
    const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'`;
    return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="stylesheet" href="${address("media/panel.css")}">
<title>ABI</title>
</head>
<body><script nonce="${nonce}" src="${address("dist/webview.js")}"></script></body>
</html>`;
  }
}
