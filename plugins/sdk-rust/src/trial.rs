//! Running a chunker with no WebAssembly.

use crate::{ChunkerHost, Document, Host, Level, Result};
use std::collections::BTreeMap;
use std::ops::Range;

/// Runs a chunker in this process, and keeps what it produced. It counts words as tokens, and
/// leaves checking the limits to `searchd plugin check`.
#[derive(Debug, Default)]
pub struct Trial {
    /// The chunker's arguments, such as `source` or `option.NAME`. `max_tokens` defaults to 256.
    pub args: BTreeMap<String, String>,
    /// What was set for the document, by its key in the ABI: `title`, `at`, `field.NAME`.
    pub keys: BTreeMap<String, String>,
    /// The sections, in order.
    pub sections: Vec<TrialSection>,
    /// The lines that were logged.
    pub log: Vec<String>,
}

/// A [`Section`](crate::Section) as it was recorded, with the text of its chunks.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct TrialSection {
    pub id: String,
    pub heading: String,
    pub context: Vec<String>,
    pub at: String,
    pub location: String,
    pub chunks: Vec<String>,
}

impl Trial {
    /// Runs `chunk` on `text`.
    pub fn run(&mut self, chunk: fn(&mut Document) -> Result, text: &str) -> Result {
        self.args.entry("max_tokens".into()).or_insert("256".into());
        chunk(&mut Document::new(self, text))
    }

    fn current(&mut self) -> &mut TrialSection {
        if self.sections.is_empty() {
            self.section("");
        }
        let last = self.sections.len() - 1;
        &mut self.sections[last]
    }
}

impl Host for Trial {
    fn arg(&self, key: &str) -> Option<String> {
        self.args.get(key).cloned()
    }

    fn log(&mut self, _: Level, line: &str) {
        self.log.push(line.into());
    }

    fn set(&mut self, key: &str, value: &str) {
        let value = value.to_string();
        match key {
            "heading" => self.current().heading = value,
            "context" => self.current().context.push(value),
            "section.at" => self.current().at = value,
            "location" => self.current().location = value,
            _ => drop(self.keys.insert(key.into(), value)),
        }
    }
}

impl ChunkerHost for Trial {
    fn section(&mut self, id: &str) {
        let id = if id.is_empty() { (self.sections.len() + 1).to_string() } else { id.into() };
        self.sections.push(TrialSection { id, ..Default::default() });
    }

    fn chunk(&mut self, text: &str, _: Range<usize>) {
        self.current().chunks.push(text.into());
    }

    fn count_tokens(&self, text: &str) -> usize {
        text.split_whitespace().count()
    }
}
