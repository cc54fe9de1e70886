// Readers: a file's bytes in, documents out.

import { MAX_HEADING, set } from "./call";
import * as host from "./host";
import { decode, encode, oneLine, shorten } from "./text";

/** The media type of plain text with the headings that InputFile.heading writes. */
export const OUTLINE = "text/vnd.searchd.outline";
/** The media type of an outline that InputFile.pageBreak parts into pages or slides. */
export const PAGES = "text/vnd.searchd.pages";

const MAX_FIELD_STRING = 1024;
const MAX_NOTE = 1024;
const MAX_LEVEL = 6;
/** How much readLine fetches at once, unless a line is longer. */
const BLOCK = 64 << 10;

/**
 * A reader's input, which also takes its output. Make one in each call. The bytes stay in the host
 * until they are read, so a file may be far larger than the guest's memory.
 */
export class InputFile {
  /** The number of bytes in the file. */
  readonly size: i64 = host.input_size();

  // What readLine has fetched and not yet given, and its offset in the file.
  private ahead: Uint8Array = new Uint8Array(0);
  private offset: i64 = 0;

  /** Returns length bytes from offset, or as many as are left. Each call leaves the guest. */
  readAt(offset: i64, length: i32): Uint8Array {
    const bytes = new Uint8Array(i32(max<i64>(0, min<i64>(length, this.size - offset))));
    if (bytes.length > 0) host.input_read_at(offset, bytes.dataStart, bytes.length);
    return bytes;
  }

  /** Returns the next line, without its LF or CRLF, or null after the last. What is not UTF-8 becomes U+FFFD. */
  readLine(): string | null {
    let end = this.ahead.indexOf(0x0a);
    while (end < 0 && this.offset + this.ahead.length < this.size) {
      this.ahead = this.readAt(this.offset, max(BLOCK, 2 * this.ahead.length));
      end = this.ahead.indexOf(0x0a);
    }
    const ahead = this.ahead;
    if (ahead.length == 0) return null;
    if (end < 0) end = ahead.length;
    this.ahead = ahead.subarray(end + 1);
    this.offset += ahead.length - this.ahead.length;
    return decode(ahead.subarray(0, end > 0 && ahead[end - 1] == 0x0d ? end - 1 : end));
  }

  /**
   * Ends the current document, and starts the source "file#id". With an empty id it is the file's
   * own source, which the methods below start if there is no document yet.
   */
  document(id: string): void {
    const bytes = encode(id);
    host.document(bytes.dataStart, bytes.length);
  }

  /** Appends to the current document. */
  text(text: string): void {
    const bytes = encode(text);
    host.text(bytes.dataStart, bytes.length);
  }

  /**
   * Picks the document's chunker. The default is text/plain. The rows of a text/csv become records;
   * set that before any text.
   */
  setMediaType(mediaType: string): void {
    set("media_type", mediaType);
  }

  /** Sets the document's title, on one line and cut to the limit. */
  setTitle(title: string): void {
    set("title", shorten(oneLine(title), MAX_HEADING));
  }

  /** Sets the document's time, such as "2026-03-01T09:00:00Z". Times are compared as bytes. */
  setAt(at: string): void {
    set("at", at);
  }

  /** Sets a string field of the document, cut to the limit. */
  setField(name: string, value: string): void {
    set("field." + name, shorten(value, MAX_FIELD_STRING));
  }

  /** Sets a field to a JSON string, number, boolean, or array of those. */
  setFieldJSON(name: string, json: string): void {
    set("field_json." + name, json);
  }

  /** Tells the user something about how the file was read. */
  note(line: string): void {
    set("note", shorten(oneLine(line), MAX_NOTE));
  }

  /** Hands over a file within the current document, which searchd reads by its name. */
  attachment(name: string, content: Uint8Array): void {
    const bytes = encode(name);
    host.attachment(bytes.dataStart, bytes.length, content.dataStart, content.length);
  }

  /** Writes a heading to a document of the type OUTLINE or PAGES. The outermost level is 1. */
  heading(level: i32, text: string): void {
    text = oneLine(text);
    if (text != "") this.text("#".repeat(min(max(level, 1), MAX_LEVEL)) + " " + text + "\n\n");
  }

  /** Writes a paragraph to such a document. No line of it is taken for a heading or a new page. */
  paragraph(text: string): void {
    text = text.trim().replaceAll("\r\n", "\n").replaceAll("\r", "\n").replaceAll("\f", "\n");
    if (text != "") this.text((text.startsWith("#") ? " " : "") + text.replaceAll("\n#", "\n #") + "\n\n");
  }

  /** Ends a page of a document of the type PAGES. */
  pageBreak(): void {
    this.text("\f\n");
  }
}
