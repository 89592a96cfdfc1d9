/** What the webviews share. The user's text only ever goes into text nodes and attributes. */

import type { FromWebview } from "../protocol";

export const host = acquireVsCodeApi();

export function send(message: FromWebview): void {
  host.postMessage(message);
}

/** The server marks code with backticks. */
export function prose(text: string): (Node | string)[] {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", "", part) : part));
}

export function element(tag: string, classes: string, ...content: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.className = classes;
  made.append(...content);
  return made;
}
