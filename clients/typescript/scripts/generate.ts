// Writes src/generated again, from the server that SEARCHD_BINARY names.
import { writeFile } from "node:fs/promises";
import { generatedFolder, render } from "./render.js";
import { readDescription } from "./searchd.js";

for (const [name, text] of Object.entries(await render(await readDescription()))) {
  await writeFile(new URL(name, generatedFolder), text);
}
