/** Wires the parts together. Nothing is started until a source file is open. */

import * as vscode from "vscode";
import { doctor, switchTarget } from "./commands";
import { Cursor } from "./cursor";
import { Panel } from "./panel";
import { Server } from "./server";
import { SECTION } from "./settings";
import { forgetIfClosed, highlightUnclaimedHip, isWorthAServer } from "./sources";
import { Status } from "./status";

const SETTLE_MS = 50;

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const { commands, languages, window, workspace } = vscode;
  const server = (running = new Server(context));
  const cursor = new Cursor();
  const status = new Status(server, cursor);
  const panel = new Panel(context.extensionUri, server, cursor);

  const refreshPanel = settled(() => void panel.refresh());
  const refreshAll = settled(() => void Promise.all([status.refresh(), panel.refresh()]));
  const opened = (document: vscode.TextDocument) => {
    if (isWorthAServer(document)) {
      highlightUnclaimedHip(document);
      void server.startOnce();
    }
  };

  context.subscriptions.push(
    status,
    panel,
    server.onDidChange(refreshAll),
    workspace.onDidOpenTextDocument(opened),
    workspace.onDidSaveTextDocument(opened),
    workspace.onDidCloseTextDocument(forgetIfClosed),
    window.onDidChangeActiveTextEditor(refreshAll),
    window.onDidChangeTextEditorSelection(refreshPanel),
    // The server publishes after every analysis, whether an edit or a file on disk caused it.
    languages.onDidChangeDiagnostics(refreshAll),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(`${SECTION}.path`)) {
        void server.restart();
      } else if (change.affectsConfiguration(SECTION)) {
        void server.sendSettings();
      }
    }),
    commands.registerCommand("abi-lsp.showPanel", () => panel.show()),
    commands.registerCommand("abi-lsp.switchTarget", () =>
      switchTarget(server, cursor.editor?.document),
    ),
    commands.registerCommand("abi-lsp.restart", () => server.restart()),
    commands.registerCommand("abi-lsp.showLog", () => server.log.show()),
    commands.registerCommand("abi-lsp.doctor", () => doctor(server, cursor.editor?.document)),
  );
  workspace.textDocuments.forEach(opened);
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}

/** Runs the action once for a burst of events. */
function settled(action: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, SETTLE_MS);
  };
}
