/** Work on a project of several files: its overview, its settings, its mirrors and a reload. */

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { session, withWorkbench, type Workbench } from "./workbench.mts";

await withWorkbench("particles.hip", async (workbench) => {
  await workbench.status("gfx942, sm_90").waitFor();
  await workbench.page.keyboard.press("Control+B");
  await checkHints(workbench);
  await checkRefusal(workbench);
  await checkRuleLink(workbench);
  await checkMirror(workbench);
  await checkLaunches(workbench);
  await checkSummary(workbench);
  await checkSymbols(workbench); // By now the index is complete, however slow the machine.
  await checkSettings(workbench);
  await checkPanel(workbench);
});

async function checkHints(workbench: Workbench): Promise<void> {
  const line = workbench.line(/blend.*v13/);
  assert.match(await line.innerText(), /right\s*byref\s\|\sbyval.*v13\s\|\s\.b32/);
  await line.getByText("byref").hover();
  await workbench.page.locator(".monaco-hover:visible", { hasText: "gfx942: byref v12" }).waitFor();
  await workbench.picture("hints");
}

async function checkRefusal(workbench: Workbench): Promise<void> {
  await workbench.open("saved.cu");
  await workbench.fix("Saved", "Reorder fields");
  await workbench.messages.filter({ hasText: /Reorder fields.*refused, as .*saved\.cu:\d/ }).waitFor();
  await workbench.picture("refusal");
  await workbench.command("Notifications: Clear All Notifications");
}

async function checkRuleLink(workbench: Workbench): Promise<void> {
  await workbench.open("particles.hip");
  const hover = await workbench.hover("right", "register-budget");
  await hover.locator("a.code-link", { hasText: "register-budget" }).click();
  await workbench.line(/#\sregister-budget/).waitFor();
  await workbench.picture("rule");
}

async function checkMirror(workbench: Workbench): Promise<void> {
  const { page } = workbench;
  const write = async (size: number) => {
    await workbench.fix("Transform", "mirror (numpy) for gfx942, sm_90");
    await page.locator(".tab.active", { hasText: "Transform_mirror_numpy.py" }).waitFor();
    await workbench.line(new RegExp(`itemsize\\s==\\s${size}`)).waitFor();
    await workbench.command("File: Save All");
  };
  await workbench.open("particles.hip");
  await write(48);
  await workbench.open("particles.hip");
  await workbench.goTo("3][4]");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("4");
  await workbench.hover("Transform", "has changed since its mirror");
  await workbench.picture("stale-mirror");
  await write(64);
  assert.equal(await workbench.line("Written").count(), 1);
}

async function checkLaunches(workbench: Workbench): Promise<void> {
  const { page } = workbench;
  await workbench.open("clip.py");
  await page.locator(".editor-instance .squiggly-error").first().waitFor();
  await workbench.line("level:").waitFor();
  await workbench.hover("ones", "1 argument is wrong");
  await workbench.picture("python-launch");
  await workbench.hover("level", "parameter level of clip");

  await workbench.open("fade.rs");
  await workbench.line("level:").waitFor();
  await workbench.hover("5f64", "1 argument is wrong");
  await workbench.picture("rust-launch");
  await workbench.goTo('fade")');
  await page.keyboard.press("F12");
  await workbench.status("Ln 4,").waitFor();
}

async function checkSymbols(workbench: Workbench): Promise<void> {
  await workbench.command("Go to Symbol in Workspace");
  await workbench.pick("trace", "#");
  await workbench.page.locator(".tab.active", { hasText: "rays.cl" }).waitFor();
}

async function checkSummary(workbench: Workbench): Promise<void> {
  await workbench.command("GPU ABI: Show Summary");
  const table = workbench.panel.locator(".ranking", { hasText: "nearest to their limit" });
  const bytes = async () => {
    const texts = await table.locator("td:nth-child(2)").allInnerTexts();
    return texts.map((text) => Number(text.replace(",", "")));
  };
  await table.getByText("Show all").click();
  await table.getByRole("button", { name: "bytes" }).click();
  const descending = await bytes();
  assert.ok(descending.length > 10 && descending[0] === 1200);
  assert.deepEqual(descending, descending.toSorted((a, b) => b - a));
  await table.getByRole("button", { name: "bytes" }).click();
  assert.deepEqual(await bytes(), descending.toReversed());
  await table.getByText("Show fewer").click();
  await table.getByRole("button", { name: "bytes" }).click();
  await workbench.picture("summary");
  await table.getByText("many.cu:12").click();
  await workbench.page.locator(".tab.active", { hasText: "many.cu" }).waitFor();
  await workbench.status("Ln 12,").waitFor();
  await workbench.page.locator(".tab", { hasText: "ABI Summary" }).click({ button: "middle" });
}

async function checkSettings(workbench: Workbench): Promise<void> {
  writeFileSync(join(session.workspace, "amd/abi-lsp.toml"), 'targets = ["gfx908"]\ntarget = 1\n');
  await workbench.open("waves.d");
  await workbench.status("sm_90").click();
  await workbench.page.getByPlaceholder("The GPU or triple").waitFor();
  await workbench.page.keyboard.press("Escape");
  await workbench.open("abi-lsp.toml");
  await workbench.hover("arget =", "did you mean `targets`");
  await workbench.picture("settings");
  await workbench.open("particles.hip");
  await workbench.command("GPU ABI: Run Doctor");
  await workbench.page.locator(".output-view .view-line", { hasText: /sm_90.*editor's\ssettings/ }).waitFor();
  await workbench.command("View: Toggle Panel Visibility");
  await workbench.command("Notifications: Clear All Notifications");
}

async function checkPanel(workbench: Workbench): Promise<void> {
  const { page, panel } = workbench;
  const marked = (name: string) => panel.locator(".cell.selected", { hasText: name }).first().waitFor();
  await workbench.open("particles.hip");
  await workbench.command("GPU ABI: Show ABI");
  await workbench.goTo("double");
  await marked("mass");

  await workbench.reload();
  await workbench.goTo("drag");
  await marked("drag");

  await page.setViewportSize({ width: 700, height: 800 });
  await page.keyboard.press("Control+B");
  await page.locator(".explorer-folders-view").waitFor();
  await workbench.goTo("__device__");
  await panel.locator("h2", { hasText: "sm_90" }).waitFor();
  await workbench.picture("narrow");
  const room = await panel.locator("html").evaluate((all) => [all.clientWidth, all.scrollWidth] as const);
  assert.ok(room[0] < 240 && room[1] <= room[0], `it needs ${room[1]} pixels of ${room[0]}`);
  await page.setViewportSize({ width: 1400, height: 800 });

  await workbench.command("View: Join All Editor Groups");
  await workbench.goTo("mass");
  await page.locator(".tab", { hasText: /^ABI$/ }).click();
  await page.locator(".editor-instance .view-line").first().waitFor({ state: "hidden" });
  await marked("mass");
  await workbench.picture("tab");
}
