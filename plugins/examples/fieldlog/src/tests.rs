use super::*;
use searchd_sdk::{Declined, FileTrial};

const HEADER: &[u8] = b"FLOG\x01";

fn entry(remark: &str, file_name: &str, file: &[u8]) -> Vec<u8> {
    let mut rest = [&1_772_355_600u32.to_le_bytes()[..], &(-5i16).to_le_bytes()].concat();
    for text in ["Weir", remark, file_name] {
        rest.extend((text.len() as u16).to_le_bytes());
        rest.extend(text.bytes());
    }
    rest.extend(file);
    [&(rest.len() as u32).to_le_bytes()[..], &rest].concat()
}

fn sample() -> Vec<u8> {
    [HEADER, &entry("A heron.", "", b""), &entry("Ice.", "count.txt", b"Nine coots.")].concat()
}

fn failure(log: &[u8]) -> String {
    FileTrial::default().run(read, log).unwrap_err().to_string()
}

#[test]
fn an_entry_becomes_a_document() -> Result {
    let mut trial = FileTrial::default();
    trial.run(read, &sample())?;
    let second = &trial.documents[1];
    assert_eq!(second.id, "2");
    assert_eq!(second.text, "Ice.");
    assert_eq!(second.at, "2026-03-01T09:00:00Z");
    assert_eq!(second.fields["celsius"], "-0.5");
    assert_eq!(second.attachments, [("count.txt".into(), b"Nine coots.".into())]);
    Ok(())
}

#[test]
fn another_format_is_declined() {
    for other in ["", "FLO", "FLAG\x01"] {
        assert!(FileTrial::default().run(read, other.as_bytes()).unwrap_err().is::<Declined>());
    }
}

#[test]
fn a_later_version_is_named() {
    assert!(failure(b"FLOG\x02").contains("version 2"));
}

#[test]
fn a_log_that_ends_within_an_entry_is_cut_short() {
    let (log, second) = (sample(), HEADER.len() + entry("A heron.", "", b"").len());
    for end in second + 1..log.len() {
        assert!(failure(&log[..end]).starts_with("entry 2 is cut short"), "at {end}");
    }
}

#[test]
fn an_entry_may_reach_the_limit_and_not_pass_it() {
    let room = MAX_ENTRY + 4 - entry("", "a", b"").len();
    let log = |size| [HEADER, &entry("", "a", &vec![0; size])].concat();
    assert!(FileTrial::default().run(read, &log(room)).is_ok());
    assert!(failure(&log(room + 1)).starts_with("entry 1 is damaged"));
}

#[test]
fn any_changed_byte_gives_documents_or_names_the_entry() {
    for at in HEADER.len()..sample().len() {
        for byte in 0..=u8::MAX {
            let (mut log, mut trial) = (sample(), FileTrial::default());
            log[at] = byte;
            match trial.run(read, &log) {
                Ok(()) => assert!(!trial.documents.is_empty()),
                Err(error) => assert!(error.to_string().starts_with(&format!("entry {} ", trial.documents.len() + 1))),
            }
        }
    }
}

#[test]
fn timestamps_know_the_leap_years() {
    assert_eq!(timestamp(0), "1970-01-01T00:00:00Z");
    assert_eq!(timestamp(951_868_799), "2000-02-29T23:59:59Z");
    assert_eq!(timestamp(4_107_542_400), "2100-03-01T00:00:00Z");
    assert_eq!(timestamp(u32::MAX), "2106-02-07T06:28:15Z");
}
