// This uses what the chunker of a new project does not. Its twins in other languages do the same.
import { Document, decline, option } from "./sdk";

export { searchd_abi_v1 } from "./sdk";

export function searchd_chunk(): i32 {
  const d = new Document();
  if (d.text.startsWith("decline")) return decline();
  const space = d.text.indexOf(" ");
  if (space < 0) throw new Error("there is no space");
  d.pack(0, d.text.length);
  d.section({ id: "made" });
  d.packText(option("made"), space, d.text.length);
  return 0;
}
