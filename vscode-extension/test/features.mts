/** A day's work: every feature in every language, then a crash. Takes the samples as JSON. */

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { session, withWorkbench, type Workbench } from "./workbench.mts";

interface Sample {
  name: string;
  default_target: string;
  other_target: string;
  fix: string;
  fixed_text: string;
}

const samples = JSON.parse(process.argv[2] ?? "") as [Sample, ...Sample[]];

await withWorkbench(samples[0].name, async (workbench) => {
  await workbench.status(samples[0].default_target).waitFor();
  await workbench.status("CUDA C++").waitFor();
  await workbench.page.keyboard.press("Control+B");
  await workbench.command("GPU ABI: Show ABI");
  for (const sample of samples) {
    await checkLanguage(workbench, sample);
  }
  await checkHostileNames(workbench);
  await checkComparison(workbench);
  await checkThemes(workbench);
  assert.equal(await workbench.messages.count(), 0);
  await checkCrash(workbench);
  await checkOverruledSwitch(workbench);
  await workbench.command("GPU ABI: Show Log");
  await workbench.page.locator(".output-view .view-line", { hasText: "Starting" }).first().waitFor();
  await workbench.command("GPU ABI: Run Doctor");
  await workbench.page.locator(".output-view .view-line", { hasText: "fully" }).waitFor();
  await checkBrokenProgram(workbench);
});

async function checkLanguage(workbench: Workbench, sample: Sample): Promise<void> {
  const { page, panel } = workbench;
  await workbench.open(sample.name);
  await workbench.status(sample.default_target).waitFor();
  await page.locator(".editor-instance [class*=squiggly-]").first().waitFor();

  const hover = await workbench.hover("integrate", "44 bytes of arguments");
  assert.match(await hover.innerText(), new RegExp(sample.default_target));
  const width = await hover.locator("img").evaluate(async (image: HTMLImageElement) => {
    await image.decode();
    return image.naturalWidth;
  });
  assert.ok(width > 0);

  await panel.locator(".cell", { hasText: "wrap" }).waitFor();
  assert.equal(await panel.locator(".cell.hole").first().getAttribute("title"), "padding · 7 bytes");
  await workbench.goTo("Body");
  await panel.locator(".cell", { hasText: /^mass$/ }).click();
  const lines = readFileSync(join(session.workspace, sample.name), "utf8").split("\n");
  await workbench.status(`Ln ${lines.findIndex((line) => line.includes("mass")) + 1},`).waitFor();

  await workbench.status(sample.default_target).click();
  await workbench.pick(sample.other_target);
  await workbench.status(sample.other_target).waitFor();
  await panel.locator("h2", { hasText: sample.other_target }).waitFor();
  await workbench.command("GPU ABI: Switch Target");
  await workbench.pick("Automatic");
  await workbench.status(sample.default_target).waitFor();

  await workbench.fix("Body", sample.fix);
  await panel.locator(".verdict", { hasText: sample.fixed_text }).waitFor();
}

async function checkHostileNames(workbench: Workbench): Promise<void> {
  await workbench.open("markup.hip");
  await workbench.goTo("marked");
  await workbench.panel.locator(".type", { hasText: "img<b>" }).waitFor();
  assert.equal(await workbench.panel.locator("b, img").count(), 0);
  const hasRun = await workbench.panel.locator("body").evaluate((body) => {
    const script = document.createElement("script");
    script.textContent = "document.body.dataset.ran = 'yes'";
    body.append(script);
    return "ran" in body.dataset;
  });
  assert.ok(!hasRun, "the content security policy let an inline script run");
}

async function checkComparison(workbench: Workbench): Promise<void> {
  const { page, panel } = workbench;
  await workbench.open("particles.hip");
  await workbench.goTo("blend");
  await panel.locator(".cell", { hasText: "&right" }).waitFor();
  await workbench.status("gfx942").click();
  await workbench.pick("Compare several");
  await page.getByPlaceholder("The targets to compare").waitFor();
  await workbench.pick("sm_90");
  await page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
  await workbench.status("gfx942, sm_90").waitFor();
  await panel.locator("h2", { hasText: "sm_90" }).waitFor();
  const [left, right] = await Promise.all(
    (await panel.locator("section").all()).map((section) => section.boundingBox()),
  );
  assert.ok(left && right && left.y === right.y && left.x < right.x);
}

/** A colour that a theme does not define would leave a member without a box. */
async function checkThemes(workbench: Workbench): Promise<void> {
  const themes = {
    "Light Modern": "vscode-light",
    "Dark High Contrast": "vscode-high-contrast",
    "Light High Contrast": "vscode-high-contrast-light",
  };
  for (const [theme, kind] of Object.entries(themes)) {
    await workbench.command("Preferences: Color Theme");
    await workbench.page.getByPlaceholder("Select Color Theme").waitFor();
    await workbench.pick(theme);
    const body = workbench.panel.locator(`body[data-vscode-theme-kind=${kind}]`);
    const colours = await body.evaluate((element) =>
      ["hole", ...[0, 1, 2, 3, 4, 5].map((index) => `colour-${index}`)].map((className) => {
        const sample = element.appendChild(Object.assign(document.createElement("i"), { className }));
        const colour = getComputedStyle(sample).getPropertyValue("--colour");
        sample.remove();
        return colour;
      }),
    );
    assert.equal(new Set(colours.filter(Boolean)).size, colours.length, `${theme}: ${colours.join()}`);
  }
}

async function checkCrash(workbench: Workbench): Promise<void> {
  process.kill(serverProcess(), "SIGKILL");
  await workbench.messages.filter({ hasText: "server stopped" }).waitFor();
  await workbench.panel.getByText("not running").waitFor();
  assert.equal(await workbench.messages.count(), 1);
  await workbench.answer("server stopped", "Restart");
  await workbench.hover("integrate", "sm_90");
}

async function checkOverruledSwitch(workbench: Workbench): Promise<void> {
  await workbench.open("pinned.hip");
  await workbench.status("gfx908").click();
  await workbench.messages.filter({ hasText: "wins over the editor" }).waitFor();
}

async function checkBrokenProgram(workbench: Workbench): Promise<void> {
  await workbench.command("Notifications: Clear All Notifications");
  const folder = join(session.profile, "data/Machine");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "settings.json"), JSON.stringify({ "abi-lsp.path": "/bin/false" }));
  await workbench.messages.filter({ hasText: "The abi-lsp server" }).waitFor();
  await workbench.status(/ABI/).waitFor();
  assert.equal(await workbench.messages.count(), 1);
}

/** The one that descends from this test's editor. */
function serverProcess(): number {
  const pending = [session.process];
  for (const id of pending) {
    if (readFileSync(`/proc/${id}/cmdline`, "utf8").endsWith("abi-lsp\0serve\0")) {
      return id;
    }
    for (const thread of readdirSync(`/proc/${id}/task`)) {
      const children = readFileSync(`/proc/${id}/task/${thread}/children`, "utf8");
      pending.push(...children.split(" ").filter(Boolean).map(Number));
    }
  }
  throw new Error("no server is running");
}
