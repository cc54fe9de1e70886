package core

import "time"

// An Upsert replaces one whole source. It carries Sections or Text, not both.
type Upsert struct {
	Source string `json:"source"`
	// Revision names this content: sending the current one again writes
	// nothing, unless it is Text for another chunker than the one that cut it.
	// Left empty, it is derived from the content and the chunker.
	Revision string `json:"revision,omitzero"`
	// Replaces, if set, must be the current revision; "" means that the source
	// must not exist.
	Replaces *string `json:"replaces,omitzero"`
	Title    string  `json:"title,omitzero"`
	// At is compared as bytes, so use one sortable form such as RFC 3339 in UTC.
	At     string `json:"at,omitzero"`
	Fields Fields `json:"fields,omitzero"`

	// Space is the space of the caller's own vectors. WordsOnly says that there
	// is none, and is "space": null in JSON. With neither, a scope keeps its
	// space and a new scope takes its embedder's.
	Space     *Space `json:"space,omitzero"`
	WordsOnly bool   `json:"-"`
	// Embedder names the embedder that a new scope takes in place of the one in
	// its Settings; NoEmbedder means words only. A scope that has pinned
	// another one answers ErrSpaceChanged.
	Embedder string `json:"embedder,omitzero"`
	// Origin, which Export sets, gives a new scope the pins of the exported one.
	Origin *Origin `json:"origin,omitzero"`

	// Sections that are empty but not nil keep the source with no chunks.
	Sections []Section `json:"sections,omitzero"`
	// CutBy, which Export sets, keeps for Sections the chunker that made them.
	CutBy *CutBy `json:"cut_by,omitzero"`

	// Text is cut into sections by Chunker, which defaults to the scope's.
	Text      *string `json:"text,omitzero"`
	MediaType string  `json:"media_type,omitzero"`
	Chunker   string  `json:"chunker,omitzero"`
	// DefaultTitle, such as a file's name, is the title of a Text that gets none
	// from Title or from its chunker.
	DefaultTitle string `json:"default_title,omitzero"`
}

// An UpsertResult says what an Upsert did.
type UpsertResult struct {
	Source   string `json:"source"`
	Revision string `json:"revision"`
	// Written is false when the revision was already the current one.
	Written bool   `json:"written"`
	Chunks  int    `json:"chunks"`
	Version uint64 `json:"version"`
}

// A Delete removes one source, or all that pass a filter.
type Delete struct {
	Source string `json:"source"`
	// Filter stands in place of Source, and needs a condition. It sees every write
	// before it. With "$at", a source goes only if all of its sections pass.
	Filter Filter `json:"filter,omitzero"`
	// Replaces, if set, must be the current revision, as in an Upsert.
	Replaces *string `json:"replaces,omitzero"`
	// Everywhere removes the source from every branch and tag in one commit,
	// whichever revision each has. A Filter names the sources that pass it in any
	// ref. It cannot be an Op of a Batch.
	Everywhere bool `json:"everywhere,omitzero"`
}

// A DeleteResult says whether there was a source to remove.
type DeleteResult struct {
	Source  string `json:"source,omitzero"`
	Deleted bool   `json:"deleted"`
	// Count is the number of sources that a Filter removed, and nil without one.
	Count *int `json:"count,omitzero"`
}

// A Batch is applied whole or not at all, in one commit.
type Batch struct {
	Ops []Op `json:"ops"`
	// Stream and Sequence, given together, make a retry safe: the same content
	// under the same pair is answered from its receipt and not applied again.
	Stream   string  `json:"stream,omitzero"`
	Sequence *uint64 `json:"sequence,omitzero"`
	// Mark moves the ref's mark in the same commit. With it, Ops may be empty: that
	// leaves the version alone, and makes an empty scope if there is none.
	Mark *MarkMove `json:"-"`
}

// An Op has exactly one of its fields set.
type Op struct {
	Upsert *Upsert `json:"upsert,omitzero"`
	Delete *Delete `json:"delete,omitzero"`
}

// An OpResult answers the Op at the same index, in the field of its kind. In
// JSON it is that field's object alone.
type OpResult struct {
	Upsert *UpsertResult
	Delete *DeleteResult
}

// An Outcome says what became of a Batch.
type Outcome string

// The outcomes of a Batch.
const (
	Committed  Outcome = "committed"
	NoChange   Outcome = "no_change"
	Reconciled Outcome = "reconciled"
)

// A BatchResult says what a Batch did.
type BatchResult struct {
	Outcome Outcome    `json:"outcome"`
	Version uint64     `json:"version"`
	Results []OpResult `json:"results"`
}

// A SourcesQuery asks for one page of a scope's sources, in bytewise order.
type SourcesQuery struct {
	// After is exclusive.
	After string
	// Limit is 1 to 1,000; zero means 1,000.
	Limit int
	// Stale keeps only the sources whose text was cut by another chunker than the
	// scope would use now, or by the same with other code or options.
	Stale bool
}

// A SourceInfo describes a source without its text.
type SourceInfo struct {
	Source   string  `json:"source"`
	Revision string  `json:"revision"`
	At       *string `json:"at"`
	Chunks   int     `json:"chunks"`
}

// A SourcesPage answers a SourcesQuery.
type SourcesPage struct {
	Sources []SourceInfo `json:"sources"`
	// Next is the page's last source when more remain.
	Next *string `json:"next"`
}

// Status describes a scope. For one that does not exist it is the zero value.
type Status struct {
	Exists  bool   `json:"exists"`
	Sources int    `json:"sources"`
	Chunks  int    `json:"chunks"`
	Bytes   int64  `json:"bytes"`
	Space   *Space `json:"space"`
	// Semantic is "on" when the scope has a space, else "off".
	Semantic string `json:"semantic"`
	Version  uint64 `json:"version"`
	Segments int    `json:"segments"`
	// Embedder is nil for a scope that has none.
	Embedder *EmbedderRecord `json:"embedder"`
	Erasure  Erasure         `json:"erasure"`
	// Reindex is set while one is running or ready.
	Reindex *ReindexStatus `json:"reindex,omitzero"`
	// StaleAnalysis means that an earlier release cut the text into terms, so that
	// searches by words are refused until a Reindex.
	StaleAnalysis bool `json:"stale_analysis,omitzero"`
	// KeyID is set for keyed terms. OtherKey means that the scope's settings have
	// another key, so that searches and upserts fail with ReasonOtherKey.
	KeyID    string `json:"key_id,omitzero"`
	OtherKey bool   `json:"other_key,omitzero"`
}

// Erasure tells whether removed bytes are still in storage.
type Erasure struct {
	Pending bool       `json:"pending"`
	DueAt   *time.Time `json:"due_at"`
	// HeldBy names what keeps removed bytes on purpose.
	HeldBy []string `json:"held_by"`
}
