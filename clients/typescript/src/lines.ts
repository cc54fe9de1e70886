import { connectionFailure, isErrorBody, SearchdError } from "./errors.js";

/** Yields the values of an answer in JSON Lines as they arrive. It never ends quietly on an answer that was cut short. */
export async function* jsonLines(response: Response, signal?: AbortSignal): AsyncGenerator<unknown, void> {
  if (response.body === null) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  try {
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      // Only the new piece is searched, since one line can have many megabytes.
      const lines = piece.value.split("\n");
      lines[0] = unfinished + (lines[0] ?? "");
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        signal?.throwIfAborted();
        const value: unknown = JSON.parse(line);
        if (isErrorBody(value)) throw new SearchdError(value, response.status);
        yield value;
      }
    }
    if (unfinished !== "") throw new Error("it ends within a line");
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof SearchdError ? error : connectionFailure(response.url, error);
  } finally {
    // A caller that stops early must free the server's snapshot. A stream that has failed is closed already.
    await reader.cancel().catch(() => undefined);
  }
}
