//! Running a reader with no WebAssembly.

use crate::reader::{Bytes, ReaderHost};
use crate::{Host, InputFile, Level, Result};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Runs a reader in this process, and keeps what it produced. It leaves checking the limits to
/// `searchd plugin check`.
#[derive(Debug, Default)]
pub struct FileTrial {
    /// The reader's arguments: `source`, `media_type` or `option.NAME`.
    pub args: BTreeMap<String, String>,
    /// The documents, in order.
    pub documents: Vec<TrialDocument>,
    /// The notes for the user.
    pub notes: Vec<String>,
    /// The lines that were logged.
    pub log: Vec<String>,
}

/// A reader's document as it was recorded.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct TrialDocument {
    pub id: String,
    pub media_type: String,
    pub title: String,
    pub at: String,
    pub text: String,
    /// What `set_field` and `set_field_json` were given, by the field's name.
    pub fields: BTreeMap<String, String>,
    /// Each attachment's name and content.
    pub attachments: Vec<(String, Vec<u8>)>,
}

impl FileTrial {
    /// Runs `read` on a file. If that declines it, the error is [`Declined`](crate::Declined).
    pub fn run(&mut self, read: fn(&mut InputFile) -> Result, content: &[u8]) -> Result {
        read(&mut InputFile::new(self, Arc::new(content.to_vec())))
    }

    fn current(&mut self) -> &mut TrialDocument {
        if self.documents.is_empty() {
            self.document("");
        }
        let last = self.documents.len() - 1;
        &mut self.documents[last]
    }
}

impl Host for FileTrial {
    fn arg(&self, key: &str) -> Option<String> {
        self.args.get(key).cloned()
    }

    fn log(&mut self, _: Level, line: &str) {
        self.log.push(line.into());
    }

    fn set(&mut self, key: &str, value: &str) {
        let value = value.to_string();
        match key {
            "note" => self.notes.push(value),
            "title" => self.current().title = value,
            "at" => self.current().at = value,
            "media_type" => self.current().media_type = value,
            _ => drop(self.current().fields.insert(key.split_once('.').unwrap_or_default().1.into(), value)),
        }
    }
}

impl ReaderHost for FileTrial {
    fn document(&mut self, id: &str) {
        self.documents.push(TrialDocument { id: id.into(), media_type: "text/plain".into(), ..Default::default() });
    }

    fn text(&mut self, text: &str) {
        self.current().text.push_str(text);
    }

    fn attachment(&mut self, name: &str, content: &[u8]) {
        self.current().attachments.push((name.into(), content.into()));
    }
}

impl Bytes for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> usize {
        let rest = &self[offset as usize..];
        let len = rest.len().min(buffer.len());
        buffer[..len].copy_from_slice(&rest[..len]);
        len
    }
}
