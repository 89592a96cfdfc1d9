/** Which documents the server is told about. Names decide, since several have no language id. */

import { extname } from "node:path";
import * as vscode from "vscode";
import { sourceSuffixes } from "../package.json";

export const SOURCE_PATTERN = `**/*{${sourceSuffixes.join(",")}}`;

const highlighted = new Set<string>();

export function isSource(document: vscode.TextDocument): boolean {
  return document.uri.scheme === "file" && sourceSuffixes.includes(extname(document.fileName));
}

/** Done here and not in the manifest, where it could take `.hip` from another extension. */
export function highlightUnclaimedHip(document: vscode.TextDocument): void {
  const { fileName, languageId } = document;
  if (!isSource(document) || languageId !== "plaintext" || extname(fileName) !== ".hip" || highlighted.has(fileName)) {
    return;
  }
  const associations = vscode.workspace.getConfiguration("files").get("associations", {});
  if (!Object.keys(associations).some((pattern) => pattern.endsWith(".hip"))) {
    highlighted.add(fileName); // Once while it is open, so that the user can change it back.
    void vscode.languages.setTextDocumentLanguage(document, "cuda-cpp");
  }
}

/** A change of language closes the document too, but it reopens at once. */
export function forgetIfClosed(document: vscode.TextDocument): void {
  setTimeout(() => {
    if (document.isClosed) {
      highlighted.delete(document.fileName);
    }
  });
}
