// Requests to the hosts in a reader's allow_hosts. A chunker may make none.

import { MAX_MESSAGE } from "./call";
import * as host from "./host";
import { decode, encode } from "./text";

/** A server's answer. */
export class Reply {
  /** The HTTP status, or -1 if no whole reply came. Then error says why, and the server may or may not have acted. */
  status: i32 = -1;
  error: string = "";
  body: Uint8Array = new Uint8Array(0);
}

/** Sends a request, and waits for the reply. A header is "Name: value". A host that is not granted ends the call. */
export function request(method: string, url: string, headers: string[] = [], body: Uint8Array = new Uint8Array(0)): Reply {
  // The host refuses a carriage return, where it would take a line feed for another header.
  const lines = encode(headers.map<string>((header: string): string => header.replaceAll("\n", "\r") + "\n").join(""));
  const verb = encode(method);
  const address = encode(url);
  const handle = host.http_open(
    verb.dataStart, verb.length, address.dataStart, address.length, lines.dataStart, lines.length, body.length,
  );
  // The status tells of a write that failed.
  if (body.length > 0) host.http_write(handle, body.dataStart, body.length);
  const reply = new Reply();
  const received = readBody(handle);
  if (received !== null) {
    reply.status = host.http_status(handle);
    reply.body = received;
  } else {
    const why = new Uint8Array(MAX_MESSAGE);
    reply.error = decode(why.subarray(0, host.http_error(handle, why.dataStart, why.length)));
  }
  host.http_close(handle);
  return reply;
}

function readBody(handle: i32): Uint8Array | null {
  let body = new Uint8Array(4096);
  let length = 0;
  while (true) {
    if (length == body.length) {
      const larger = new Uint8Array(2 * length);
      larger.set(body);
      body = larger;
    }
    const copied = host.http_read(handle, body.dataStart + length, body.length - length);
    if (copied <= 0) return copied == 0 ? body.subarray(0, length) : null;
    length += copied;
  }
}
