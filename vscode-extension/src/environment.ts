/** A private Python environment, made from the wheel that the extension carries. */

import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type * as vscode from "vscode";
import { EXECUTABLE_SUFFIX, findOnPath, isProgram, run } from "./programs";

const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
const ABANDONED_MS = 24 * 3600 * 1000;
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

/** Each install has a folder of its own, since two windows may be at it at once. */
export class PrivateEnvironment {
  private readonly storage: string;
  /** Written last. It names the wheel, so neither a cut-off nor an outdated install is used. */
  private readonly receipt: string;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.storage = context.globalStorageUri.fsPath;
    this.receipt = join(this.storage, "installed-wheel");
  }

  async server(): Promise<string | undefined> {
    const [digest, name] = (await readFile(this.receipt, "utf8").catch(() => "")).split(" ");
    const server = name && programIn(join(this.storage, name), "abi-lsp");
    return server && (await isProgram(server)) && digest === (await this.digest()) ? server : undefined;
  }

  /** Throws an error whose message is for the user. */
  async install(python: string, log: vscode.OutputChannel, signal: AbortSignal): Promise<void> {
    const step = async (program: string, words: string[], failure: string) => {
      const { isSuccess, output } = await run(program, ["-I", "-m", ...words], signal);
      log.appendLine(output);
      if (!isSuccess) {
        const advice = output.includes("ensurepip") ? " On Debian and Ubuntu, install python3-venv." : "";
        throw new Error(failure + advice);
      }
    };
    if (await this.server()) {
      return; // Another window has done it.
    }
    await this.removeAbandoned();
    const folder = await mkdtemp(join(this.storage, "server-"));
    try {
      await step(python, ["venv", folder], "Python could not create an environment.");
      await step(
        programIn(folder, "python"),
        ["pip", "install", "--no-input", "--disable-pip-version-check", await this.wheel()],
        "pip could not install the server's dependencies.",
      );
      await writeFile(this.receipt, `${await this.digest()} ${basename(folder)}`);
    } catch (error) {
      await remove(folder);
      throw error;
    }
  }

  private async removeAbandoned(): Promise<void> {
    await mkdir(this.storage, { recursive: true });
    for (const name of (await readdir(this.storage)).filter((each) => each.startsWith("server"))) {
      const status = await stat(join(this.storage, name)).catch(() => undefined);
      if (status && Date.now() - status.mtimeMs > ABANDONED_MS) {
        await remove(join(this.storage, name));
      }
    }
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

function programIn(environment: string, name: string): string {
  return join(environment, process.platform === "win32" ? "Scripts" : "bin", name + EXECUTABLE_SUFFIX);
}

/** Windows keeps a program that is running, so a later install tries again. */
function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => undefined);
}
