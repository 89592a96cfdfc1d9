/** The language client. It is silent about a failing server, so that that gives one message. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  LSPErrorCodes,
  ResponseError,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { SECTION, SETTINGS_FILE, serverSettings } from "./settings";
import { SOURCE_PATTERN } from "./sources";

export class Client extends LanguageClient {
  constructor(program: string, log: vscode.LogOutputChannel, onClosed: () => void) {
    super(
      SECTION,
      "GPU ABI",
      { command: program, args: ["serve"], options: { cwd: homedir() } },
      {
        documentSelector: [SOURCE_PATTERN, `**/${SETTINGS_FILE}`].map((pattern) => ({ scheme: "file", pattern })),
        initializationOptions: serverSettings,
        outputChannel: log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationFailedHandler: () => false,
        middleware: {
          provideHover: async (document, at, token, next) =>
            withPictureFirst(await next(document, at, token)),
          resolveCodeAction: async (action, token, next) => {
            try {
              return await next(action, token);
            } catch (error) {
              if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestFailed) {
                // Without a button, VS Code shows only a message's first line.
                void vscode.window.showWarningMessage(error.message, "OK");
              }
              throw error;
            }
          },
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
    params.capabilities.experimental = { abiLspByteMaps: true, abiLspShowsRefusals: true };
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
