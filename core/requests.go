package core

import "time"

// An Upsert replaces one whole source. It carries Sections or Text, not both.
type Upsert struct {
	Source string `json:"source" check:"required" schema:"is=SourceID"`
	// A derived Revision covers the content and the chunker. Text is written even under
	// the current one if it is for another chunker than the one that cut it.
	Revision string  `json:"revision,omitzero" check:"nonempty" schema:"maxLength=Revision" doc:"Your name for this content. By default it is derived. The current one writes nothing."`
	Replaces *string `json:"replaces,omitzero" schema:"maxLength=Revision" doc:"Only if this is the current revision. Empty means only if there is none."`
	Title    string  `json:"title,omitzero" schema:"maxLength=Heading"`
	At       string  `json:"at,omitzero" schema:"maxLength=At" doc:"A time, or any string that sorts as bytes. Keep to one form, such as RFC 3339 in UTC."`
	Fields   Fields  `json:"fields,omitzero"`

	// WordsOnly is "space": null in JSON. With neither it nor Space, a new scope
	// takes its embedder's space.
	Space     *Space `json:"space,omitzero" check:"nullsets=WordsOnly" doc:"The space of your own vectors, or null for words only. Left out, it is the scope's."`
	WordsOnly bool   `json:"-"`
	// Embedder overrides the one in the scope's Settings, and NoEmbedder means words
	// only. A scope that has pinned another one answers ErrSpaceChanged.
	Embedder   string       `json:"embedder,omitzero" check:"nonempty" schema:"maxLength=Label" doc:"The embedder that a new scope takes, or none."`
	Searchable NamedWeights `json:"searchable,omitzero" doc:"The searchable fields that a new scope takes, unless its settings name them."`
	// Embed is EmbedNow if it is "".
	Embed  Embed   `json:"embed,omitzero" check:"nonempty" schema:"enum=now|later" doc:"With later, the answer comes once the source is durable and found by words. Its vectors follow."`
	Origin *Origin `json:"origin,omitzero" doc:"What a new scope takes from the exported one."`

	// Sections that are empty but not nil keep the source with no chunks.
	Sections []Section `json:"sections,omitzero" schema:"maxItems=Sections"`
	CutBy    *CutBy    `json:"cut_by,omitzero" doc:"What cut the sections, as an export gives it."`

	// Chunker, which defaults to the scope's, cuts Text into sections.
	Text         *string `json:"text,omitzero" doc:"The document for searchd to cut."`
	MediaType    string  `json:"media_type,omitzero" check:"nonempty" schema:"maxLength=Label"`
	Chunker      string  `json:"chunker,omitzero" check:"nonempty" schema:"maxLength=Label"`
	DefaultTitle string  `json:"default_title,omitzero" schema:"maxLength=Heading" doc:"The title of a text that gets no other. A file's name, for example."`
}

// An Embed says when the scope's embedder makes the vectors that an Upsert lacks.
type Embed string

// The values of Upsert.Embed.
const (
	EmbedNow Embed = "now"
	// EmbedLater needs no model. The vectors are made in the background, by this engine or the
	// next, and until then a Text may be in other chunks than it will end in.
	EmbedLater Embed = "later"
)

// An UpsertResult says what an Upsert did.
type UpsertResult struct {
	Source   string `json:"source"`
	Revision string `json:"revision"`
	// Written is false when the revision was already the current one.
	Written bool   `json:"written"`
	Chunks  int    `json:"chunks"`
	Version uint64 `json:"version"`
	Empty   bool   `json:"empty,omitzero" doc:"The text was not blank, but its chunker kept none of it."`
	// Differs also follows a Patch. If Replaces names that revision too, the answer is ErrConflict.
	Differs bool `json:"differs,omitzero" doc:"The revision was the current one, but the title, at, fields or text of sections are not what is stored."`
}

// A Delete removes one source, or all that pass a filter.
type Delete struct {
	Source string `json:"source" check:"required,unless=filter" schema:"maxLength=SourceID"`
	// Filter stands in place of Source, and needs a condition. It sees every write
	// before it. With "$at", a source goes only if all of its sections pass.
	Filter   Filter  `json:"filter,omitzero"`
	Replaces *string `json:"replaces,omitzero" schema:"maxLength=Revision" doc:"Only if this is the current revision. Empty means only if there is none."`
	// Everywhere takes one commit, whichever revision each ref has. A Filter then names
	// the sources that pass it in any ref.
	Everywhere bool `json:"everywhere,omitzero" doc:"From every branch and tag. Not in a batch."`
}

// A DeleteResult says whether there was a source to remove.
type DeleteResult struct {
	Source  string `json:"source,omitzero"`
	Deleted bool   `json:"deleted"`
	// Count is nil without a Filter.
	Count *int `json:"count,omitzero" doc:"How many passed the filter."`
}

