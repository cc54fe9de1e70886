// Between the language's strings, which are UTF-16, and the host's, which are UTF-8.

/** Encodes text as UTF-8. Half of a surrogate pair becomes U+FFFD. */
export function encode(text: string): Uint8Array {
  return Uint8Array.wrap(String.UTF8.encode(text, false, String.UTF8.ErrorMode.REPLACE));
}

/** Decodes UTF-8. Each run of other bytes becomes U+FFFD, where the library's decoder would garble what follows. */
export function decode(bytes: Uint8Array): string {
  const pieces = new Array<string>();
  for (let at = 0; at < bytes.length; ) {
    const from = at;
    for (let size = 0; at < bytes.length && (size = characterSize(bytes, at)) > 0; ) at += size;
    pieces.push(String.UTF8.decodeUnsafe(bytes.dataStart + from, at - from));
    if (at < bytes.length) pieces.push("\ufffd");
    while (at < bytes.length && characterSize(bytes, at) == 0) at++;
  }
  return pieces.join("");
}

/** Returns the length of the character at bytes[at], or 0 if that is not UTF-8. */
function characterSize(bytes: Uint8Array, at: i32): i32 {
  const first = bytes[at];
  if (first < 0x80) return 1;
  const size = first < 0xc2 || first > 0xf4 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  if (size == 0 || size > bytes.length - at) return 0;
  for (let i = 1; i < size; i++) {
    if ((bytes[at + i] & 0xc0) != 0x80) return 0;
  }
  const second = bytes[at + 1];
  const overlong = (first == 0xe0 && second < 0xa0) || (first == 0xf0 && second < 0x90);
  const noCharacter = (first == 0xed && second >= 0xa0) || (first == 0xf4 && second >= 0x90);
  return overlong || noCharacter ? 0 : size;
}

/** Returns the bytes of UTF-8 that a code unit stands for. Each half of a pair has two. */
export function unitSize(unit: i32): i32 {
  return unit < 0x80 ? 1 : unit < 0x800 || (unit & 0xf800) == 0xd800 ? 2 : 3;
}

/** Cuts text to at most limit bytes of UTF-8, between characters. */
export function shorten(text: string, limit: i32): string {
  const bytes = encode(text.substring(0, limit + 1));
  if (bytes.length <= limit) return text;
  while (limit > 0 && (bytes[limit] & 0xc0) == 0x80) limit--;
  return decode(bytes.subarray(0, limit));
}

export function isSpace(unit: i32): bool {
  return unit == 0x20 || (unit >= 0x09 && unit <= 0x0d);
}

/** Makes a space of each run of white space, and drops those at the ends. */
export function oneLine(text: string): string {
  const words = new Array<string>();
  for (let from = 0, to = 0; to <= text.length; to++) {
    if (to < text.length && !isSpace(text.charCodeAt(to))) continue;
    if (to > from) words.push(text.substring(from, to));
    from = to + 1;
  }
  return words.join(" ");
}
