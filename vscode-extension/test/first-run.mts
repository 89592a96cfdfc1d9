/**
 * From an untrusted folder on a machine without Python, to a working server.
 * At first there is only plain C. The GPU file has a language that the manifest does not list, and has to keep it.
 */

import assert from "node:assert/strict";
import { copyFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { session, withWorkbench } from "./workbench.mts";

const [python = "", linkOnPath = ""] = process.argv.slice(2);

await withWorkbench("hello.c", async (workbench) => {
  const { page } = workbench;
  await workbench.status("Restricted Mode").waitFor();
  await workbench.command("Developer: Show Running Extensions");
  const running = page.locator(".runtime-extensions-editor .extension");
  await running.filter({ hasText: "Merge Conflict" }).waitFor(); // Also `onStartupFinished`.
  assert.equal(await running.filter({ hasText: "GPU ABI" }).count(), 0);

  await workbench.status("Restricted Mode").click();
  await page.getByRole("button", { name: /^Trust(,|$)/ }).first().click();
  await workbench.status("Restricted Mode").waitFor({ state: "hidden" });
  await workbench.command("Developer: Show Running Extensions");
  await running.filter({ hasText: "GPU ABI" }).waitFor();
  await workbench.open("hello.c");
  await page.waitForTimeout(2000); // For what should not come.
  assert.equal((await workbench.messages.count()) + (await workbench.status(/ABI/).count()), 0);

  copyFileSync("../examples/particles.hip", join(session.workspace, "particles.hip"));
  await workbench.open("particles.hip");
  await workbench.messages.filter({ hasText: "needs Python 3.11" }).waitFor();
  assert.equal(await workbench.messages.count(), 1);
  await workbench.picture("first-prompt");
  await workbench.answer("needs Python 3.11", "Don't Ask Again");

  // Now `hello.c` may be a part of a GPU project.
  await workbench.command("View: Close All Editors");
  await workbench.open("hello.c");
  await workbench.reload();
  await workbench.status(/ABI/).waitFor();
  await page.waitForTimeout(1000);
  assert.equal(await workbench.messages.count(), 0);

  symlinkSync(python, linkOnPath);
  await workbench.open("particles.hip");
  await workbench.status(/ABI/).click();
  await workbench.answer("private environment", "Set Up");
  await workbench.messages.filter({ hasText: "Setting up" }).waitFor();
  await workbench.status(/ABI/).click();
  await page.waitForTimeout(1000);
  assert.equal(await workbench.messages.filter({ hasText: "private environment" }).count(), 0);
  await workbench.status("gfx942").waitFor({ timeout: 400_000 });
  await workbench.hover("integrate", "44 bytes of arguments");
  await workbench.status("Objective-C").waitFor();
});
