//! Readers: a file's bytes in, documents out.

use crate::pack::shorten;
use crate::{Host, Level, Result, MAX_HEADING};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

/// The media type of plain text with the headings that [`InputFile::heading`] writes.
pub const OUTLINE: &str = "text/vnd.searchd.outline";
/// The media type of an outline that [`InputFile::page_break`] parts into pages or slides.
pub const PAGES: &str = "text/vnd.searchd.pages";

const MAX_FIELD_STRING: usize = 1024;
const MAX_NOTE: usize = 1024;
const MAX_LEVEL: usize = 6;

/// What only a reader gets.
pub(crate) trait ReaderHost: Host {
    fn document(&mut self, id: &str);
    fn text(&mut self, text: &str);
    fn attachment(&mut self, name: &str, content: &[u8]);
}

/// A file in the host, or in a test's memory.
pub(crate) trait Bytes: Send + Sync {
    fn size(&self) -> u64;
    /// The offset is less than the size.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> usize;
}

/// A file's bytes, for whatever takes [`Read`] and [`Seek`]. It does not borrow the [`InputFile`], which
/// can take documents meanwhile. Each read leaves the guest, so wrap it in an [`io::BufReader`].
#[derive(Clone)]
pub struct Content {
    bytes: Arc<dyn Bytes>,
    size: u64,
    position: u64,
}

impl Content {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> usize {
        if offset >= self.size {
            return 0;
        }
        self.bytes.read_at(buffer, offset)
    }
}

impl Read for Content {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let copied = self.read_at(buffer, self.position);
        self.position += copied as u64;
        Ok(copied)
    }
}

impl Seek for Content {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.size.checked_add_signed(step),
        };
        self.position = position.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "a seek out of range"))?;
        Ok(self.position)
    }
}

/// A reader's input, which also takes its output. The bytes stay in the host until they are read, so
/// a file may be far larger than the guest's memory.
pub struct InputFile<'a> {
    host: &'a mut dyn ReaderHost,
    content: Content,
}

impl<'a> InputFile<'a> {
    pub(crate) fn new(host: &'a mut dyn ReaderHost, bytes: Arc<dyn Bytes>) -> Self {
        InputFile { host, content: Content { size: bytes.size(), bytes, position: 0 } }
    }

    /// The file's id, which ends in its name.
    pub fn source(&self) -> String {
        self.host.arg("source").unwrap_or_default()
    }

    /// The file's type, as far as searchd can tell.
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

    /// The number of bytes in the file.
    pub fn size(&self) -> u64 {
        self.content.size
    }

    /// Fills `buffer` from `offset`, or as much of it as the file has left, and returns how much.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> usize {
        self.content.read_at(buffer, offset)
    }

    /// The whole file, from its start.
    pub fn open(&self) -> Content {
        self.content.clone()
    }

    /// Passes the file to the next plugin in line, if nothing has been handed over yet. Return its result.
    pub fn decline(&self) -> Result {
        crate::decline()
    }

    /// Ends the current document, and starts the source `file#id`. With an empty id it is the file's
    /// own source, which the methods below start if there is no document yet.
    pub fn document(&mut self, id: &str) {
        self.host.document(id);
    }

    /// Appends to the current document.
    pub fn text(&mut self, text: &str) {
        self.host.text(text);
    }

    /// Picks the document's chunker. The default is `text/plain`. The rows of a `text/csv` become
    /// records; set that before any text.
    pub fn set_media_type(&mut self, media_type: &str) {
        self.host.set("media_type", media_type);
    }

    /// Sets the document's title, on one line and cut to the limit.
    pub fn set_title(&mut self, title: &str) {
        self.host.set("title", shorten(&one_line(title), MAX_HEADING));
    }

    /// Sets the document's time, such as `2026-03-01T09:00:00Z`. Times are compared as bytes.
    pub fn set_at(&mut self, at: &str) {
        self.host.set("at", at);
    }

    /// Sets a string field of the document, cut to the limit.
    pub fn set_field(&mut self, name: &str, value: &str) {
        self.host.set(&["field.", name].concat(), shorten(value, MAX_FIELD_STRING));
    }

    /// Sets a field to a JSON string, number, boolean, or array of those.
    pub fn set_field_json(&mut self, name: &str, json: &str) {
        self.host.set(&["field_json.", name].concat(), json);
    }

    /// Tells the user something about how the file was read.
    pub fn note(&mut self, line: &str) {
        self.host.set("note", shorten(&one_line(line), MAX_NOTE));
    }

    /// Hands over a file within the current document, which searchd reads by its name.
    pub fn attachment(&mut self, name: &str, content: &[u8]) {
        self.host.attachment(name, content);
    }

    /// Writes a heading to a document of the type [`OUTLINE`] or [`PAGES`]. The outermost level is 1.
    pub fn heading(&mut self, level: usize, text: &str) {
        let text = one_line(text);
        if !text.is_empty() {
            self.text(&[&"#".repeat(level.clamp(1, MAX_LEVEL)), " ", &text, "\n\n"].concat());
        }
    }

    /// Writes a paragraph to such a document. No line of it is taken for a heading or a new page.
    pub fn paragraph(&mut self, text: &str) {
        let text = text.trim().replace("\r\n", "\n").replace(['\r', '\x0c'], "\n").replace("\n#", "\n #");
        if !text.is_empty() {
            self.text(&[if text.starts_with('#') { " " } else { "" }, &text, "\n\n"].concat());
        }
    }

    /// Ends a page of a document of the type [`PAGES`].
    pub fn page_break(&mut self) {
        self.text("\x0c\n");
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
