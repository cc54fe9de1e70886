//! Tantivy's side of the text benchmarks. internal/text/peer.go describes the commands.

mod parts;

use std::error::Error;
use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Write};
use std::time::Instant;

use tantivy::collector::TopDocs;
use tantivy::query::{BooleanQuery, PhraseQuery, Query, TermQuery};
use tantivy::schema::{FAST, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{
    AsciiFoldingFilter, Language, LowerCaser, Stemmer, TextAnalyzer, Token, TokenStream, Tokenizer,
};
use tantivy::{Index, IndexWriter, Term, doc};
use unicode_segmentation::{UnicodeSegmentation, UnicodeWordIndices};

type Outcome = Result<(), Box<dyn Error>>;

/// Cuts at the word boundaries of UAX #29, which none of Tantivy's own tokenizers does, and adds
/// the parts of identifiers.
#[derive(Clone, Default)]
struct Words(Token);

struct WordStream<'a> {
    words: UnicodeWordIndices<'a>,
    token: &'a mut Token,
    /// The last word's parts that are still to come, last first.
    parts: Vec<(&'a str, usize)>,
    /// The positions of that word, and of the next.
    position: usize,
    next: usize,
}

impl Tokenizer for Words {
    type TokenStream<'a> = WordStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> WordStream<'a> {
        self.0.reset();
        WordStream {
            words: text.unicode_word_indices(),
            token: &mut self.0,
            parts: Vec::new(),
            position: 0,
            next: 0,
        }
    }
}

impl TokenStream for WordStream<'_> {
    fn advance(&mut self) -> bool {
        if let Some((part, position)) = self.parts.pop() {
            self.token.position = self.position + position;
            part.clone_into(&mut self.token.text);
            return true;
        }
        let Some((from, word)) = self.words.next() else {
            return false;
        };
        self.position = self.next;
        self.next += parts::split(word, &mut self.parts);
        self.parts.reverse();
        self.token.position = self.position;
        (self.token.offset_from, self.token.offset_to) = (from, from + word.len());
        word.clone_into(&mut self.token.text);
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

fn analyzer() -> TextAnalyzer {
    TextAnalyzer::builder(Words::default())
        .filter(LowerCaser)
        .filter(AsciiFoldingFilter)
        .filter(Stemmer::new(Language::English))
        .build()
}

fn build(corpus: &str, path: &str) -> Outcome {
    let mut schema = Schema::builder();
    let id = schema.add_u64_field("id", FAST);
    let indexing = TextFieldIndexing::default()
        .set_tokenizer("words")
        .set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let text = schema.add_text_field(
        "text",
        TextOptions::default().set_indexing_options(indexing),
    );
    std::fs::create_dir_all(path)?;
    let index = Index::create_in_dir(path, schema.build())?;
    index.tokenizers().register("words", analyzer());
    let mut writer: IndexWriter = index.writer_with_num_threads(1, 2 << 30)?;
    for line in BufReader::new(std::fs::File::open(corpus)?).lines() {
        let paragraph: serde_json::Value = serde_json::from_str(&line?)?;
        let value = |key: &str| paragraph[key].as_str().ok_or("a paragraph lacks a key");
        writer.add_document(doc!(id => value("id")?.parse::<u64>()?, text => value("text")?))?;
    }
    writer.commit()?;
    let segments = index.searchable_segment_ids()?;
    if segments.len() > 1 {
        writer.merge(&segments).wait()?;
    }
    Ok(writer.wait_merging_threads()?)
}

fn query(matching: &str, terms: Vec<Term>) -> Box<dyn Query> {
    if matching == "phrase" && terms.len() > 1 {
        return Box::new(PhraseQuery::new(terms));
    }
    let mut clauses: Vec<Box<dyn Query>> = terms
        .into_iter()
        .map(|term| Box::new(TermQuery::new(term, IndexRecordOption::WithFreqs)) as _)
        .collect();
    match (matching, clauses.len()) {
        (_, 1) => clauses.remove(0),
        ("all", _) => Box::new(BooleanQuery::intersection(clauses)),
        _ => Box::new(BooleanQuery::union(clauses)),
    }
}

fn serve(path: &str) -> Outcome {
    let index = Index::open_in_dir(path)?;
    let text = index.schema().get_field("text")?;
    let searcher = index.reader()?.searcher();
    let [segment] = searcher.segment_readers() else {
        return Err("the index must have one segment".into());
    };
    let ids = segment.fast_fields().u64("id")?;
    let mut analyzer = analyzer();
    for line in std::io::stdin().lines() {
        let line = line?;
        let request: Vec<&str> = line.split('\t').collect();
        let k: usize = request[1].parse()?;
        let mut out = String::new();
        for words in &request[3..] {
            let start = Instant::now();
            let mut terms = Vec::new();
            analyzer
                .token_stream(words)
                .process(&mut |token| terms.push(Term::from_field_text(text, &token.text)));
            let top = TopDocs::with_limit(k).order_by_score();
            let hits = searcher.search(&*query(request[0], terms), &top)?;
            write!(out, "{}", start.elapsed().as_nanos())?;
            if request[2] == "ids" {
                for (_, hit) in hits {
                    write!(out, " {}", ids.first(hit.doc_id).ok_or("a hit has no id")?)?;
                }
            }
            out.push('\n');
        }
        std::io::stdout().write_all(out.as_bytes())?;
    }
    Ok(())
}

fn main() -> Outcome {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["build", corpus, path, "body"] => build(corpus, path),
        ["serve", path, ..] => serve(path),
        _ => Err("usage: build CORPUS INDEX body | serve INDEX".into()),
    }
}
