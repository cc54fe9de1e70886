// This uses what the reader of a new project does not. Its twins in other languages do the same.
import { InputFile, PAGES, decode, fail, option, request } from "./sdk";

export { searchd_abi_v1 } from "./sdk";

function post(f: InputFile, body: Uint8Array): i32 {
  const reply = request("POST", option("url"), ["Language: en"], body);
  if (reply.status != 200) return fail(reply.status < 0 ? reply.error : decode(reply.body));
  f.text(decode(reply.body));
  return 0;
}

export function searchd_read(): i32 {
  const f = new InputFile();
  const content = f.readAt(0, i32(f.size));
  const text = decode(content);
  if (text.startsWith("post")) return post(f, content);
  f.note(text);
  f.document("a");
  f.setMediaType(PAGES);
  f.setTitle(text);
  f.setAt("2026-03-01");
  f.setField("text", text);
  f.setFieldJSON("seen", "true");
  f.heading(0, text);
  f.paragraph(text);
  f.pageBreak();
  f.heading(9, text);
  f.attachment("copy.bin", content);
  return 0;
}
