/**
 * From an untrusted folder on a machine without Python, to a working server.
 * The file has a language that the manifest does not list, and has to keep it.
 */

import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { withWorkbench } from "./workbench.mts";

const [python = "", linkOnPath = ""] = process.argv.slice(2);

await withWorkbench("particles.hip", async (workbench) => {
  const { page } = workbench;
  await workbench.status("Restricted Mode").waitFor();
  await workbench.command("Developer: Show Running Extensions");
  const running = page.locator(".runtime-extensions-editor .extension");
  await running.filter({ hasText: "Merge Conflict" }).waitFor(); // Also `onStartupFinished`.
  assert.equal(await running.filter({ hasText: "GPU ABI" }).count(), 0);

  await workbench.status("Restricted Mode").click();
  await page.getByRole("button", { name: /^Trust(,|$)/ }).first().click();
  await workbench.status("Restricted Mode").waitFor({ state: "hidden" });
  await workbench.messages.filter({ hasText: "needs Python 3.11" }).waitFor();
  assert.equal(await workbench.messages.count(), 1);
  await page.keyboard.press("Escape");

  symlinkSync(python, linkOnPath);
  await workbench.open("particles.hip");
  await workbench.status(/ABI/).click();
  await workbench.answer("private environment", "Set Up");
  await workbench.status("gfx942").waitFor({ timeout: 400_000 });
  await workbench.hover("integrate", "44 bytes of arguments");
  await workbench.status("Objective-C").waitFor();
});
