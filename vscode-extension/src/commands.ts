/** The commands that talk to the user. */

import * as vscode from "vscode";
import { run } from "./programs";
import type { Targets } from "./protocol";
import type { Server } from "./server";
import { saveTargets } from "./settings";

const AUTOMATIC = { label: "Automatic", description: "from the project's build" };
const SEVERAL = { label: "Compare several…" };

export async function switchTarget(server: Server, document?: vscode.TextDocument): Promise<void> {
  if (server.hasFailed) {
    return server.restart();
  }
  await server.startOnce();
  const targets = document && (await server.targets(document));
  if (!document || !targets) {
    void vscode.window.showInformationMessage("Open a GPU source file to choose its targets.");
  } else if (targets.fixedBy) {
    const message = "abi-lsp.toml sets the targets of this file, and wins over the editor.";
    if (await vscode.window.showWarningMessage(message, "Open abi-lsp.toml")) {
      await vscode.window.showTextDocument(vscode.Uri.file(targets.fixedBy));
    }
  } else {
    const names = await pickTargets(targets);
    if (names) {
      await saveTargets(names);
      await server.sendSettings();
      const now = (await server.targets(document))?.current ?? [];
      if (names.length && now.some((name) => !names.includes(name))) {
        const message = `This file stays on ${now.join(", ")}. Flags in abi-lsp.toml win over the editor.`;
        void vscode.window.showWarningMessage(message);
      }
    }
  }
}

export async function doctor(server: Server, document?: vscode.TextDocument): Promise<void> {
  const program = await server.program();
  if (!program) {
    return server.restart(); // Which says what is missing.
  }
  await server.startOnce();
  // Without a file, or with a server that does not start, the installation is all there is to see.
  const answer = document && (await server.doctor(document));
  const text = answer?.text ?? (await run(program, ["doctor"])).output;
  server.log.info(`doctor\n${"server".padEnd(10)} ${program}\n${text}`);
  server.log.show(true);
}

async function pickTargets({ current, choices }: Targets): Promise<string[] | undefined> {
  const others = choices.filter(({ name }) => !current.includes(name));
  const items = [
    ...current.map((label) => ({ label, description: "current", picked: true })),
    ...others.map(({ name, family }) => ({ label: name, description: family })),
  ];
  const options = { placeHolder: "The GPU or triple to answer for", matchOnDescription: true };
  const choice = await vscode.window.showQuickPick([AUTOMATIC, SEVERAL, ...items], options);
  if (choice === SEVERAL) {
    const several = { ...options, placeHolder: "The targets to compare", canPickMany: true } as const;
    return (await vscode.window.showQuickPick(items, several))?.map(({ label }) => label);
  }
  return choice && (choice === AUTOMATIC ? [] : [choice.label]);
}
