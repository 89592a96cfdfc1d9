/** Draws the panel. */

import type { ByteMap, ByteMaps, Entry, Member, Strip } from "../protocol";
import { element, prose, send } from "./page";
import { foldIntoRows, type Piece } from "./rows";

const COLOURS = 6;
const REGISTER_ROW = 4;
const NARROW_ROW = 8;
const WIDE_ROW = 16;
const MAX_NARROW_BYTES = 64;
const INDENT_PIXELS = 12;

let drawn = "";

window.addEventListener("message", ({ data }: MessageEvent<ByteMaps>) => {
  // Drawing the same again would lose the focus and the text selection.
  const content = JSON.stringify({ ...data, selected: null });
  if (content !== drawn) {
    drawn = content;
    document.body.replaceChildren(...page(data));
  }
  document.querySelectorAll<HTMLElement>("[data-member]").forEach((each) => {
    each.classList.toggle("selected", each.dataset.member === String(data.selected));
  });
});
send({ kind: "ready" });

function page({ maps, omitted, text }: ByteMaps): Node[] {
  if (!maps.length) {
    return [element("p", "message", ...prose(text))];
  }
  // One width for all, so that targets can be compared by eye.
  const runs = maps.flatMap((map) => map.strips).flatMap((s) => (s.unit === "byte" ? s.runs : []));
  const width = runs.some((run) => run.start + run.size > MAX_NARROW_BYTES) ? WIDE_ROW : NARROW_ROW;
  const subjects = [...new Set(maps.map((map) => map.subject))];
  const sections = subjects.flatMap((subject) => {
    const columns = maps.filter((map) => map.subject === subject).map((map) => column(map, width));
    return [element("h1", "", ...prose(subject)), element("div", "targets", ...columns)];
  });
  const more = `And ${omitted} more; \`abi-lsp explain\` lists them all.`;
  return omitted ? [...sections, element("p", "note", ...prose(more))] : sections;
}

function column(map: ByteMap, width: number): Node {
  return element(
    "section",
    "",
    element("h2", "", map.target),
    element("p", "verdict", ...prose(map.verdict)),
    ...map.strips.flatMap((strip) => [
      element("h3", "", strip.title),
      grid(strip, strip.unit === "byte" ? width : REGISTER_ROW),
    ]),
    element("ul", "legend", ...map.entries.map(legendLine)),
    ...map.notes.map((note) => element("p", "note", ...prose(note))),
  );
}

function grid(strip: Strip, width: number): Node {
  const prefix = strip.unit === "register" ? "v" : "";
  const rows = foldIntoRows(strip.runs, width).flatMap(({ offset, repeats, lanes }) =>
    lanes.flatMap((lane, index) => [
      element("span", "offset", index ? "" : `${prefix}${offset}`),
      element("div", "lane", ...lane.map((piece) => cell(piece, strip, width, repeats))),
    ]),
  );
  const ticks = Array.from({ length: width }, (_, index) => element("span", "", String(index)));
  const ruler = prefix ? [] : [element("span", ""), element("div", "ruler", ...ticks)];
  const table = element("div", "grid", ...ruler, ...rows);
  table.style.setProperty("--columns", String(width));
  return table;
}

function cell({ run, start, size }: Piece, strip: Strip, width: number, repeats: number): Node {
  const label = run.member === null ? "" : run.label;
  const folded = repeats > 1 ? ` ⋯ ${repeats} rows` : "";
  const box = memberElement(run, repeats > 1 ? "cell folded" : "cell", label + folded);
  const extent =
    run.size % 1
      ? `${run.size * 8} bit${run.size * 8 === 1 ? "" : "s"}`
      : `${run.size} ${strip.unit}${run.size === 1 ? "" : "s"}`;
  box.title = [run.label, run.detail, extent].filter(Boolean).join(" · ");
  box.ariaLabel = box.title;
  box.style.left = `${(100 * start) / width}%`;
  box.style.width = `${(100 * size) / width}%`;
  return box;
}

function legendLine(entry: Entry): Node {
  const line = memberElement(
    entry,
    "entry",
    element("span", "swatch"),
    element("span", "name", element("code", "", entry.label), " ", element("span", "type", entry.type)),
    element("span", "place", entry.place),
    element("span", "reason", ...prose(entry.reason)),
  );
  line.title = [entry.type, entry.reason].filter(Boolean).join("\n");
  const item = element("li", "", line);
  item.style.marginLeft = `${entry.depth * INDENT_PIXELS}px`;
  return item;
}

/** In the member's colour, and a button if its source is known. */
function memberElement({ member, location }: Member, classes: string, ...content: (Node | string)[]) {
  const colour = member === null ? "hole" : `colour-${member % COLOURS}`;
  const made = element(location ? "button" : "div", `${classes} ${colour}`, ...content);
  if (member !== null) {
    made.dataset.member = String(member);
  }
  if (location) {
    made.addEventListener("click", () => send({ kind: "reveal", location }));
  }
  return made;
}
