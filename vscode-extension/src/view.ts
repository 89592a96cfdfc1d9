/** What the panel and the summary share: a webview that outlasts a reload and leads to sources. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Cursor } from "./cursor";
import type { FromWebview, Location } from "./protocol";
import type { Server } from "./server";

export abstract class View {
  private view: vscode.WebviewPanel | undefined;
  private readonly serializer: vscode.Disposable;

  constructor(
    private readonly name: string,
    private readonly title: string,
    private readonly extension: vscode.Uri,
    protected readonly server: Server,
    protected readonly cursor: Cursor,
  ) {
    this.serializer = vscode.window.registerWebviewPanelSerializer(`abi-lsp.${name}`, {
      deserializeWebviewPanel: (view) => {
        this.adopt(view);
        return Promise.resolve();
      },
    });
  }

  abstract refresh(): Promise<void>;

  show(): void {
    void this.server.startOnce();
    if (this.view) {
      this.view.reveal(undefined, true);
    } else {
      const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      this.adopt(vscode.window.createWebviewPanel(`abi-lsp.${this.name}`, this.title, place));
    }
  }

  /** The view itself stays, for the next window to restore. */
  dispose(): void {
    this.serializer.dispose();
  }

  protected get isVisible(): boolean {
    return this.view?.visible ?? false;
  }

  protected async post(message: object): Promise<void> {
    await this.view?.webview.postMessage(message);
  }

  private adopt(view: vscode.WebviewPanel): void {
    if (this.view) {
      view.dispose(); // It was restored behind another tab, and the user has opened a new one.
      return;
    }
    this.view = view;
    const localResourceRoots = [this.resource("dist"), this.resource("media")];
    view.webview.options = { enableScripts: true, localResourceRoots };
    view.webview.html = this.page(view.webview);
    view.webview.onDidReceiveMessage((message: FromWebview) =>
      message.kind === "ready" ? this.refresh() : this.reveal(message.location),
    );
    view.onDidDispose(() => (this.view = undefined));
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
<title>${this.title}</title>
</head>
<body><script nonce="${nonce}" src="${address(`dist/${this.name}.js`)}"></script></body>
</html>`;
  }
}
