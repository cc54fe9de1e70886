// What every kind of plugin gets from the host.

import * as host from "./host";
import { decode, encode } from "./text";

export const MAX_HEADING = 2048;
export const MAX_MESSAGE = 1024;

/** Marks the version of the ABI. The entry file must export it. */
export function searchd_abi_v1(): void {}

/** The severity of a log line. searchd shows a plugin's lines only when it logs at debug level. */
export enum Level {
  Debug,
  Info,
  Warning,
  Error,
}

/** Writes a line to searchd's debug log. */
export function log(level: Level, line: string): void {
  const bytes = encode(line);
  host.log(level, bytes.dataStart, bytes.length);
}

/** Gives the message that the user sees: `return fail("why")`. */
export function fail(message: string): i32 {
  const bytes = encode(message);
  host.fail(bytes.dataStart, bytes.length);
  return 1;
}

/**
 * Passes the file to the next plugin in line: `return decline()`. It is for a reader that has handed
 * over nothing yet, and for a chunker that was chosen by files or media_types.
 */
export function decline(): i32 {
  host.decline();
  return 1;
}

/** Returns a named argument, or fallback if it is unset. */
export function arg(key: string, fallback: string = ""): string {
  const name = encode(key);
  const length = host.arg(name.dataStart, name.length, 0, 0);
  if (length < 0) return fallback;
  const value = new Uint8Array(length);
  host.arg(name.dataStart, name.length, value.dataStart, length);
  return decode(value);
}

/** Returns an option of the plugin's declaration, or fallback if it is unset. */
export function option(name: string, fallback: string = ""): string {
  return arg("option." + name, fallback);
}

/** Returns the id of the document or the file. */
export function source(): string {
  return arg("source");
}

/** Returns the type of the document or the file, which may be empty. */
export function mediaType(): string {
  return arg("media_type");
}

/** Sets any key of the ABI. */
export function set(key: string, value: string): void {
  const name = encode(key);
  const bytes = encode(value);
  host.set(name.dataStart, name.length, bytes.dataStart, bytes.length);
}

// An abort may be for lack of memory, so its message is put together in a place of its own.
const ABORT_PART = 160;
const ABORT_MESSAGE = memory.data(2 * 3 * ABORT_PART + 32);

/** Takes the place of env.abort, which the host lacks. It is called by throw, assert and a bad index. */
export function reportAbort(message: string | null, file: string | null, line: u32, column: u32): void {
  let end = put(ABORT_MESSAGE, message === null ? "an assertion failed" : message);
  if (file !== null) {
    end = put(put(put(end, " at "), file), ":");
    end = putNumber(put(putNumber(end, line), ":"), column);
  }
  host.fail(ABORT_MESSAGE, i32(end - ABORT_MESSAGE));
  unreachable();
}

function put(at: usize, text: string): usize {
  const units = min(text.length, ABORT_PART);
  return at + String.UTF8.encodeUnsafe(changetype<usize>(text), units, at, false, String.UTF8.ErrorMode.REPLACE);
}

function putNumber(at: usize, n: u32): usize {
  if (n >= 10) at = putNumber(at, n / 10);
  store<u8>(at, 0x30 + (n % 10));
  return at + 1;
}
