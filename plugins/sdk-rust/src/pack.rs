//! Cutting a range of text into chunks that fit the model.

use crate::{Document, MAX_CHUNK};
use std::ops::Range;

/// The kinds of place to cut, worst first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Break {
    Character,
    Word,
    Line,
    Sentence,
    Paragraph,
}

impl Document<'_> {
    /// Adds a range of the text to the current section, as chunks that fit [`room`](Self::room).
    /// It drops only the white space around them, and cuts between paragraphs where it can, else
    /// between sentences, lines, words or characters.
    pub fn pack(&mut self, range: Range<usize>) {
        let text = self.text[..range.end].get(range.start..).unwrap_or_default();
        self.pack_placed(text, |piece| range.start + piece.start..range.start + piece.end);
    }

    /// Is [`pack`](Self::pack) for a text that the chunker has made, and that stands for `range`.
    pub fn pack_text(&mut self, text: &str, range: Range<usize>) {
        self.pack_placed(text, |_| range.clone());
    }

    /// `place` turns a chunk's range in `text` into the one that it stands for in the document.
    fn pack_placed(&mut self, text: &str, place: impl Fn(Range<usize>) -> Range<usize>) {
        let room = self.room();
        let usual = room.saturating_mul(4).min(MAX_CHUNK);
        let mut limit = usual;
        let text = text.trim_ascii_end();
        let mut rest = text.trim_ascii_start();
        while !rest.is_empty() {
            let piece = rest[..cut(rest, limit)].trim_ascii_end();
            let tokens = if piece.len() <= room.max(4) { 0 } else { self.count_tokens(piece) };
            if tokens > room {
                limit = (piece.len() as u64 * room as u64 / tokens as u64 * 15 / 16) as usize;
                continue;
            }
            let from = text.len() - rest.len();
            self.chunk(piece, place(from..from + piece.len()));
            rest = rest[piece.len()..].trim_ascii_start();
            limit += (usual - limit).div_ceil(8);
        }
    }
}

/// Returns where to end a chunk of at most `limit` bytes: at the last of the best kind of break in
/// its second half. It keeps at least one character.
fn cut(text: &str, mut limit: usize) -> usize {
    if text.len() <= limit {
        return text.len();
    }
    if text.len() < limit + limit / 4 {
        limit = text.len() / 2; // No tiny last chunk.
    }
    let bytes = text.as_bytes();
    let (mut best, mut at) = (Break::Character, shorten(text, limit).len());
    for i in (limit / 2 + 1..at + 1).rev() {
        if !bytes[i].is_ascii_whitespace() || bytes[i - 1].is_ascii_whitespace() {
            continue;
        }
        let space = bytes[i..].iter().take(8).take_while(|c| c.is_ascii_whitespace());
        let kind = match (space.filter(|&&c| c == b'\n').count(), bytes[i - 1]) {
            (2.., _) => Break::Paragraph,
            (_, b'.' | b'!' | b'?') => Break::Sentence,
            (1, _) => Break::Line,
            _ => Break::Word,
        };
        if kind > best {
            (best, at) = (kind, i);
        }
    }
    at.max(text.chars().next().map_or(0, char::len_utf8))
}

/// Cuts `text` to at most `limit` bytes, between characters.
pub(crate) fn shorten(text: &str, limit: usize) -> &str {
    let end = (0..=limit.min(text.len())).rev().find(|&i| text.is_char_boundary(i));
    &text[..end.unwrap_or(0)]
}
