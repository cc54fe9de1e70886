// This chunker starts a section at each line that begins with a marker.
import { Document, option } from "./sdk";

export { searchd_abi_v1 } from "./sdk";

export function searchd_chunk(): i32 {
  const d = new Document();
  const marker = option("marker", "Q:");
  let start = 0;
  for (let from = 0; from < d.text.length; from = d.nextLine(from)) {
    if (d.text.startsWith(marker, from)) {
      d.pack(start, from); // The text so far goes to the section before.
      d.section({ heading: d.text.substring(from + marker.length, d.nextLine(from)).trim() });
      start = from;
    }
  }
  d.pack(start, d.text.length);
  return 0;
}
