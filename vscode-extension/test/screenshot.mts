/** Takes the README's screenshot. */

import { withWorkbench } from "./workbench.mts";

await withWorkbench(
  "particles.hip",
  async (workbench) => {
    await workbench.status("gfx942").waitFor();
    await workbench.page.keyboard.press("Control+B");
    await workbench.command("GPU ABI: Show ABI");
    await workbench.panel.locator("p").first().waitFor();
    for (let step = 0; step < 3; step++) {
      await workbench.command("Increase Editor Width");
    }
    await workbench.hover("integrate", "bytes of arguments");
    await workbench.panel.getByText("Argument buffer").first().waitFor();
    await workbench.page.screenshot({ path: process.argv[2] });
  },
  { width: 1340, height: 600, scale: 1.5 },
);
