/** The settings. The manifest's list of them is generated from the server's definition. */

import * as vscode from "vscode";
import { contributes } from "../package.json";

export const SECTION = "abi-lsp";
export const SETTINGS_FILE = "abi-lsp.toml";

/**
 * TOML extensions read the schema's address from our manifest, and some take only an absolute one.
 * That is not known until the extension is installed.
 */
export function registerSchema({ extension }: vscode.ExtensionContext): void {
  const manifest = extension.packageJSON as { contributes: typeof contributes };
  contributes.tomlValidation.forEach(({ url }, index) => {
    const absolute = vscode.Uri.joinPath(extension.extensionUri, url).toString();
    Reflect.set(manifest.contributes.tomlValidation[index] ?? {}, "url", absolute);
  });
}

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
