//! This chunker starts a section at each line that begins with a marker.

use searchd_sdk::{Document, Result, Section};

searchd_sdk::chunker!(chunk);

fn chunk(d: &mut Document) -> Result {
    let marker = d.option("marker").unwrap_or("Q:".into());
    let mut start = 0;
    for (from, line) in d.lines() {
        if let Some(heading) = line.strip_prefix(&marker) {
            d.pack(start..from); // The text so far goes to the section before.
            d.section(Section { heading: heading.trim(), ..Default::default() });
            start = from;
        }
    }
    d.pack(start..d.text().len());
    Ok(())
}

#[test]
fn a_marker_starts_a_section() -> Result {
    let mut trial = searchd_sdk::Trial::default();
    trial.run(chunk, "Q: Why?\nBecause.\nQ: How?\nSo.")?;
    assert_eq!(trial.sections[1].heading, "How?");
    assert_eq!(trial.sections[1].chunks, ["Q: How?\nSo."]);
    Ok(())
}
