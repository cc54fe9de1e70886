import type { ErrorBody, ErrorCode } from "./types.js";

/** searchd refused a request, or failed at it. */
export class SearchdError extends Error {
  override readonly name = "SearchdError";
  /** What a program should test, such as `"conflict"`. */
  readonly code: ErrorCode;

  constructor(
    /** The whole error, which may have `current`, `hashes`, `reason` or `scopes`. */
    readonly body: ErrorBody,
    /** The HTTP status. It is 200 for an export that failed after it had begun. */
    readonly status: number,
    /** The seconds that the server asked the caller to wait. */
    readonly retryAfter?: number,
  ) {
    super(`${body.error}: ${body.message}`);
    this.code = body.error;
  }
}

/** No whole answer came from searchd, so a write may or may not have been applied. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";

  constructor(
    message: string,
    /** The HTTP status, if something else answered, such as a proxy. */
    readonly status?: number,
    /** The seconds that it asked the caller to wait. */
    readonly retryAfter?: number,
    options?: { cause: unknown },
  ) {
    super(message, options);
  }
}

export function isErrorBody(value: unknown): value is ErrorBody {
  if (typeof value !== "object" || value === null) return false;
  return "error" in value && typeof value.error === "string" && "message" in value && typeof value.message === "string";
}

/** Explains a failure of `fetch`, which itself says little more than that it failed. */
export function connectionFailure(url: string, cause: unknown): ConnectionError {
  const deepest = cause instanceof Error && cause.cause instanceof Error && cause.cause.message ? cause.cause : cause;
  const reason = deepest instanceof Error ? deepest.message : String(deepest);
  const advice = "check that searchd runs there and, from a browser, that server.allow_origins has this page's origin";
  return new ConnectionError(`no whole answer from ${url} (${reason}): ${advice}`, undefined, undefined, { cause });
}
