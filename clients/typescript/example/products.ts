import type { Upsert } from "searchd-client";

function product(source: string, title: string, text: string, brand: string, category: string, published = true): Upsert {
  return { source, title, text, fields: { brand, category, published } };
}

export const products = [
  product("finch", "Finch earbuds", "Wireless and good for eight hours.", "Larkwood", "Audio"),
  product("pebble", "Pebble earbuds", "Wireless with a pocket case.", "Tamsin", "Audio"),
  product("pad", "Wireless charger", "A pad for any phone.", "Tamsin", "Power"),
  product("cafe", "Café crème ☕ kettle", "Boils a litre in three minutes.", "Larkwood", "Kitchen"),
  // Sellers write these texts, so the page must show markup as it was typed.
  product("mug", "<img src=x onerror=alert(1)> mug", "A mug that says <b>hello</b>.", "<i>Orrin</i>", "Kitchen"),
  // The token's filter hides this one from the browser.
  product("prototype", "Prototype earbuds", "Wireless and not yet announced.", "Skunkworks", "Audio", false),
];
