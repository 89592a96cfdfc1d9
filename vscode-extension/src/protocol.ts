/** The answers to the server's own requests, as `abi_lsp/server/{panel,overview}.py` write them. */

export interface Position {
  line: number;
  character: number;
}

export interface Location {
  uri: string;
  range: { start: Position; end: Position };
}

export interface Targets {
  current: string[];
  choices: { name: string; family: string }[];
  /** The settings file that names targets, and so overrules the editor. */
  fixedBy?: string;
}

export interface Member {
  label: string;
  /** Which parameter or field this is. Null for a hole. */
  member: number | null;
  location: Location | null;
}

export interface Run extends Member {
  start: number;
  size: number;
  detail: string;
}

export interface Strip {
  title: string;
  unit: "byte" | "register";
  runs: Run[];
}

export interface Entry extends Member {
  type: string;
  place: string;
  reason: string;
  /** How far inside an argument it is. Zero for the argument itself. */
  depth: number;
}

export interface ByteMap {
  subject: string;
  target: string;
  verdict: string;
  strips: Strip[];
  entries: Entry[];
  notes: string[];
}

export interface ByteMaps {
  maps: ByteMap[];
  omitted: number;
  selected: number | null;
  /** Shown when there is no map. */
  text: string;
}

export interface SummaryRow {
  cells: string[];
  /** What each cell sorts by. */
  keys: (number | string)[];
  location: Location;
}

export interface SummaryTable {
  title: string;
  columns: string[];
  /** The most notable first. */
  rows: SummaryRow[];
}

export interface Summary {
  headline: string;
  tables: SummaryTable[];
}

export type FromWebview = { kind: "ready" } | { kind: "reveal"; location: Location };
