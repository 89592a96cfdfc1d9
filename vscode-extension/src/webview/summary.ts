/** Draws the summary: tables that sort by any column, and whose rows lead to the source. */

import type { Summary, SummaryRow, SummaryTable } from "../protocol";
import { element, host, prose, send } from "./page";

interface Choice {
  column?: number;
  isDescending?: boolean;
  isWhole?: boolean;
}

const FIRST_ROWS = 10;

/** By the table's title. They outlast a new answer, a hidden tab and a reload. */
const choices = (host.getState() ?? {}) as Record<string, Choice>;
let drawn = "";

window.addEventListener("message", ({ data }: MessageEvent<Summary>) => {
  if (JSON.stringify(data) !== drawn) {
    drawn = JSON.stringify(data);
    document.body.replaceChildren(element("p", "", ...prose(data.headline)), ...data.tables.map(ranking));
  }
});
document.body.append(element("p", "message", "Reading the workspace…"));
send({ kind: "ready" });

function ranking(table: SummaryTable): HTMLElement {
  const { column: sorted, isDescending, isWhole } = choices[table.title] ?? {};
  const isNumber = (column: number) => typeof table.rows[0]?.keys[column] === "number";
  const choose = (change: Choice) => {
    choices[table.title] = { ...choices[table.title], ...change };
    host.setState(choices);
    const next = ranking(table);
    whole.replaceWith(next);
    next.querySelector<HTMLElement>("[aria-sort] button")?.focus({ preventScroll: true });
  };
  const headings = table.columns.map((title, column) => {
    const heading = element("th", isNumber(column) ? "number" : "", element("button", "", title));
    heading.ariaSort = column === sorted ? (isDescending ? "descending" : "ascending") : null;
    heading.onclick = () => choose({ column, isDescending: column === sorted ? !isDescending : isNumber(column) });
    return heading;
  });
  const rows = sorted === undefined ? table.rows : table.rows.toSorted(byColumn(sorted, isDescending));
  const body = element("tbody", "");
  rows.slice(0, isWhole ? undefined : FIRST_ROWS).forEach((each) => body.append(row(each)));
  const grid = element("table", "", element("thead", "", element("tr", "", ...headings)), body);
  const whole = element("div", "ranking", element("h2", "", table.title), grid);
  if (rows.length > FIRST_ROWS) {
    const more = element("button", "more", isWhole ? "Show fewer" : `Show all ${rows.length}`);
    more.onclick = () => choose({ isWhole: !isWhole });
    whole.append(more);
  }
  return whole;
}

function row({ cells, keys, location }: SummaryRow): Node {
  const made = element("tr", "");
  cells.forEach((text, column) => {
    const content = column ? prose(text) : [element("button", "", ...prose(text))];
    made.append(element("td", typeof keys[column] === "number" ? "number" : "", ...content));
  });
  made.onclick = () => send({ kind: "reveal", location });
  return made;
}

function byColumn(column: number, isDescending = false) {
  return (left: SummaryRow, right: SummaryRow) => {
    const [a = "", b = ""] = [left.keys[column], right.keys[column]];
    return (Number(a > b) - Number(a < b)) * (isDescending ? -1 : 1);
  };
}
