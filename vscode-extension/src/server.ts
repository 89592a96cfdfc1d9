/** Finds, starts and restarts the server, and explains when it cannot. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import type { Client } from "./client";
import { findPython, PrivateEnvironment } from "./environment";
import { findOnPath, isProgram } from "./programs";
import type { ByteMaps, Summary, Targets } from "./protocol";
import { configuredPath, SECTION, serverSettings } from "./settings";

const IS_DECLINED = "isSetUpDeclined";
const NEVER = "Don't Ask Again";

export class Server {
  private client: Client | undefined;
  private queue: Promise<void> | undefined;
  private isSettingUp = false;
  private channel: vscode.LogOutputChannel | undefined;
  private readonly environment: PrivateEnvironment;
  private readonly changed = new vscode.EventEmitter<void>();

  /** Fires when the answers may have changed for a reason other than an edit. */
  readonly onDidChange = this.changed.event;
  hasFailed = false;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.environment = new PrivateEnvironment(context);
  }

  get log(): vscode.LogOutputChannel {
    return (this.channel ??= vscode.window.createOutputChannel("GPU ABI", { log: true }));
  }

  async program(): Promise<string | undefined> {
    const configured = configuredPath().replace(/^~(?=[/\\])/, homedir);
    if (configured) {
      return (await isProgram(configured)) ? configured : undefined;
    }
    return (await findOnPath("abi-lsp")) ?? (await this.environment.server());
  }

  get hasStarted(): boolean {
    return Boolean(this.queue);
  }

  startOnce(): Promise<void> {
    return this.queue ?? this.restart();
  }

  /** Stays silent about a missing server, if the user has asked for that. */
  startUnasked(): Promise<void> {
    return this.queue ?? this.restart(this.context.globalState.get(IS_DECLINED, false));
  }

  restart(isQuiet = false): Promise<void> {
    this.queue = (this.queue ?? Promise.resolve()).then(async () => {
      await this.stop();
      await this.start(isQuiet);
    });
    return this.queue;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn(String(error)));
  }

  async sendSettings(): Promise<void> {
    await this.queue;
    const settings = { [SECTION]: serverSettings() };
    await this.client?.sendNotification("workspace/didChangeConfiguration", { settings });
    this.changed.fire();
  }

  targets(document: vscode.TextDocument): Promise<Targets | null> {
    return this.ask("abi-lsp/targets", document);
  }

  byteMaps(document: vscode.TextDocument, at: vscode.Position): Promise<ByteMaps | null> {
    return this.ask("abi-lsp/byteMaps", document, { line: at.line, character: at.character });
  }

  doctor(document: vscode.TextDocument): Promise<{ text: string } | null> {
    return this.ask("abi-lsp/doctor", document);
  }

  summary(): Promise<Summary | null> {
    return this.ask("abi-lsp/summary");
  }

  private async ask<T>(method: string, document?: vscode.TextDocument, position?: object) {
    await this.queue;
    try {
      const params = document ? { textDocument: { uri: document.uri.toString() }, position } : {};
      return (await this.client?.sendRequest<T | null>(method, params)) ?? null;
    } catch (error) {
      this.log.warn(`${method}: ${String(error)}`);
      return null;
    }
  }

  private async start(isQuiet: boolean): Promise<void> {
    let client: Client | undefined;
    const fail = (message: string) => {
      if (client === this.client) {
        this.client = undefined;
        this.setFailed(true);
        void this.offerRestart(message);
      }
    };
    try {
      const program = await this.program();
      this.setFailed(!program);
      if (!program) {
        if (!isQuiet && !this.isSettingUp) {
          void this.explainMissing();
        }
        return;
      }
      this.log.info(`Starting ${program}`);
      const { Client } = await import("./client.js");
      // A client whose server exits during the handshake may never finish starting.
      await new Promise<void>((resolve, reject) => {
        client = this.client = new Client(program, this.log, () => {
          fail("The abi-lsp server stopped.");
          resolve();
        });
        client.start().then(resolve, reject);
      });
      this.changed.fire();
    } catch (error) {
      this.log.error(String(error));
      fail("The abi-lsp server could not start.");
    }
  }

  private setFailed(hasFailed: boolean): void {
    this.hasFailed = hasFailed;
    this.changed.fire();
  }

  private async offerRestart(message: string): Promise<void> {
    const choice = await vscode.window.showErrorMessage(message, "Restart", "Show Log");
    if (choice === "Restart") {
      await this.restart();
    } else if (choice) {
      this.log.show();
    }
  }

  private async explainMissing(): Promise<void> {
    const configured = configuredPath();
    const python = configured ? undefined : await findPython();
    let message = "abi-lsp needs Python 3.11 or later. Install it and put it on PATH.";
    if (configured) {
      message = `The abi-lsp.path setting is not the absolute path of a program: ${configured}`;
    } else if (python) {
      message =
        "The abi-lsp server is not installed. Set it up in a private environment? " +
        "This downloads its Python dependencies.";
    }
    const action = python ? "Set Up" : "Try Again";
    const choice = await vscode.window.showWarningMessage(message, action, "Open Setting", NEVER);
    if (choice === action) {
      await (python ? this.setUp(python) : this.restart());
    } else if (choice === NEVER) {
      await this.context.globalState.update(IS_DECLINED, true);
    } else if (choice) {
      await vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.path`);
    }
  }

  private async setUp(python: string): Promise<void> {
    if (this.isSettingUp) {
      return;
    }
    this.isSettingUp = true;
    const abort = new AbortController();
    const location = vscode.ProgressLocation.Notification;
    try {
      await vscode.window.withProgress(
        { location, title: "Setting up abi-lsp", cancellable: true },
        (_, cancellation) => {
          cancellation.onCancellationRequested(() => abort.abort());
          return this.environment.install(python, this.log, abort.signal);
        },
      );
      await this.context.globalState.update(IS_DECLINED, undefined);
      await this.restart();
    } catch (error) {
      if (!abort.signal.aborted) {
        void this.offerRestart(error instanceof Error ? error.message : String(error));
      }
    } finally {
      this.isSettingUp = false;
    }
  }
}
