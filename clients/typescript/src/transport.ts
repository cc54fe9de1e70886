// Sends requests: the token, the retries, and the turning of failures into errors.
import { ConnectionError, connectionFailure, isErrorBody, SearchdError } from "./errors.js";
import { routes } from "./generated/routes.js";
import { toJSON } from "./json.js";
import { onlyReads, retryAfter, retryDelay, sleep } from "./retry.js";
import type { AnswerOf, CallOptions, FileContent, Operation } from "./types.js";
import { baseUrl, pathAndQuery, type UrlParameters } from "./url.js";

export interface ClientOptions {
  /** The server's address, such as `http://127.0.0.1:8080`. It may have a path, behind a proxy. */
  url: string | URL;
  /** The server's token, a key or a signed token. A function is asked before each attempt, so it can renew one. */
  token?: string | ((options: CallOptions) => string | Promise<string>) | undefined;
  /** How often a request is sent again where that is safe. The default is 4. */
  retries?: number | undefined;
  /** The longest wait before a retry, in seconds. If the server asks for more, the call fails at once. The default is 30. */
  maxRetryWait?: number | undefined;
  /** Stands in for the global `fetch`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /** Stands in for the timer between attempts, so that a test need not wait. */
  sleep?: ((milliseconds: number, signal?: AbortSignal) => Promise<void>) | undefined;
}

/** The parts of a request. */
export interface RequestParts {
  /** Those of the path and those of the query string. */
  parameters?: UrlParameters;
  /** A body that is sent as JSON. */
  body?: unknown;
  /** A body that is sent as it is. */
  file?: FileContent;
}

export class Transport {
  readonly #url: string;
  readonly #options: ClientOptions;
  readonly #retries: number;
  readonly #maxRetryWait: number;

  constructor(options: ClientOptions) {
    this.#url = baseUrl(options.url);
    this.#options = { ...options };
    this.#retries = options.retries ?? 4;
    this.#maxRetryWait = options.maxRetryWait ?? 30;
    if (!Number.isInteger(this.#retries) || this.#retries < 0) throw new TypeError("retries must be a whole number, 0 or more");
    if (!(this.#maxRetryWait >= 0)) throw new TypeError("maxRetryWait must be a number of seconds, 0 or more");
  }

  json<O extends Operation>(operation: O, parts: RequestParts, options?: CallOptions): Promise<AnswerOf<O>> {
    return this.send(operation, parts, options, async (response) => {
      const answer = parse(await response.text());
      if (answer === undefined) throw this.#foreignAnswer(response);
      return answer as AnswerOf<O>;
    });
  }

  /** Sends a request until it succeeds or must not be repeated. Reading the answer is part of each attempt. */
  async send<T>(
    operation: Operation,
    parts: RequestParts,
    { signal }: CallOptions = {},
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    if (!Object.hasOwn(routes, operation)) throw new TypeError(`there is no operation ${operation}: give an operationId of /openapi.json`);
    const { method, path } = routes[operation];
    const url = this.#url + pathAndQuery(path, parts.parameters ?? {});
    const body = encodeBody(parts);
    const repeatable = onlyReads(operation) || (operation === "batch" && hasReceipt(parts.body));

    for (let retries = 0; ; retries++) {
      signal?.throwIfAborted();
      const headers = await this.#headers(operation, parts, { signal });
      try {
        return await this.#attempt(url, { method, headers, body, signal: signal ?? null }, read);
      } catch (error) {
        signal?.throwIfAborted();
        const delay = retries < this.#retries ? retryDelay(error, repeatable, retries) : undefined;
        if (delay === undefined || delay > this.#maxRetryWait * 1000) throw error;
        await (this.#options.sleep ?? sleep)(delay, signal);
      }
    }
  }

  async #attempt<T>(url: string, init: RequestInit, read: (response: Response) => Promise<T>): Promise<T> {
    // A browser's fetch fails if it is called as a method of another object.
    const send = this.#options.fetch ?? fetch;
    try {
      const response = await send(url, init);
      if (response.ok) return await read(response);
      const body = parse(await response.text());
      throw isErrorBody(body) ? new SearchdError(body, response.status, retryAfter(response.headers)) : this.#foreignAnswer(response);
    } catch (error) {
      throw error instanceof SearchdError || error instanceof ConnectionError ? error : connectionFailure(this.#url, error);
    }
  }

  async #headers(operation: Operation, parts: RequestParts, options: CallOptions): Promise<Record<string, string>> {
    const headers: Record<string, string> = {};
    if (parts.body !== undefined) headers["Content-Type"] = "application/json";
    if (operation === "mcp") headers.Accept = "application/json, text/event-stream";
    const source = this.#options.token;
    if (source === undefined) return headers;
    const token: unknown = typeof source === "function" ? await source(options) : source;
    // Left to itself, fetch would refuse such a token with an error that quotes it.
    if (typeof token !== "string" || !/^[ -~]+$/.test(token)) {
      throw new TypeError("token must be a string of printable ASCII, and not empty: if it comes from a file, trim it");
    }
    return { ...headers, Authorization: `Bearer ${token}` };
  }

  #foreignAnswer({ status, headers }: Response): ConnectionError {
    const message = `${this.#url} gave an answer with status ${status} that is not searchd's: check the url, and any proxy between`;
    return new ConnectionError(message, status, retryAfter(headers));
  }
}

function encodeBody(parts: RequestParts): BodyInit | null {
  if (!("file" in parts)) return parts.body === undefined ? null : toJSON(parts.body);
  const file: unknown = parts.file;
  if (typeof file === "string" || file instanceof Blob || file instanceof ArrayBuffer || ArrayBuffer.isView(file)) return file as BodyInit;
  // fetch would store most other values as the text "[object Object]".
  throw new TypeError("a file's content must be a string, a Blob, an ArrayBuffer or a Uint8Array: read a stream into one first");
}

function hasReceipt(batch: unknown): boolean {
  return typeof batch === "object" && batch !== null && "stream" in batch && Boolean(batch.stream);
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