// A Batch is applied whole or not at all, in one commit.
type Batch struct {
	Ops []Op `json:"ops" check:"required" schema:"maxItems=Ops,items.minProperties=1,items.description=An upsert or a patch or a delete."`
	// The same content under the same Stream and Sequence is answered from its
	// receipt, and is not applied again.
	Stream   string  `json:"stream,omitzero" check:"nonempty" schema:"maxLength=Label" doc:"The sender's name. With sequence, it makes a retry safe."`
	Sequence *uint64 `json:"sequence,omitzero"`
	// Mark moves the ref's mark in the same commit. With it, Ops may be empty: that
	// leaves the version alone, and makes an empty scope if there is none.
	Mark *MarkMove `json:"-"`
}

// An Op has exactly one of its fields set.
type Op struct {
	Upsert *Upsert `json:"upsert,omitzero"`
	Delete *Delete `json:"delete,omitzero"`
	Patch  *Patch  `json:"patch,omitzero"`
}

// An OpResult answers the Op at the same index, in the field of its kind. In
// JSON it is that field's object alone.
type OpResult struct {
	Upsert *UpsertResult
	Delete *DeleteResult
	Patch  *PatchResult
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
	Outcome Outcome    `json:"outcome" schema:"enum=committed|no_change|reconciled"`
	Version uint64     `json:"version"`
	Results []OpResult `json:"results"`
}

// A SourcesQuery asks for one page of a scope's sources, in bytewise order.
type SourcesQuery struct {
	// After is exclusive.
	After string `query:"after"`
	// Limit is 1 to 1,000; zero means 1,000.
	Limit int `query:"limit"`
	// Stale keeps only the sources whose text was cut by another chunker than the
	// scope would use now, or by the same with other code or options.
	Stale bool `query:"stale"`
	// Chunker stands in for the scope's own, in the test of Stale.
	Chunker string `query:"chunker"`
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
	// Semantic is "on" when the scope has a space, or an embedder that will give it one, else "off".
	Semantic string `json:"semantic" schema:"enum=on|off"`
	Version  uint64 `json:"version"`
	Segments int    `json:"segments"`
	// Embedder is nil for a scope that has none.
	Embedder       *EmbedderRecord `json:"embedder"`
	PendingVectors int             `json:"pending_vectors,omitzero" doc:"How many chunks still wait for their vectors."`
	// Embedding is set while there are any.
	Embedding  *Embedding    `json:"embedding,omitzero"`
	Searchable *NamedWeights `json:"searchable,omitzero" doc:"The fields that it has indexed as words, besides a file's name and folder."`
	Erasure    Erasure       `json:"erasure" doc:"Whether removed bytes are still in storage, when they will be gone, and what keeps them on purpose."`
	// Reindex is set while one is running or ready.
	Reindex *ReindexStatus `json:"reindex,omitzero"`
	// NewerAnalysis is never set with keyed terms, which cannot be reindexed.
	NewerAnalysis bool `json:"newer_analysis,omitzero" doc:"It works by earlier rules for words, and a reindex would give it the newest."`
	// StaleAnalysis means that the text was cut into terms by rules that this program lacks, so
	// that searches by words are refused until a Reindex. It has those of every release so far.
	StaleAnalysis bool `json:"stale_analysis,omitzero" doc:"It needs a reindex."`
	// With OtherKey, searches and upserts fail with ReasonOtherKey.
	KeyID    string `json:"key_id,omitzero" doc:"The id of the key of its keyed terms."`
	OtherKey bool   `json:"other_key,omitzero" doc:"Its settings have another key."`
}

// Embedding tells how the making of a scope's pending vectors goes.
type Embedding struct {
	// Embedder names the one that makes them, which Status.Embedder records once its model has been had.
	Embedder    string `json:"embedder"`
	SecondsLeft int    `json:"seconds_left,omitzero" doc:"At the pace of the last minute. Left out until there is one."`
	Error       string `json:"error,omitzero" doc:"Why the last attempt failed. There will be another."`
	Idle        bool   `json:"idle,omitzero" doc:"This process leaves them to the next."`
	Failures    int    `json:"failures,omitzero" doc:"How many attempts in a row have failed."`
}

// Erasure tells whether removed bytes are still in storage.
type Erasure struct {
	Pending bool       `json:"pending"`
	DueAt   *time.Time `json:"due_at"`
	// HeldBy names what keeps removed bytes on purpose.
	HeldBy []string `json:"held_by"`
	// Warning says that the deadline has passed or cannot be kept, and what to change.
	Warning string `json:"warning,omitzero"`
}
