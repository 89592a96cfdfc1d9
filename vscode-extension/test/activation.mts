/** Prints the activation times that VS Code reports over several reloads, in milliseconds. */

import { withWorkbench } from "./workbench.mts";

await withWorkbench("particles.hip", async (workbench) => {
  const times = [];
  for (let round = Number(process.argv[2]); round > 0; round--) {
    await workbench.status("gfx942").waitFor();
    await workbench.command("Developer: Show Running Extensions");
    const row = workbench.page.locator(".runtime-extensions-editor .extension", { hasText: "GPU ABI" });
    times.push(Number(/(\d+)ms/.exec(await row.locator(".activation-time").innerText())?.[1]));
    if (round > 1) {
      await workbench.open("particles.hip");
      await workbench.page.reload();
    }
  }
  console.log(JSON.stringify(times));
});
