//! Reads a field recorder's log, a binary format that was made up for this example. Declare it with
//! `files = ["*.flog"]`.
//!
//! A log is the five bytes `FLOG\x01` and then any number of entries. Numbers are little-endian, and
//! texts are UTF-8. An entry is:
//!
//! | bytes | holds |
//! | --- | --- |
//! | 4 | the length of the rest of the entry, at most 16 MiB |
//! | 4 | the time, in seconds since 1970 in UTC |
//! | 2 | the temperature, signed, in tenths of a degree Celsius |
//! | 2 + n | the length of the station's name, and the name |
//! | 2 + n | the length of the remark, and the remark |
//! | 2 + n | the length of an attached file's name, and the name; 0 if there is none |
//! | the rest | that file's content |
//!
//! Each entry becomes the source `file#N`, counting from 1. Its text is the remark, its title the
//! station, and it has the fields `station` and `celsius`. Only one entry is in memory at a time.

use searchd_sdk::{InputFile, Result};
use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

#[cfg(test)]
mod tests;

searchd_sdk::reader!(read);

const MAGIC: &[u8; 4] = b"FLOG";
const VERSION: u8 = 1;
const MAX_ENTRY: usize = 16 << 20;

const CUT_SHORT: &str = "is cut short; copy the file from the recorder again";
const DAMAGED: &str = "is damaged; copy the file from the recorder again";

struct Entry<'a> {
    seconds: u32,
    tenths: i16,
    station: Cow<'a, str>,
    remark: Cow<'a, str>,
    file_name: Cow<'a, str>,
    file: &'a [u8],
}

fn read(f: &mut InputFile) -> Result {
    let mut log = BufReader::new(f.open());
    if take(&mut log).as_ref() != Some(MAGIC) {
        return f.decline();
    }
    let [version] = take(&mut log).ok_or_else(|| format!("its header {CUT_SHORT}"))?;
    if version != VERSION {
        return Err(format!("it is of version {version}, and this reader knows only version {VERSION}").into());
    }
    let (mut bytes, mut number) = (Vec::new(), 0u64);
    while !log.fill_buf()?.is_empty() {
        number += 1;
        // An entry is parsed whole before its document starts, so a broken one leaves no half.
        let entry = next_entry(&mut log, &mut bytes).map_err(|fault| format!("entry {number} {fault}"))?;
        f.document(&number.to_string());
        write_entry(f, &entry);
    }
    Ok(())
}

fn next_entry<'a>(log: &mut impl Read, bytes: &'a mut Vec<u8>) -> std::result::Result<Entry<'a>, &'static str> {
    let length = u32::from_le_bytes(take(log).ok_or(CUT_SHORT)?) as usize;
    if length > MAX_ENTRY {
        return Err(DAMAGED);
    }
    bytes.clear();
    if log.take(length as u64).read_to_end(bytes).ok() != Some(length) {
        return Err(CUT_SHORT);
    }
    parse_entry(bytes).ok_or(DAMAGED)
}

fn parse_entry(mut rest: &[u8]) -> Option<Entry<'_>> {
    Some(Entry {
        seconds: u32::from_le_bytes(take(&mut rest)?),
        tenths: i16::from_le_bytes(take(&mut rest)?),
        station: take_text(&mut rest)?,
        remark: take_text(&mut rest)?,
        file_name: take_text(&mut rest)?,
        file: rest,
    })
}

fn write_entry(f: &mut InputFile, entry: &Entry) {
    f.set_title(&entry.station);
    // The time comes before the attachment, which takes it over.
    f.set_at(&timestamp(entry.seconds));
    f.set_field("station", &entry.station);
    f.set_field_json("celsius", &(f64::from(entry.tenths) / 10.0).to_string());
    f.text(&entry.remark);
    if !entry.file_name.is_empty() {
        f.attachment(&entry.file_name, entry.file);
    }
}

fn take<const N: usize>(from: &mut impl Read) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes).ok()?;
    Some(bytes)
}

fn take_text<'a>(rest: &mut &'a [u8]) -> Option<Cow<'a, str>> {
    let length = u16::from_le_bytes(take(rest)?);
    let text;
    (text, *rest) = rest.split_at_checked(length.into())?;
    Some(String::from_utf8_lossy(text))
}

/// Writes seconds since 1970 as `2026-03-01T09:00:00Z`.
fn timestamp(seconds: u32) -> String {
    let (mut year, mut month, mut day) = (1970, 1, seconds / 86_400 + 1);
    while day > days_in(year, month) {
        day -= days_in(year, month);
        (year, month) = (year + month / 12, month % 12 + 1);
    }
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z")
}

fn days_in(year: u32, month: u32) -> u32 {
    match (month, year % 4, year % 100, year % 400) {
        (2, 0, 1.., _) | (2, _, _, 0) => 29,
        (2, ..) => 28,
        (4 | 6 | 9 | 11, ..) => 30,
        _ => 31,
    }
}
