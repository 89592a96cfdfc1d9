/** Finds and runs programs, never from the current folder. */

import { execFile } from "node:child_process";
import { constants } from "node:fs";
import { access, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

export const EXECUTABLE_SUFFIX = process.platform === "win32" ? ".exe" : "";

export async function isProgram(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return isAbsolute(path) && (await stat(path)).isFile();
  } catch {
    return false;
  }
}

export async function findOnPath(name: string): Promise<string | undefined> {
  for (const folder of (process.env.PATH ?? "").split(delimiter)) {
    const path = join(folder, name + EXECUTABLE_SUFFIX);
    if (await isProgram(path)) {
      return path;
    }
  }
  return undefined;
}

export interface Outcome {
  isSuccess: boolean;
  output: string;
}

export function run(program: string, words: string[], signal?: AbortSignal): Promise<Outcome> {
  return new Promise((resolve) => {
    execFile(program, words, { cwd: homedir(), signal }, (error, stdout, stderr) => {
      resolve({ isSuccess: !error, output: stdout + stderr || (error?.message ?? "") });
    });
  });
}
