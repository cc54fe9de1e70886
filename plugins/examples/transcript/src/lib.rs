//! Cuts a chat transcript between turns. A turn starts with `Name: text` or `<name> text`, perhaps
//! after a time in brackets, and runs to the next.
//!
//! One turn is often too short to find, so a section is a run of them within one day, headed by
//! its speakers and dated by its first turn. The option `turns` (default 12) is the most in a run.
//! The field `speakers` lets a search filter by who took part.

use searchd_sdk::{Document, Result, Section, MAX_CHUNK, MAX_SECTIONS};
use std::ops::Range;

searchd_sdk::chunker!(chunk);

const MAX_NAME: usize = 40;
const MAX_SPEAKERS: usize = 64;

struct Turn<'a> {
    /// Empty for the text before the first turn.
    speaker: &'a str,
    /// Starts as `2026-03-01`, or is empty.
    at: &'a str,
    range: Range<usize>,
}

fn chunk(d: &mut Document) -> Result {
    let most = d.option("turns").map_or(Some(12), |n| n.parse().ok().filter(|&n: &usize| n > 0));
    let most = most.ok_or("the option turns must be a positive number")?;
    let turns = read_turns(d);
    if let Some(turn) = turns.iter().find(|turn| !turn.at.is_empty()) {
        d.set_at(&turn.at.replacen(' ', "T", 1));
    }
    let names: Vec<_> = speakers(&turns).iter().map(|name| format!("\"{name}\"")).collect();
    if !names.is_empty() {
        d.set_field_json("speakers", &format!("[{}]", names.join(",")));
    }

    let (mut rest, mut sections) = (&turns[..], 0);
    while let Some(first) = rest.first() {
        sections += 1;
        let same_day = rest.iter().take(most).take_while(|turn| turn.at.get(..10) == first.at.get(..10));
        let run;
        (run, rest) = rest.split_at(if sections < MAX_SECTIONS { same_day.count() } else { rest.len() });
        let (heading, at) = (speakers(run).join(", "), first.at.replacen(' ', "T", 1));
        d.section(Section { heading: &heading, at: &at, ..Default::default() });
        pack_turns(d, run);
    }
    Ok(())
}

/// Fills each chunk with whole turns, and cuts only a turn that is too long alone.
fn pack_turns(d: &mut Document, turns: &[Turn]) {
    let (text, room) = (d.text(), d.room());
    let mut open = turns[0].range.start..turns[0].range.start;
    let mut tokens = 0;
    let mut groups = Vec::new();
    for turn in turns {
        let more = d.count_tokens(&text[turn.range.clone()]);
        if !open.is_empty() && (tokens + more > room || turn.range.end - open.start > MAX_CHUNK) {
            groups.push((open, tokens));
            (open, tokens) = (turn.range.clone(), 0);
        }
        (open.end, tokens) = (turn.range.end, tokens + more);
    }
    groups.push((open, tokens));
    for (range, tokens) in groups {
        if tokens <= room && range.len() <= MAX_CHUNK {
            let piece = text[range.clone()].trim_end();
            d.chunk(piece, range.start..range.start + piece.len());
        } else {
            d.pack(range);
        }
    }
}

fn read_turns<'a>(d: &Document<'a>) -> Vec<Turn<'a>> {
    let mut turns: Vec<Turn> = Vec::new();
    for (from, line) in d.lines() {
        let (at, speaker) = match read_start(line) {
            Some(start) => start,
            None if turns.is_empty() && !line.trim().is_empty() => ("", ""),
            None => continue,
        };
        let mut turn = Turn { speaker, at, range: from..d.text().len() };
        if let Some(last) = turns.last_mut() {
            last.range.end = from;
            if at.is_empty() {
                turn.at = last.at;
            }
        }
        turns.push(turn);
    }
    turns
}

/// Returns the date, if there is one, and the speaker of a line that starts a turn.
fn read_start(line: &str) -> Option<(&str, &str)> {
    let (time, line) = line.strip_prefix('[').and_then(|line| line.split_once("] ")).unwrap_or(("", line));
    let (line, mark) = line.strip_prefix('<').map_or((line, b':'), |line| (line, b'>'));
    let (name, said) = line.split_at(line.bytes().take(MAX_NAME + 1).position(|c| c == mark)?);
    // These need no escape in JSON.
    let is_name = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || " ._-'@".contains(c))
        && name.split(' ').count() <= 3;
    (is_name && (said.len() == 1 || said[1..].starts_with(' '))).then(|| (if is_date(time) { time } else { "" }, name))
}

fn is_date(time: &str) -> bool {
    (10..=40).contains(&time.len())
        && time.bytes().zip(*b"0000-00-00").all(|(c, like)| c == like || like == b'0' && c.is_ascii_digit())
        && time.bytes().all(|c| c.is_ascii_digit() || b"-:.+ TZ".contains(&c))
}

fn speakers<'a>(turns: &[Turn<'a>]) -> Vec<&'a str> {
    let mut names = Vec::new();
    for turn in turns {
        if !turn.speaker.is_empty() && names.len() < MAX_SPEAKERS && !names.contains(&turn.speaker) {
            names.push(turn.speaker);
        }
    }
    names
}
