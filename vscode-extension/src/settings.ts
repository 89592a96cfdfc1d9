/** The settings. The manifest's list of them is generated from the server's definition. */

import * as vscode from "vscode";
import { contributes } from "../package.json";

export const SECTION = "abi-lsp";

/** Only what the user has set: a default sent from here would hide what the server infers. */
export function serverSettings(): Record<string, unknown> {
  const configuration = vscode.workspace.getConfiguration(SECTION);
  const isSet = (key: string) => {
    const values = configuration.inspect(key);
    return (values?.workspaceValue ?? values?.globalValue) !== undefined;
  };
  const keys = Object.keys(contributes.configuration.properties)
    .map((name) => name.slice(SECTION.length + 1))
    .filter((key) => key !== "path" && isSet(key));
  return Object.fromEntries(keys.map((key) => [key, configuration.get(key)]));
}

/** Machine-scoped, so a workspace cannot name a program. */
export function configuredPath(): string {
  return vscode.workspace.getConfiguration(SECTION).get("path", "");
}

/** An empty list hands the choice back to the server. */
export async function saveTargets(names: string[]): Promise<void> {
  const configuration = vscode.workspace.getConfiguration(SECTION);
  const isGlobal = !vscode.workspace.workspaceFolders;
  const mustMask = !isGlobal && configuration.inspect("targets")?.globalValue !== undefined;
  await configuration.update("targets", names.length || mustMask ? names : undefined, isGlobal);
}
