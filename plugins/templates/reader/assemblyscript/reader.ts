// This reader makes a document of each card in a file. After the line "CARDS 1", a card is a
// line of the form "author|topic|title|text".
import { InputFile, decline, fail } from "./sdk";

export { searchd_abi_v1 } from "./sdk";

export function searchd_read(): i32 {
  const f = new InputFile();
  // Another format may have no lines at all, so look at its start first.
  if (!f.readAt(0, 16).includes(0x0a) && f.size > 16) return decline();
  const first = f.readLine();
  if (first != "CARDS 1" && first != "\ufeffCARDS 1") return decline(); // The file goes to the next plugin in line.

  for (let number = 2; ; number++) {
    const line = f.readLine();
    if (line === null) break;
    if (line == "") continue;
    const card = line.split("|");
    if (card.length < 4) return fail(`line ${number} is no card; write it as author|topic|title|text`);
    f.document(number.toString());
    f.setField("author", card[0]);
    f.setField("topic", card[1]);
    f.setTitle(card[2]);
    f.text(card.slice(3).join("|"));
  }
  return 0;
}
