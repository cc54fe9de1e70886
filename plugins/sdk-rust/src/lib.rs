//! Write searchd chunkers and readers in Rust. A plugin is a `cdylib` that hands one function to
//! [`chunker!`] or to [`reader!`]:
//!
//! ```
//! fn chunk(d: &mut searchd_sdk::Document) -> searchd_sdk::Result {
//!     d.pack(0..d.text().len());
//!     Ok(())
//! }
//! searchd_sdk::chunker!(chunk);
//! ```
//!
//! Build it with `cargo build --release --target wasm32-unknown-unknown`. The crate also compiles
//! natively, where [`Trial`] runs a chunker, and [`FileTrial`] a reader, in an ordinary test.
#![warn(missing_docs)]

pub mod http;
mod pack;
mod reader;
mod reader_trial;
mod trial;
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod wasm;

use std::fmt;
use std::ops::Range;

pub use reader::{Content, InputFile, OUTLINE, PAGES};
pub use reader_trial::{FileTrial, TrialDocument};
pub use trial::{Trial, TrialSection};

/// What a chunker or a reader returns. An error's text is the message that the user sees.
pub type Result = std::result::Result<(), Box<dyn std::error::Error>>;

/// The most sections that a document may have.
pub const MAX_SECTIONS: usize = 50_000;
/// The most bytes in a chunk.
pub const MAX_CHUNK: usize = 32 << 10;
const MAX_HEADING: usize = 2048;
const MAX_CONTEXT: usize = 512;
const MAX_CONTEXTS: usize = 16;

/// Exports a `fn(&mut Document) -> Result` as the module's chunker.
#[macro_export]
macro_rules! chunker {
    ($chunk:path) => {
        const _: fn(&mut $crate::Document) -> $crate::Result = $chunk;

        #[cfg(target_arch = "wasm32")]
        const _: () = {
            #[no_mangle]
            extern "C" fn searchd_abi_v1() {}

            #[no_mangle]
            extern "C" fn searchd_chunk() -> i32 {
                $crate::wasm::run($chunk)
            }
        };
    };
}

/// Exports a `fn(&mut InputFile) -> Result` as the module's reader.
///
/// ```
/// fn read(f: &mut searchd_sdk::InputFile) -> searchd_sdk::Result {
///     let text = std::io::read_to_string(f.open())?;
///     f.text(&text);
///     Ok(())
/// }
/// searchd_sdk::reader!(read);
/// ```
#[macro_export]
macro_rules! reader {
    ($read:path) => {
        const _: fn(&mut $crate::InputFile) -> $crate::Result = $read;

        #[cfg(target_arch = "wasm32")]
        const _: () = {
            #[no_mangle]
            extern "C" fn searchd_abi_v1() {}

            #[no_mangle]
            extern "C" fn searchd_read() -> i32 {
                $crate::wasm::run_reader($read)
            }
        };
    };
}

/// The error of a plugin that declines its file in a native test.
#[derive(Debug)]
pub struct Declined;

impl fmt::Display for Declined {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the plugin declined the file")
    }
}

impl std::error::Error for Declined {}

/// This is no method of [`Host`], since a module imports whatever those call, used or not.
fn decline() -> Result {
    #[cfg(target_arch = "wasm32")]
    wasm::end_declined();
    Err(Declined.into())
}

/// The severity of a log line. searchd shows a plugin's lines only when it logs at debug level.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Level {
    Debug,
    Info,
    Warning,
    Error,
}

/// What every kind gets from the host, or from its stand-in in a test.
trait Host {
    fn arg(&self, key: &str) -> Option<String>;
    fn log(&mut self, level: Level, line: &str);
    fn set(&mut self, key: &str, value: &str);
}

/// What only a chunker gets.
trait ChunkerHost: Host {
    fn section(&mut self, id: &str);
    fn chunk(&mut self, text: &str, range: Range<usize>);
    fn count_tokens(&self, text: &str) -> usize;
}

/// Describes what a search returns. Every field may be left empty.
#[derive(Default)]
pub struct Section<'a> {
    /// Unique in the document. The default is the section's number.
    pub id: &'a str,
    /// Cut to the limit if need be.
    pub heading: &'a str,
    /// The headings above this one, outermost first. The innermost 16 are kept.
    pub context: &'a [&'a str],
    /// The section's time. The default is the document's.
    pub at: &'a str,
    /// A JSON object. The default is the byte range of the chunks.
    pub location: &'a str,
}

