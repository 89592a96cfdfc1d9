import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const shared = { bundle: true, minify: true, target: "es2022", outdir: "dist" };

// The language client is most of the code, so it is a file of its own, loaded with the server.
const { metafile } = await build({
  ...shared,
  entryPoints: ["src/extension.ts", "src/client.ts"],
  platform: "node",
  external: ["vscode", "./client.js"],
  supported: { "dynamic-import": false },
  metafile: true,
});
await build({ ...shared, entryPoints: { panel: "src/webview/panel.ts", summary: "src/webview/summary.ts" } });
copyFileSync("../abi-lsp.schema.json", "dist/abi-lsp.schema.json");

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
);
const notices = [...new Set(packages)].sort().map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[sc]e/i.test(name));
  return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
});
writeFileSync("dist/third-party-notices.txt", notices.join("\n\n"));
