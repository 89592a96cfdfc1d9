/** Prints activation times over several reloads, in milliseconds. */

import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { session, withWorkbench } from "./workbench.mts";

// VS Code starts the clocks of all extensions that are due, and then loads them one by one. So
// the time that it shows includes other extensions' code. Its marks around each load do not.
const record = join(session.profile, "activation-times");
const probe = `
{
  const { activate, deactivate } = module.exports;
  const timed = (context) => {
    const start = performance.now();
    activate(context);
    const call = performance.now() - start;
    const marks = globalThis.MonacoPerformanceMarks.getMarks();
    const at = (event) => marks.find(({ name }) => name.endsWith(event + "/" + context.extension.id));
    const load = at("didLoadExtensionCode").startTime - at("willLoadExtensionCode").startTime;
    require("node:fs").appendFileSync(${JSON.stringify(record)}, Math.round(load + call) + " ");
  };
  module.exports = { activate: timed, deactivate };
}`;
const extensions = join(session.profile, "extensions");
const installed = readdirSync(extensions).find((name) => name.startsWith("abi-lsp")) ?? "";
appendFileSync(join(extensions, installed, "dist/extension.js"), probe);

await withWorkbench("particles.hip", async (workbench) => {
  const shown = [];
  for (let round = Number(process.argv[2]); round > 0; round--) {
    await workbench.status("gfx942").waitFor();
    await workbench.command("Developer: Show Running Extensions");
    const row = workbench.page.locator(".runtime-extensions-editor .extension", { hasText: "GPU ABI" });
    shown.push(Number(/(\d+)ms/.exec(await row.locator(".activation-time").innerText())?.[1]));
    if (round > 1) {
      await workbench.open("particles.hip");
      await workbench.page.reload();
    }
  }
  const own = readFileSync(record, "utf8").trim().split(" ").map(Number);
  console.log(JSON.stringify({ own, shown }));
});
