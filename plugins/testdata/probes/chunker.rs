//! This uses what the chunker of a new project does not. Its twins in other languages do the same.

use searchd_sdk::{Document, Result, Section};

searchd_sdk::chunker!(chunk);

fn chunk(d: &mut Document) -> Result {
    if d.text().starts_with("decline") {
        return d.decline();
    }
    let space = d.text().find(' ').expect("there is no space");
    d.pack(0..d.text().len());
    d.section(Section { id: "made", ..Default::default() });
    d.pack_text(&d.option("made").unwrap_or_default(), space..d.text().len());
    Ok(())
}
