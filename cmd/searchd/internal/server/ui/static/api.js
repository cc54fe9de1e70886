// Calling the HTTP API, and keeping the token.

import { size } from "./format.js";
import { parse, stringify } from "./json.js";

const tokenKey = "searchd.token";

export function token() {
  return sessionStorage.getItem(tokenKey) ?? localStorage.getItem(tokenKey) ?? "";
}

/**
 * @param {string} value empty to sign out
 * @param {boolean} [remember] keep it after this tab closes
 */
export function setToken(value, remember) {
  sessionStorage.removeItem(tokenKey);
  if (remember || !value) localStorage.removeItem(tokenKey);
  if (value) (remember ? localStorage : sessionStorage).setItem(tokenKey, value);
}

/** @type {Record<number, string>} */
const titles = {
  0: "The server cannot be reached",
  400: "That request cannot be answered",
  401: "That token was not accepted",
  403: "Your key does not allow this",
  404: "Not found",
  413: "That is too large",
  422: "A plugin failed",
  429: "The server is busy",
  502: "The server cannot be reached",
  503: "Not available right now",
  504: "The server cannot be reached",
};

export class ApiError extends Error {
  /**
   * @param {number} status 0 if no answer came
   * @param {string} body
   */
  constructor(status, body) {
    let message = status ? `The answer had status ${status}.` : "Check that searchd is running and that you are online.";
    try {
      const said = JSON.parse(body).message;
      if (said && typeof said === "string") message = said;
    } catch {
      // A proxy's page is not JSON, and the status says enough.
    }
    super(message);
    this.status = status;
    this.title = titles[status] ?? "The request failed";
    // A proxy gives these two for a server that does not answer it.
    this.unreachable = status === 0 || status === 502 || status === 504;
  }
}

/**
 * Returns an answer's text, or throws its error. A 401 ends the sign-in.
 * @param {number} status
 * @param {string} body
 * @param {string} sent the request's token, since a late refusal must not end the next sign-in
 */
function checked(status, body, sent) {
  if (status === 200) return body;
  if (status === 401 && sent && sent === token()) dispatchEvent(new Event("unauthorized"));
  throw new ApiError(status, body);
}

/** @typedef {Record<string, string | number | undefined>} Query empty values are left out */

/**
 * @param {Query} query
 */
export function queryString(query) {
  const text = String(new URLSearchParams(Object.entries(query).flatMap(([k, v]) => (v ? [[k, String(v)]] : []))));
  return text && `?${text}`;
}

/**
 * @typedef {object} Call
 * @property {string} [method] POST if there is a body, else GET
 * @property {Query} [query]
 * @property {unknown} [body] a Blob is sent as it is, and anything else as JSON
 * @property {AbortSignal} [signal]
 */

/**
 * Calls a route, such as "/metrics", and returns the answer's text.
 * @param {string} path
 * @param {Call} [call]
 */
export async function apiText(path, { method, query = {}, body, signal } = {}) {
  const sent = token();
  let response, text;
  try {
    response = await fetch(`..${path}${queryString(query)}`, {
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: { Authorization: `Bearer ${sent}` },
      body: body === undefined || body instanceof Blob ? body : stringify(body),
      cache: "no-store",
      signal,
    });
    text = await response.text();
  } catch (error) {
    throw signal?.aborted ? error : new ApiError(0, "");
  }
  return checked(response.status, text, sent);
}

/**
 * Calls a route that answers in JSON.
 * @param {string} path
 * @param {Call} [call]
 * @returns {Promise<any>}
 */
export async function api(path, call) {
  return parse(await apiText(path, call));
}

/**
 * Handles a call's error: a refusal by the key's rights becomes undefined.
 * @param {unknown} error
 */
export function ifForbidden(error) {
  if (error instanceof ApiError && error.status === 403) return undefined;
  throw error;
}

/**
 * If an error says that the server is away, waits until it answers again and returns true.
 * It returns false for any other error, and once the signal has fired.
 * @param {unknown} error
 * @param {AbortSignal} signal
 */
export async function serverReturns(error, signal) {
  while (error instanceof ApiError && error.unreachable && !signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (await apiText("/healthz", { signal }).catch(() => "")) return !signal.aborted;
  }
  return false;
}

/**
 * @param {string} scope
 * @param {string} route
 */
export function scoped(scope, route) {
  return `/v1/${encodeURIComponent(scope)}/${route}`;
}

/**
 * Refuses a file over the API's limit on a body, before it is sent.
 * @param {File} file
 */
export function checkSize(file) {
  const largest = 64 << 20;
  if (file.size > largest) throw new Error(`The file is ${size(file.size)}, and the limit here is ${size(largest)}. Use searchd index.`);
}

/**
 * Puts a file. Only XMLHttpRequest tells how much of a body has left.
 * @param {string} path
 * @param {Query} query
 * @param {Blob} file
 * @param {(bytes: number) => void} progressed
 * @returns {Promise<any>}
 */
export async function upload(path, query, file, progressed) {
  // XMLHttpRequest would report a file that cannot be read as a server that cannot be reached.
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error("The file has changed or gone since it was dropped. Drop it again.");
  });
  const sent = token(), request = new XMLHttpRequest();
  request.open("PUT", `..${path}${queryString(query)}`);
  request.setRequestHeader("Authorization", `Bearer ${sent}`);
  request.upload.onprogress = (event) => progressed(event.loaded);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  return parse(checked(request.status, request.responseText, sent));
}
