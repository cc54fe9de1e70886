// A typed array travels as base64 of little-endian float32, a quarter of the size of its numbers in JSON.
import type { Vector } from "./types.js";

export function encodeVector(numbers: ArrayLike<number>, path: string): string {
  const view = new DataView(new ArrayBuffer(4 * numbers.length));
  for (let i = 0; i < numbers.length; i++) {
    const number = Math.fround(numbers[i] ?? NaN);
    if (!Number.isFinite(number)) throw new TypeError(`${path}[${i}] is ${String(numbers[i])}: give finite numbers that fit a float32`);
    view.setFloat32(4 * i, number, true);
  }
  let binary = "";
  for (const byte of new Uint8Array(view.buffer)) binary += String.fromCharCode(byte);
  return btoa(binary);
}

/** Gives the numbers of a vector, such as the base64 that `getSource` and `export` return. */
export function decodeVector(vector: NonNullable<Vector>): Float32Array {
  if (typeof vector !== "string") return Float32Array.from(vector);
  const bytes = Uint8Array.from(atob(vector), (character) => character.charCodeAt(0));
  if (bytes.length % 4 !== 0) throw new TypeError(`a vector of ${bytes.length} bytes is not float32: give the base64 that searchd returned`);
  const view = new DataView(bytes.buffer);
  return Float32Array.from({ length: bytes.length / 4 }, (_, i) => view.getFloat32(4 * i, true));
}
