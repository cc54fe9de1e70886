// Decides whether a failed request is sent again, and when.
import { ConnectionError, SearchdError } from "./errors.js";
import { routes } from "./generated/routes.js";
import type { ErrorCode, Operation } from "./types.js";

const readsByPost = new Set<Operation>(["search", "searchScopes", "searches", "known", "check", "cut", "mintToken"]);

/** The server promises that nothing was written when it gives one of these codes. */
const nothingWritten = new Set<ErrorCode>(["busy", "storage", "fenced"]);

/** Waiting does not mend these reasons, and a search that timed out would only add to the load. */
const lastingReasons = new Set<string | undefined>(["timeout", "stale_analysis", "other_key", "too_new"]);

const passingStatuses = new Set([429, 502, 503, 504]);

export function onlyReads(operation: Operation): boolean {
  return routes[operation].method === "GET" || readsByPost.has(operation);
}

/**
 * Gives the milliseconds to wait before the next attempt, or undefined if there must be none.
 * A request is repeatable if it does no harm when it arrives twice.
 */
export function retryDelay(error: unknown, repeatable: boolean, retriesSoFar: number): number | undefined {
  if (!(error instanceof SearchdError || error instanceof ConnectionError)) return undefined;
  if (!isWorthRetrying(error, repeatable)) return undefined;
  if (error.retryAfter !== undefined) return error.retryAfter * 1000;
  // The random part keeps clients that failed together from returning together.
  return Math.min(250 * 2 ** retriesSoFar, 8000) * (0.5 + Math.random() / 2);
}

function isWorthRetrying(error: SearchdError | ConnectionError, repeatable: boolean): boolean {
  if (error instanceof SearchdError) {
    if (nothingWritten.has(error.code)) return true;
    if (lastingReasons.has(error.body.reason)) return false;
  }
  return repeatable && (error.status === undefined || passingStatuses.has(error.status));
}

/** Reads `Retry-After` as seconds. searchd sends a number, but a proxy may send a date. */
export function retryAfter(headers: Headers): number | undefined {
  const value = headers.get("Retry-After") ?? "";
  if (/^\d+$/.test(value)) return Number(value);
  // The sender's own clock is the one that its date refers to.
  const now = Date.parse(headers.get("Date") ?? "") || Date.now();
  const seconds = (Date.parse(value) - now) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

/** Waits, but no longer than until the signal is aborted. */
export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal?.addEventListener("abort", wake);
    if (signal?.aborted) wake();
  });
}
