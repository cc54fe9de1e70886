//! This reader makes a document of each card in a file. After the line `CARDS 1`, a card is a line
//! of the form `author|topic|title|text`.

use searchd_sdk::{InputFile, Result};
use std::io::{BufRead, BufReader, Read};

searchd_sdk::reader!(read);

fn read(f: &mut InputFile) -> Result {
    // Another format may have no lines at all, so look only at its start.
    let first = BufReader::new(f.open().take(16)).lines().next().and_then(|line| line.ok());
    if first.unwrap_or_default().trim_start_matches('\u{feff}') != "CARDS 1" {
        return f.decline(); // The file goes to the next plugin in line.
    }
    for (number, line) in (1u64..).zip(BufReader::new(f.open()).split(b'\n')).skip(1) {
        let line = line?;
        let line = String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(&line));
        if line.is_empty() {
            continue;
        }
        let [author, topic, title, text] = line.splitn(4, '|').collect::<Vec<_>>()[..] else {
            return Err(format!("line {number} is no card; write it as author|topic|title|text").into());
        };
        f.document(&number.to_string());
        f.set_field("author", author);
        f.set_field("topic", topic);
        f.set_title(title);
        f.text(text);
    }
    Ok(())
}

#[test]
fn a_card_becomes_a_document() -> Result {
    let mut trial = searchd_sdk::FileTrial::default();
    trial.run(read, b"CARDS 1\nAda|tea|Why?|Because.\nBo|tea|How?|So.")?;
    assert_eq!(trial.documents[1].fields["author"], "Bo");
    assert_eq!(trial.documents[1].text, "So.");
    Ok(())
}

#[test]
fn another_format_is_declined() {
    let error = searchd_sdk::FileTrial::default().run(read, b"Dear Ada,").unwrap_err();
    assert!(error.is::<searchd_sdk::Declined>());
}
