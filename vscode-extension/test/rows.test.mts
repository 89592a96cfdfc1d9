import assert from "node:assert/strict";
import { test } from "node:test";
import { foldIntoRows } from "../src/webview/rows.ts";

/** Each row as `offset×repeats`, then its lanes. */
function fold(width: number, ...runs: [label: string, start: number, size: number][]): string[] {
  const full = runs.map(([label, start, size]) => {
    return { label, start, size, detail: "", member: 0, location: null };
  });
  return foldIntoRows(full, width).map(({ offset, repeats, lanes }) => {
    const texts = lanes.map((lane) => lane.map((p) => `${p.run.label}@${p.start}+${p.size}`).join(" "));
    return `${offset}×${repeats} ${texts.join(" / ")}`;
  });
}

await test("a member continues on the next row", () => {
  assert.deepEqual(fold(8, ["a", 0, 4], ["b", 4, 8]), ["0×1 a@0+4 b@4+4", "8×1 b@0+4"]);
});

await test("a huge array takes one row", () => {
  const rows = fold(16, ["a", 0, 2 ** 32 + 4], ["b", 2 ** 32 + 4, 4]);
  assert.deepEqual(rows, [`0×${2 ** 28} a@0+16`, `${2 ** 32}×1 a@0+4 b@4+4`]);
});

await test("the members of a union get a lane each", () => {
  assert.deepEqual(fold(8, ["a", 0, 4], ["b", 0, 2]), ["0×1 a@0+4 / b@0+2"]);
});
