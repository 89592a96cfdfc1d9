/** A private Python environment, made from the wheel that the extension carries. */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type * as vscode from "vscode";
import { EXECUTABLE_SUFFIX, findOnPath, isProgram, run } from "./programs";

const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
const IS_RECENT = "import sys; sys.exit(sys.version_info < (3, 11))";

export async function findPython(): Promise<string | undefined> {
  for (const name of PYTHONS) {
    const python = await findOnPath(name);
    if (python && (await run(python, ["-I", "-c", IS_RECENT])).isSuccess) {
      return python;
    }
  }
  return undefined;
}

export class PrivateEnvironment {
  private readonly folder: string;
  /** Written last. It names the wheel, so neither a cut-off nor an outdated install is used. */
  private readonly receipt: string;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.folder = join(context.globalStorageUri.fsPath, "server");
    this.receipt = join(this.folder, "installed-wheel");
  }

  async server(): Promise<string | undefined> {
    const server = this.program("abi-lsp");
    if (!existsSync(this.receipt) || !(await isProgram(server))) {
      return undefined;
    }
    return (await readFile(this.receipt, "utf8")) === (await this.digest()) ? server : undefined;
  }

  /** Throws an error whose message is for the user. */
  async install(python: string, log: vscode.OutputChannel, signal: AbortSignal): Promise<void> {
    const step = async (program: string, words: string[], failure: string) => {
      const { isSuccess, output } = await run(program, ["-I", "-m", ...words], signal);
      log.appendLine(output);
      if (!isSuccess) {
        throw new Error(failure);
      }
    };
    await rm(this.folder, { recursive: true, force: true });
    await mkdir(this.folder, { recursive: true });
    await step(
      python,
      ["venv", this.folder],
      "Python could not create an environment. On Debian and Ubuntu, install python3-venv.",
    );
    await step(
      this.program("python"),
      ["pip", "install", "--no-input", "--disable-pip-version-check", await this.wheel()],
      "pip could not install the server's dependencies.",
    );
    await writeFile(this.receipt, await this.digest());
  }

  private program(name: string): string {
    const scripts = process.platform === "win32" ? "Scripts" : "bin";
    return join(this.folder, scripts, name + EXECUTABLE_SUFFIX);
  }

  private async wheel(): Promise<string> {
    const folder = this.context.asAbsolutePath("dist");
    const name = (await readdir(folder)).find((each) => each.endsWith(".whl"));
    if (!name) {
      throw new Error("This build of the extension carries no server.");
    }
    return join(folder, name);
  }

  private async digest(): Promise<string> {
    const wheel = await readFile(await this.wheel());
    return createHash("sha256").update(wheel).digest("hex");
  }
}
