/** Folds a strip into rows of equal width. */

import type { Run } from "../protocol";

export interface Piece {
  run: Run;
  /** Within the row. */
  start: number;
  size: number;
}

export interface Row {
  offset: number;
  /** How many rows this one stands for, as the middle of a long array is drawn once. */
  repeats: number;
  /** More than one where members overlap, as in a union. */
  lanes: Piece[][];
}

const MIN_REPEATS = 5;

export function foldIntoRows(runs: Run[], width: number): Row[] {
  const edges = runs.flatMap((run) => [run.start, run.start + run.size]);
  const length = Math.max(0, ...edges);
  const rows: Row[] = [];
  for (let offset = 0; offset < length; ) {
    const nextEdge = Math.min(...edges.filter((edge) => edge > offset));
    const alike = Math.floor((nextEdge - offset) / width);
    const repeats = alike >= MIN_REPEATS ? alike : 1;
    rows.push({ offset, repeats, lanes: lanesOf(runs, offset, width) });
    offset += repeats * width;
  }
  return rows;
}

function lanesOf(runs: Run[], offset: number, width: number): Piece[][] {
  const lanes: Piece[][] = [];
  for (const run of runs) {
    const start = Math.max(run.start - offset, 0);
    const size = Math.min(run.start + run.size - offset, width) - start;
    if (size > 0) {
      const free = lanes.find((lane) => lane.every((other) => other.start + other.size <= start));
      if (free) {
        free.push({ run, start, size });
      } else {
        lanes.push([{ run, start, size }]);
      }
    }
  }
  return lanes;
}
