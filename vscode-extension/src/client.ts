/** The language client. It tells the user nothing itself, so that a failure gives one message. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { SECTION, serverSettings } from "./settings";
import { SOURCE_PATTERN } from "./sources";

export class Client extends LanguageClient {
  constructor(program: string, log: vscode.LogOutputChannel, onClosed: () => void) {
    super(
      SECTION,
      "GPU ABI",
      { command: program, args: ["serve"], options: { cwd: homedir() } },
      {
        documentSelector: [{ scheme: "file", pattern: SOURCE_PATTERN }],
        initializationOptions: serverSettings,
        outputChannel: log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationFailedHandler: () => false,
        middleware: {
          provideHover: async (document, at, token, next) =>
            withPictureFirst(await next(document, at, token)),
        },
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => {
            onClosed();
            return { action: CloseAction.DoNotRestart, handled: true };
          },
        },
      },
    );
  }

  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { abiLspByteMaps: true };
    // The settings are sent. Asked for them, VS Code would add the defaults.
    params.capabilities.workspace = { ...params.capabilities.workspace, configuration: false };
  }
}

/** A hover shows about 11 lines, so under a long table the picture would be out of sight. */
function withPictureFirst(hover: vscode.Hover | null | undefined) {
  for (const content of hover?.contents ?? []) {
    if (content instanceof vscode.MarkdownString) {
      const paragraphs = content.value.split("\n\n");
      if (paragraphs.at(-1)?.startsWith("![")) {
        paragraphs.splice(1, 0, ...paragraphs.splice(-1));
        content.value = paragraphs.join("\n\n");
      }
    }
  }
  return hover;
}
