/** Wires the parts together. Nothing is started until there is a sign of GPU code. */

import * as vscode from "vscode";
import { doctor, switchTarget } from "./commands";
import { Cursor } from "./cursor";
import { isWorthAServer } from "./gpu-signs";
import { Panel } from "./panel";
import { Server } from "./server";
import { registerSchema, SECTION } from "./settings";
import { forgetIfClosed, highlightUnclaimedHip } from "./sources";
import { Status } from "./status";
import { SummaryView } from "./summary";

const SETTLE_MS = 50;
const SUMMARY_SETTLE_MS = 1000;

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const { commands, languages, window, workspace } = vscode;
  const server = (running = new Server(context));
  const cursor = new Cursor();
  const status = new Status(server, cursor);
  const panel = new Panel(context.extensionUri, server, cursor);
  const summary = new SummaryView(context.extensionUri, server, cursor);

  const refreshPanel = settled(() => void panel.refresh());
  const refreshSummary = settled(() => void summary.refresh(), SUMMARY_SETTLE_MS);
  const refreshAll = settled(() => {
    refreshSummary();
    void Promise.all([status.refresh(), panel.refresh()]);
  });
  const opened = async (document: vscode.TextDocument) => {
    highlightUnclaimedHip(document);
    if (!server.hasStarted && (await isWorthAServer(document))) {
      await server.startUnasked();
    }
  };

  registerSchema(context);
  context.subscriptions.push(
    status,
    panel,
    summary,
    server.onDidChange(refreshAll),
    workspace.onDidOpenTextDocument(opened),
    workspace.onDidSaveTextDocument(opened),
    workspace.onDidCloseTextDocument(forgetIfClosed),
    window.onDidChangeActiveTextEditor(refreshAll),
    window.onDidChangeVisibleTextEditors(refreshPanel),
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
    commands.registerCommand("abi-lsp.showSummary", () => summary.show()),
    commands.registerCommand("abi-lsp.switchTarget", () =>
      switchTarget(server, cursor.editor?.document),
    ),
    commands.registerCommand("abi-lsp.restart", () => server.restart()),
    commands.registerCommand("abi-lsp.showLog", () => server.log.show()),
    commands.registerCommand("abi-lsp.doctor", () => doctor(server, cursor.editor?.document)),
  );
  workspace.textDocuments.forEach((document) => void opened(document));
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}

/** Runs the action once for a burst of events. */
function settled(action: () => void, milliseconds = SETTLE_MS): () => void {
  let timer: NodeJS.Timeout | undefined;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
