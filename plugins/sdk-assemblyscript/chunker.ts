// Chunkers: a text in, sections and chunks out.

import { MAX_HEADING, arg, set } from "./call";
import { cut } from "./cut";
import * as host from "./host";
import { encode, isSpace, shorten, unitSize } from "./text";

/** The most sections that a document may have. */
export const MAX_SECTIONS = 50_000;
/** So many code units always fit the host's 32 KiB for a chunk. */
const MAX_CHUNK = (32 << 10) / 3;
const MAX_CONTEXT = 512;
const MAX_CONTEXTS = 16;

/** Describes what a search returns. Every field may be left out. */
export class Section {
  /** Unique in the document. The default is the section's number. */
  id: string = "";
  /** Cut to the limit if need be. */
  heading: string = "";
  /** The headings above this one, outermost first. The innermost 16 are kept. */
  context: string[] = [];
  /** The section's time. The default is the document's. */
  at: string = "";
  /** A JSON object. The default is the byte range of the chunks. */
  location: string = "";
}

/** A chunker's input, which also takes its output. Make one in each call. */
export class Document {
  /** The document as it was sent, less any byte order mark. Methods take indexes of it. */
  readonly text: string;

  private maxTokens: i32 = i32.parse(arg("max_tokens"));
  private titleTokens: i32 = 0;
  private headingTokens: i32 = 0;
  // The index in text that was last translated, and its offset in the input's bytes.
  private index: i32 = 0;
  private offset: i32 = 0;

  constructor() {
    const input = new Uint8Array(host.input_len());
    host.input_read(0, input.dataStart, input.length);
    const skipped = input.length >= 3 && input[0] == 0xef && input[1] == 0xbb && input[2] == 0xbf ? 3 : 0;
    this.text = String.UTF8.decodeUnsafe(input.dataStart + skipped, input.length - skipped);
    this.offset = skipped;
  }

  /** Returns the index of the line after the one at from, which is text.length after the last. */
  nextLine(from: i32): i32 {
    const end = this.text.indexOf("\n", from);
    return end < 0 ? this.text.length : end + 1;
  }

  /** Sets the title, cut to the limit. Call it before pack, which leaves room for it. */
  setTitle(title: string): void {
    this.titleTokens = this.setHeader("title", title, MAX_HEADING);
  }

  /** Sets the document's time, such as "2026-03-01". Times are compared as bytes. */
  setAt(at: string): void {
    set("at", at);
  }

  /** Sets a string field of the document. */
  setField(name: string, value: string): void {
    set("field." + name, value);
  }

  /** Sets a field to a JSON string, number, boolean, or array of those. */
  setFieldJSON(name: string, json: string): void {
    set("field_json." + name, json);
  }

  /** Starts a section. */
  section(section: Section): void {
    const id = encode(section.id);
    host.section(id.dataStart, id.length);
    this.headingTokens = this.setHeader("heading", section.heading, MAX_HEADING);
    for (let i = max(0, section.context.length - MAX_CONTEXTS); i < section.context.length; i++) {
      this.headingTokens += this.setHeader("context", section.context[i], MAX_CONTEXT);
    }
    if (section.at != "") set("section.at", section.at);
    if (section.location != "") set("location", section.location);
  }

  /** Adds text, of at most 32 KiB as UTF-8, as one chunk that stands for the document between from and to. */
  chunk(text: string, from: i32, to: i32): void {
    addChunk(text, this.inputOffset(from), this.inputOffset(to));
  }

  /** Counts as the scope's embedder does. */
  countTokens(text: string): i32 {
    const bytes = encode(text);
    return host.count_tokens(bytes.dataStart, bytes.length);
  }

  /** Returns the tokens left for a chunk of the current section, which keeps half however long the headings are. */
  room(): i32 {
    return max(this.maxTokens - this.titleTokens - this.headingTokens, this.maxTokens / 2 + 1);
  }

  /**
   * Adds the text between from and to to the current section, as chunks that fit the room. It drops only the white
   * space around them, and cuts between paragraphs where it can, else between sentences, lines, words or characters.
   */
  pack(from: i32, to: i32): void {
    const ends = this.fit(this.text, from, to);
    for (let i = 0; i < ends.length; i += 2) {
      this.chunk(this.text.substring(ends[i], ends[i + 1]), ends[i], ends[i + 1]);
    }
  }

  /** Is pack for a text that the chunker has made, and that stands for the document between from and to. */
  packText(text: string, from: i32, to: i32): void {
    const ends = this.fit(text, 0, text.length);
    const first = this.inputOffset(from);
    const last = this.inputOffset(to);
    for (let i = 0; i < ends.length; i += 2) addChunk(text.substring(ends[i], ends[i + 1]), first, last);
  }

  /** Returns the start and the end of each chunk of the text between from and to. */
  private fit(text: string, from: i32, to: i32): i32[] {
    const room = this.room();
    const usual = min(room, MAX_CHUNK / 4) * 4;
    const ends = new Array<i32>();
    while (to > from && isSpace(text.charCodeAt(to - 1))) to--;
    for (let limit = usual; from < to; ) {
      while (isSpace(text.charCodeAt(from))) from++;
      let end = cut(text, from, to, limit);
      while (isSpace(text.charCodeAt(end - 1))) end--;
      // A text never has more tokens than bytes, and one character cannot be cut.
      const tokens = end - from <= max(room / 3, 2) ? 0 : this.countTokens(text.substring(from, end));
      if (tokens > room) {
        limit = i32((((i64(end - from) * room) / tokens) * 15) / 16);
        continue;
      }
      ends.push(from);
      ends.push(end);
      from = end;
      limit += (usual - limit + 7) / 8;
    }
    return ends;
  }

  /** Translates an index in text into an offset in the input. It walks from the last, which is usually near. */
  private inputOffset(index: i32): i32 {
    assert(index >= 0 && index <= this.text.length, "a range is outside the document");
    while (this.index < index) this.offset += unitSize(this.text.charCodeAt(this.index++));
    while (this.index > index) this.offset -= unitSize(this.text.charCodeAt(--this.index));
    return this.offset;
  }

  /** Sets what is embedded with every chunk, and returns the room that it takes. */
  private setHeader(key: string, value: string, limit: i32): i32 {
    if (value == "") return 0;
    value = shorten(value, limit);
    set(key, value);
    return this.countTokens(value) + 1;
  }
}

function addChunk(text: string, from: i32, to: i32): void {
  const bytes = encode(text);
  host.chunk(bytes.dataStart, bytes.length, from, to);
}
