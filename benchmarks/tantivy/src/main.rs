//! Tantivy's side of the text benchmarks. internal/text/peer.go describes the commands.

mod parts;

use std::error::Error;
use std::fmt::Write as _;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use tantivy::collector::TopDocs;
use tantivy::query::{BooleanQuery, PhraseQuery, Query, TermQuery};
use tantivy::schema::{FAST, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{
    AsciiFoldingFilter, Language, LowerCaser, Stemmer, TextAnalyzer, Token, TokenStream, Tokenizer,
};
use tantivy::{Index, IndexWriter, Term, doc};
use unicode_segmentation::{UnicodeSegmentation, UnicodeWordIndices};

type Outcome = Result<(), Box<dyn Error>>;

const BATCH: usize = 10_000;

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

fn build(corpus: &str, path: &str, in_service: bool) -> Outcome {
    let mut schema = Schema::builder();
    let id = schema.add_u64_field("id", FAST | INDEXED);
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
    let corpus = std::fs::read_to_string(corpus)?;
    let steps: &[usize] = if in_service { &[1, 10] } else { &[1] };
    for &step in steps {
        for (i, line) in corpus.lines().step_by(step).enumerate() {
            let paragraph: serde_json::Value = serde_json::from_str(line)?;
            let value = |key: &str| paragraph[key].as_str().ok_or("a paragraph lacks a key");
            let number = value("id")?.parse::<u64>()?;
            if step > 1 {
                writer.delete_term(Term::from_field_u64(id, number));
            }
            writer.add_document(doc!(id => number, text => value("text")?))?;
            if in_service && (i + 1) % BATCH == 0 {
                writer.commit()?;
            }
        }
        writer.commit()?;
    }
    let segments = index.searchable_segment_ids()?;
    if !in_service && segments.len() > 1 {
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
    let search = |analyzer: &mut TextAnalyzer, matching: &str, words: &str, k: usize| {
        let mut terms = Vec::new();
        analyzer
            .token_stream(words)
            .process(&mut |token| terms.push(Term::from_field_text(text, &token.text)));
        let top = TopDocs::with_limit(k).order_by_score();
        searcher.search(&*query(matching, terms), &top)
    };
    let mut own = analyzer();
    for line in std::io::stdin().lines() {
        let line = line?;
        let request: Vec<&str> = line.split('\t').collect();
        let (matching, k, queries) = (request[0], request[1].parse()?, &request[3..]);
        let mut out = String::new();
        if let Ok(threads) = request[2].parse::<usize>() {
            let (next, start) = (AtomicUsize::new(0), Instant::now());
            std::thread::scope(|scope| {
                for _ in 0..threads {
                    scope.spawn(|| {
                        let mut own = analyzer();
                        while let Some(words) = queries.get(next.fetch_add(1, Ordering::Relaxed)) {
                            search(&mut own, matching, words, k).expect("a search");
                        }
                    });
                }
            });
            writeln!(out, "{}", start.elapsed().as_nanos())?;
        } else {
            for words in queries {
                let start = Instant::now();
                let hits = search(&mut own, matching, words, k)?;
                write!(out, "{}", start.elapsed().as_nanos())?;
                for (_, hit) in hits.iter().filter(|_| request[2] == "ids") {
                    let segment = searcher.segment_reader(hit.segment_ord);
                    let id = segment.fast_fields().u64("id")?.first(hit.doc_id);
                    write!(out, " {}", id.ok_or("a hit has no id")?)?;
                }
                out.push('\n');
            }
        }
        std::io::stdout().write_all(out.as_bytes())?;
    }
    Ok(())
}

fn main() -> Outcome {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["build", corpus, path, layout @ ("body" | "service")] => {
            build(corpus, path, layout == "service")
        }
        ["serve", path] => serve(path),
        _ => Err("usage: build CORPUS INDEX body|service | serve INDEX".into()),
    }
}
