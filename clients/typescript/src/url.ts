// Builds URLs in which a name is only ever text, and cannot lead to another route.

export type UrlParameters = Record<string, string | number | boolean | undefined>;

/** Checks the server's address, and returns it without a last slash. */
export function baseUrl(url: string | URL): string {
  const advice = "url must be the server's address, such as http://127.0.0.1:8080";
  let parsed: URL;
  try {
    parsed = new URL(url);
  } catch {
    throw new TypeError(advice);
  }
  if (parsed.protocol !== "http:" && parsed.protocol !== "https:") throw new TypeError(advice);
  if (parsed.username || parsed.password || parsed.search || parsed.hash) {
    throw new TypeError("url must have no user, query or fragment: give a credential as token");
  }
  return parsed.origin + parsed.pathname.replace(/\/+$/, "");
}

/** Even when it is escaped, a name such as `_search` or `..` would select another route. */
export function checkScopeName(name: unknown): void {
  if (typeof name !== "string" || !/^[a-z0-9][a-z0-9_-]{0,127}$/.test(name)) {
    throw new TypeError(`${JSON.stringify(name)} is no scope's name: use 1 to 128 of a-z, 0-9, _ and -, starting with a letter or a digit`);
  }
}

/** Fills in the parameters that a path names, and puts the others in the query string. */
export function pathAndQuery(template: string, parameters: UrlParameters): string {
  const path = template.replace(/\{(\w+)\}/g, (_, key: string) => {
    const value = parameters[key];
    if (key === "scope") checkScopeName(value);
    // A URL loses "." and "..", however they are escaped. Deleting the ref ".." would drop its scope.
    if (typeof value !== "string" || value === "" || value === "." || value === "..") {
      throw new TypeError(`${key} is ${JSON.stringify(value)}: give a string other than "", "." and ".."`);
    }
    return escape(key, value);
  });
  const query = Object.entries(parameters).flatMap(([key, value]) =>
    value === undefined || template.includes(`{${key}}`) ? [] : [`${escape(key, key)}=${escape(key, value)}`],
  );
  return query.length === 0 ? path : `${path}?${query.join("&")}`;
}

function escape(key: string, value: unknown): string {
  if (typeof value !== "string" && typeof value !== "number" && typeof value !== "boolean") {
    throw new TypeError(`${key} must be a string, a number or a boolean: to give none, leave it out`);
  }
  try {
    return encodeURIComponent(value);
  } catch {
    throw new TypeError(`${key} holds half of a surrogate pair: cut strings only between characters`);
  }
}
