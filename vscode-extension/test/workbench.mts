/** What a user does and sees in VS Code. `tests/editors/vscode.py` starts the editor. */

import { join } from "node:path";
import { chromium, type FrameLocator, type Locator, type Page } from "playwright-core";

interface Session {
  address: string;
  password: string;
  chromium: string;
  workspace: string;
  profile: string;
  process: number;
}

const TIMEOUT_MS = Number(process.env.WORKBENCH_TIMEOUT_MS ?? 120_000);
const RETRY_MS = 3000;
const CLICK_MS = 15_000;

export const session = JSON.parse(process.env.WORKBENCH ?? "") as Session;

/** Opens the workspace with one file, and leaves a screenshot in the profile if `use` fails. */
export async function withWorkbench(
  file: string,
  use: (workbench: Workbench) => Promise<void>,
  view = { width: 1400, height: 800, scale: 1 },
): Promise<void> {
  const browser = await chromium.launch({
    executablePath: session.chromium,
    args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  const page = await browser.newPage({ viewport: view, deviceScaleFactor: view.scale });
  page.setDefaultTimeout(TIMEOUT_MS);
  try {
    await page.request.post(`${session.address}login`, { form: { password: session.password } });
    const uri = `vscode-remote://${new URL(session.address).host}${join(session.workspace, file)}`;
    const payload = JSON.stringify([["openFile", uri]]);
    const query = new URLSearchParams({ folder: session.workspace, payload });
    await page.goto(`${session.address}?${query.toString()}`);
    await page.locator(".view-line").first().waitFor();
    await use(new Workbench(page));
  } catch (error) {
    const path = join(session.profile, "failure.png");
    await page.screenshot({ path });
    console.error(`The screen is in ${path}`);
    throw error;
  } finally {
    await browser.close();
  }
}

export class Workbench {
  readonly page: Page;
  readonly panel: FrameLocator;
  readonly messages: Locator;

  constructor(page: Page) {
    this.page = page;
    this.panel = page.frameLocator("iframe.webview").frameLocator("#active-frame");
    this.messages = page.locator(".notifications-toasts .notification-list-item");
  }

  async reload(): Promise<void> {
    // With the first file still in the address, VS Code would restore nothing.
    const query = new URLSearchParams({ folder: session.workspace }).toString();
    await this.page.evaluate((search) => history.replaceState(null, "", `?${search}`), query);
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
    await this.page.locator(".view-line").first().waitFor();
  }

  status(text: string | RegExp): Locator {
    return this.page.locator(".statusbar-item", { hasText: text });
  }

  line(text: string | RegExp): Locator {
    return this.page.locator(".editor-instance .view-line", { hasText: text });
  }

  /** Leaves the screen in both themes in the folder that `WORKBENCH_PICTURES` names, if any. */
  async picture(name: string): Promise<void> {
    const folder = process.env.WORKBENCH_PICTURES ?? "";
    for (const colorScheme of folder ? (["dark", "light"] as const) : []) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.locator(`.monaco-workbench.${colorScheme === "dark" ? "vs-dark" : "vs"}`).waitFor();
      await this.page.waitForTimeout(500);
      await this.page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) });
    }
  }

  async command(title: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.pick(title, ">");
  }

  async pick(label: string, prefix = ""): Promise<void> {
    const widget = this.page.locator(".quick-input-widget");
    await widget.locator(".quick-input-box input").fill(prefix + label);
    await widget.locator(".label-name", { hasText: label }).first().click();
  }

  async open(file: string): Promise<void> {
    await this.command("Go to File...");
    await this.pick(file);
    await this.page.locator(".tab.active", { hasText: file }).waitFor();
  }

  /** Clicks the first character of the first match in the editor. */
  async goTo(word: string): Promise<void> {
    const line = this.line(word).first();
    const position = await line.evaluate((element, wanted) => {
      const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      const nodes: Node[] = [];
      while (walker.nextNode()) {
        nodes.push(walker.currentNode);
      }
      let index = element.textContent.replaceAll("\u00a0", " ").indexOf(wanted);
      for (const node of nodes) {
        const length = node.textContent?.length ?? 0;
        if (index < length) {
          const range = document.createRange();
          range.setStart(node, index);
          range.setEnd(node, index + 1);
          const [letter, whole] = [range.getBoundingClientRect(), element.getBoundingClientRect()];
          return { x: letter.right - whole.left, y: whole.height / 2 };
        }
        index -= length;
      }
      throw new Error(`no ${wanted}`);
    }, word);
    await this.page.keyboard.press("Escape");
    await line.click({ position, timeout: CLICK_MS }); // A late menu may cover it.
  }

  /** The hover, once it holds the text. */
  async hover(word: string, text: string): Promise<Locator> {
    const hover = this.page.locator(".monaco-hover:visible", { hasText: text });
    await this.repeatUntil(hover, async () => {
      await this.goTo(word);
      await this.page.keyboard.press("Control+K");
      await this.page.keyboard.press("Control+I");
    });
    return hover;
  }

  async fix(word: string, title: string): Promise<void> {
    const action = this.page.locator(".action-widget .monaco-list-row", { hasText: title }).first();
    await this.repeatUntil(action, async () => {
      await this.goTo(word);
      await this.page.keyboard.press("Control+.");
    });
    const box = await action.boundingBox();
    if (box) {
      // The menu ignores the pointer until it has moved.
      await this.page.mouse.move(box.x + 40, box.y + box.height / 2, { steps: 3 });
    }
    await action.click();
  }

  async answer(message: string, button: string): Promise<void> {
    await this.messages.filter({ hasText: message }).getByRole("button", { name: button }).click();
  }

  /** A pop-up closes when the editor redraws, so asking once is not enough. */
  private async repeatUntil(wanted: Locator, ask: () => Promise<void>): Promise<void> {
    const deadline = Date.now() + TIMEOUT_MS;
    for (;;) {
      try {
        await ask();
        await wanted.waitFor({ timeout: RETRY_MS });
        return;
      } catch (error) {
        if (Date.now() > deadline) {
          throw error;
        }
      }
    }
  }
}
