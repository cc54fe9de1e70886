package core

import (
	"log/slog"
	"slices"
	"time"

	"searchd/core/internal/analysis"
	"searchd/core/internal/timing"
)

// Options configure an Engine. The zero value is a words-only engine that
// takes ready-made sections.
type Options struct {
	// Settings gives each scope's settings. Nil means DefaultSettings for all. Those that a
	// scope stores itself beat them: see Scope.ChangeSettings.
	Settings func(scope string) Settings
	// Plugins supplies the chunkers and embedders that Settings and requests
	// name. Nil means none, and an Upsert of Text is then refused.
	Plugins Plugins
	// CacheDir holds the mapped copies of a remote store's segments. A
	// directory store needs none: its files are mapped where they lie.
	CacheDir string
	// CacheMax is a hard cap on the bytes of those copies, under which blocks are evicted and
	// fetched again as they are needed. Zero is none.
	CacheMax int64
	// Evict removes a scope's copies from CacheDir when the cache holds more than
	// CacheBudget bytes and the scope has not been used for CacheIdle, stalest
	// first. The budget is soft: it never fails a request. Zero means
	// DefaultCacheBudget and DefaultCacheIdle.
	Evict       bool
	CacheBudget int64
	CacheIdle   time.Duration
	// OpenScopes is how many of the most recently used scopes stay open. The others
	// are closed once their requests and upkeep are done, and open again on their
	// next use. Zero means DefaultOpenScopes.
	OpenScopes int
	// Role gives this engine's present role in a scope, where several share a remote
	// store. Every read calls it, so it must be quick. Call Engine.RolesChanged when
	// its answers change. Nil means that the engine looks after every scope, and reads
	// what it has for as long as the store is away.
	Role func(scope string) Role
	// DeferProbe is for a process that may end soon. It tests a remote store at
	// the first write and not at Open, and not at all if the store passed within
	// the last hour with this CacheDir.
	DeferProbe bool
	// LeaveVectorsPending is also for such a process. It makes none of the vectors that an
	// Upsert with EmbedLater leaves pending.
	LeaveVectorsPending bool
	// WriteMemory bounds the bytes, by estimate, that all writes take between them
	// to be cut, embedded, analysed and built into segments. Past it a write waits
	// for up to 30 seconds and is then ErrBusy; one that could never fit is
	// ErrInvalid. Zero means DefaultWriteMemory.
	WriteMemory int64
	// Logger receives upkeep failures and warnings, never a user's text. Nil
	// discards them.
	Logger *slog.Logger
	// Observe, if set, is told of each piece of work as it ends, on the goroutine that
	// did it, so it must be quick. Work that was cancelled has its context's error.
	Observe func(work Work, took time.Duration, err error)
}

// The defaults of Options.
const (
	DefaultCacheBudget = 300_000_000
	DefaultCacheIdle   = 72 * time.Hour
	DefaultOpenScopes  = 1000
	DefaultWriteMemory = 768 << 20
)

// Settings are what may differ from scope to scope. Start from
// DefaultSettings.
type Settings struct {
	// Language and Embedder only seed a new scope, which pins them at its first
	// write.
	Language string
	Embedder string
	// Key, if set, gives a new scope keyed terms and no embedder. The scope pins the
	// key's id, and under any other key, or none, fails with ReasonOtherKey. So does
	// a scope that was made without a key and now has one.
	Key *Key
	// Chunker cuts an Upsert's Text.
	Chunker string
	// EraseWithin is the time in which removed bytes leave storage.
	EraseWithin time.Duration
	// EraseReplacedWithin is that time for what an upsert replaces, and zero stands for
	// EraseWithin. A longer one lets updates ride on ordinary merges. Deleting a source still
	// erases its earlier revisions within EraseWithin. A shorter one holds for deletes too.
	EraseReplacedWithin time.Duration
	// Vectors is how a new scope stores its vectors: Float32, which "" stands for, or Float16.
	Vectors string
	// Weights, K1 and B are the parameters of BM25F.
	Weights FieldWeights
	K1, B   float64
	// These are the defaults of a Query's Fusion, where "" stands for FuseRanks, and of its Weights.
	Fusion        Fusion
	SectionWeight float64
	Legs          LegWeights
	// Reranker serves a Query that has Rerank. "" stands for DefaultReranker.
	Reranker string
	// Searchable names the fields whose strings are searched as words, besides a file's name and
	// folder. Other names than a scope has start a Reindex, which embeds nothing. Nil, or weights
	// that fail their Check, leave a scope with those that its first Upsert gave it.
	Searchable *NamedWeights
	// Synonyms apply to queries, so a change is immediate. They should pass their Check. Nil is none.
	Synonyms *Synonyms
	// Effort trades the semantic leg's time for recall, from MinEffort to MaxEffort.
	Effort float64
	// MaxSources is a quota on each ref's sources, and MaxBytes one on the segments of all
	// refs together. Zero is none. A write that one stops fails with ErrFull.
	// Neither stops a batch that has a Mark.
	MaxSources, MaxBytes int64
}

// The values of Settings.Vectors.
const (
	Float32 = "float32"
	// Float16 takes half the room, and moves a cosine by at most 0.0005.
	Float16 = "float16"
)

// Languages returns the values that Settings.Language can have.
func Languages() []string { return slices.Clone(analysis.Languages) }

// The range of an effort. At 1, the default, recall is at least 0.95.
const (
	MinEffort = 0.1
	MaxEffort = 100
)

// FieldWeights say how many body words one word in each field counts for.
type FieldWeights struct {
	Title, Heading, Context, Body float64
}

// LegWeights are those of the legs of a hybrid search, as in Weights. Nil stands for 1.
type LegWeights struct {
	Lexical, Semantic *float64
}

// DefaultSettings returns English analysis, no embedder, the chunker that fits
// each media type, erasure within three minutes, and BM25F with weights 4, 3,
// 2 and 1, k1 1.2 and b 0.75.
func DefaultSettings() Settings {
	return Settings{
		Language:    "english",
		Embedder:    NoEmbedder,
		Chunker:     AutoChunker,
		EraseWithin: 3 * time.Minute,
		Weights:     FieldWeights{Title: 4, Heading: 3, Context: 2, Body: 1},
		K1:          1.2,
		B:           0.75,
		Effort:      1,
	}
}

// Work is a kind of work that Options.Observe hears of.
type Work = timing.Work

// The kinds of work.
const (
	// WorkLexicalLeg and WorkSemanticLeg rank one scope, without the filter or the
	// embedding of the query.
	WorkLexicalLeg  = timing.LexicalLeg
	WorkSemanticLeg = timing.SemanticLeg
	// WorkCommit builds a segment and stores a root. Several writes may share one.
	WorkCommit = timing.Commit
	// WorkMerge rewrites segments, to have fewer or to index their vectors.
	WorkMerge = timing.Merge
	// WorkErasure rewrites segments because they hold removed sources.
	WorkErasure = timing.Erasure
	// WorkCollection deletes, in the background, the objects that no root reaches.
	WorkCollection = timing.Collection
)
