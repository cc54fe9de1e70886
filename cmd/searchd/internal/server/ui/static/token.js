// The token in a link, as in /ui/#token=….

/**
 * Returns the token of a fragment: undefined if it is no such link, and "" if no request could carry it.
 * A link may be escaped, or have a key pasted in as it is, so "+", "&" and a lone "%" stand for themselves.
 * @param {string} fragment
 */
export function tokenInLink(fragment) {
  const start = "#token=";
  if (!fragment.startsWith(start)) return undefined;
  const token = fragment.slice(start.length).replace(/%([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16))).trim();
  return /^[ -~]+$/.test(token) ? token : "";
}
