//! What the native trials show. The Go tests beside this crate run it in the real host.

use searchd_sdk::{Declined, Document, FileTrial, InputFile, Result, Trial};
use std::io::{read_to_string, ErrorKind, Read, Seek, SeekFrom};

fn tried(read: fn(&mut InputFile) -> Result) -> FileTrial {
    let mut trial = FileTrial::default();
    trial.run(read, b"0123456789").unwrap();
    trial
}

#[test]
fn content_seeks_from_the_start_the_position_and_the_end() {
    let trial = tried(|f| {
        let mut content = f.open();
        for to in [SeekFrom::Start(4), SeekFrom::Current(-3), SeekFrom::End(-1), SeekFrom::Start(u64::MAX)] {
            content.seek(to)?;
            f.text(&(read_to_string(content.by_ref().take(2))? + ","));
        }
        Ok(())
    });
    assert_eq!(trial.documents[0].text, "45,34,9,,");
}

#[test]
fn a_seek_before_the_start_fails_and_moves_nothing() {
    tried(|f| {
        let mut content = f.open();
        content.seek(SeekFrom::Start(3))?;
        assert_eq!(content.seek(SeekFrom::End(-11)).unwrap_err().kind(), ErrorKind::InvalidInput);
        assert_eq!(content.stream_position()?, 3);
        Ok(())
    });
}

#[test]
fn only_a_note_starts_no_document() {
    let trial = tried(|f| {
        f.note("two\nlines");
        f.document("a");
        f.set_field("a.b", "c");
        f.attachment("d.txt", b"e");
        Ok(())
    });
    assert_eq!(trial.notes, ["two lines"]);
    assert_eq!(trial.documents.len(), 1);
    assert_eq!(trial.documents[0].fields["a.b"], "c");
    assert_eq!(trial.documents[0].attachments, [("d.txt".into(), b"e".into())]);
}

#[test]
fn declining_is_an_error_of_its_own() {
    assert!(FileTrial::default().run(|f| f.decline(), b"").unwrap_err().is::<Declined>());
    assert!(Trial::default().run(|d| d.decline(), "").unwrap_err().is::<Declined>());
}

#[test]
fn a_made_text_is_cut_as_the_document_would_be() -> Result {
    fn shout(d: &mut Document) -> Result {
        d.pack(0..d.text().len());
        d.section(Default::default());
        d.pack_text(&d.text().to_uppercase(), 0..1);
        Ok(())
    }
    let mut trial = Trial::default();
    trial.run(shout, &" One more sentence.".repeat(200))?;
    let shouted: Vec<_> = trial.sections[0].chunks.iter().map(|chunk| chunk.to_uppercase()).collect();
    assert!(shouted.len() > 1);
    assert_eq!(trial.sections[1].chunks, shouted);
    Ok(())
}
