// searchd counts bytes of UTF-8 and JavaScript counts code units of UTF-16, so String.slice cuts in the wrong places.
import type { Hit } from "./types.js";

/** A run of plain text, which is or is not one of the query's words. */
export interface Piece {
  text: string;
  marked: boolean;
}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Cuts a text at its ranges: `pieces(hit.snippet, hit.highlights)` or `pieces(hit.title, hit.marks?.title)`. */
export function pieces(text: string, ranges: readonly (readonly number[])[] = []): Piece[] {
  const bytes = encoder.encode(text);
  const startsCharacter = (offset: number): boolean => offset === bytes.length || ((bytes[offset] ?? 0x80) & 0xc0) !== 0x80;
  const found: Piece[] = [];
  let done = 0;
  const takeUpTo = (end: number, marked: boolean): void => {
    if (end > done) found.push({ text: decoder.decode(bytes.subarray(done, end)), marked });
    done = end;
  };
  for (const [from = NaN, to = NaN] of ranges) {
    if (!(done <= from && from <= to && startsCharacter(from) && startsCharacter(to))) {
      throw new RangeError(`the range [${from}, ${to}) does not fit this text: give the text that the ranges came with, unchanged`);
    }
    takeUpTo(from, false);
    takeUpTo(to, true);
  }
  takeUpTo(bytes.length, false);
  return found;
}

/** Cuts a field of a hit that includes `fields` and `marks`. It gives a list for each value of the field. */
export function fieldPieces(hit: Pick<Hit, "fields" | "marks">, name: string): Piece[][] {
  const value = own(hit.fields, name);
  const marks = own(hit.marks?.fields, name);
  if (Array.isArray(value)) return value.map((item, i) => pieces(String(item), (marks as number[][][] | undefined)?.[i]));
  if (value === undefined || typeof value === "object") return [];
  return [pieces(String(value), marks as number[][] | undefined)];
}

/** A field may be called "constructor", which every object inherits. */
function own<T>(record: Record<string, T> | null | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}