/// A chunker's input, which also takes its output.
pub struct Document<'a> {
    host: &'a mut dyn ChunkerHost,
    text: &'a str,
    /// The length of the byte order mark that `text` lacks.
    skipped: usize,
    max_tokens: usize,
    title_tokens: usize,
    heading_tokens: usize,
}

impl<'a> Document<'a> {
    fn new(host: &'a mut dyn ChunkerHost, input: &'a str) -> Self {
        let text = input.strip_prefix('\u{feff}').unwrap_or(input);
        let max_tokens = host.arg("max_tokens").and_then(|n| n.parse().ok()).unwrap_or(0);
        Document { host, text, skipped: input.len() - text.len(), max_tokens, title_tokens: 0, heading_tokens: 0 }
    }

    /// The document as it was sent, less any byte order mark. Methods take ranges of it.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Each line without its LF or CRLF, after the offset where it starts.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &'a str)> {
        let text = self.text;
        text.lines().map(move |line| (line.as_ptr() as usize - text.as_ptr() as usize, line))
    }

    /// The document's id.
    pub fn source(&self) -> String {
        self.host.arg("source").unwrap_or_default()
    }

    /// The document's type as it was sent, which may be empty.
    pub fn media_type(&self) -> String {
        self.host.arg("media_type").unwrap_or_default()
    }

    /// An option of the plugin's declaration.
    pub fn option(&self, name: &str) -> Option<String> {
        self.host.arg(&["option.", name].concat())
    }

    /// Writes a line to searchd's debug log.
    pub fn log(&mut self, level: Level, line: &str) {
        self.host.log(level, line);
    }

    /// Passes the file to the next plugin in line. It is for a chunker that was chosen by `files` or
    /// `media_types`, and has handed over nothing yet. Return its result.
    pub fn decline(&self) -> Result {
        decline()
    }

    /// Sets the title, cut to the limit. Call it before [`pack`](Self::pack), which leaves room for it.
    pub fn set_title(&mut self, title: &str) {
        self.title_tokens = self.set_header("title", title, MAX_HEADING);
    }

    /// Sets the document's time, such as `2026-03-01`. Times are compared as bytes.
    pub fn set_at(&mut self, at: &str) {
        self.host.set("at", at);
    }

    /// Sets a string field of the document.
    pub fn set_field(&mut self, name: &str, value: &str) {
        self.host.set(&["field.", name].concat(), value);
    }

    /// Sets a field to a JSON string, number, boolean, or array of those.
    pub fn set_field_json(&mut self, name: &str, json: &str) {
        self.host.set(&["field_json.", name].concat(), json);
    }

    /// Starts a section.
    pub fn section(&mut self, section: Section) {
        self.host.section(section.id);
        self.heading_tokens = self.set_header("heading", section.heading, MAX_HEADING);
        for context in &section.context[section.context.len().saturating_sub(MAX_CONTEXTS)..] {
            self.heading_tokens += self.set_header("context", context, MAX_CONTEXT);
        }
        for (key, value) in [("section.at", section.at), ("location", section.location)] {
            if !value.is_empty() {
                self.host.set(key, value);
            }
        }
    }

    /// Adds `text`, of at most [`MAX_CHUNK`] bytes, as one chunk that stands for `range`.
    pub fn chunk(&mut self, text: &str, range: Range<usize>) {
        self.host.chunk(text, range.start + self.skipped..range.end + self.skipped);
    }

    /// Counts as the scope's embedder does. A text never has more tokens than bytes.
    pub fn count_tokens(&self, text: &str) -> usize {
        self.host.count_tokens(text)
    }

    /// The tokens left for a chunk of the current section. It keeps half of the model's window,
    /// however long the title and headings are.
    pub fn room(&self) -> usize {
        self.max_tokens.saturating_sub(self.title_tokens + self.heading_tokens).max(self.max_tokens / 2 + 1)
    }

    /// Sets what is embedded with every chunk, and returns the room that it takes.
    fn set_header(&mut self, key: &str, value: &str, limit: usize) -> usize {
        if value.is_empty() {
            return 0;
        }
        let value = pack::shorten(value, limit);
        self.host.set(key, value);
        self.count_tokens(value) + 1
    }
}
