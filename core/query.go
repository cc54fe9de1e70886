package core

import "encoding/json"

// A Mode picks the legs of a search.
type Mode string

// The modes of a search. Hybrid, the default, runs the legs that it can.
const (
	Hybrid   Mode = "hybrid"
	Lexical  Mode = "lexical"
	Semantic Mode = "semantic"
)

// A Syntax says how the text of a Query is read.
type Syntax string

// The syntaxes of a Query. Neither has any error.
const (
	// Plain, the default, looks for any of the words.
	Plain Syntax = "plain"
	// Web also reads "a phrase" and +word as required, and -word and -"a phrase"
	// as excluded, in both legs. It reads word* as any word that begins so, and
	// title:word as required in that field.
	Web Syntax = "web"
)

// Weights change the balance of one Query. Each is 0 to 100, or nil for the
// usual one.
type Weights struct {
	// A leg's weight, usually 1, multiplies its share of a hit's score. At 0 the
	// leg is left out of a hybrid search.
	Lexical  *float64 `json:"lexical,omitzero"`
	Semantic *float64 `json:"semantic,omitzero"`
	// A field's weight is usually that of the scope's Settings. At 0 its words
	// do not match.
	Title   *float64 `json:"title,omitzero"`
	Heading *float64 `json:"heading,omitzero"`
	Context *float64 `json:"context,omitzero"`
	Body    *float64 `json:"body,omitzero"`
}

// An Include names an optional part of a Hit.
type Include string

// The optional parts of a Hit.
const (
	IncludeText       Include = "text"
	IncludeFields     Include = "fields"
	IncludeHighlights Include = "highlights"
	IncludeScores     Include = "scores"
	IncludeExplain    Include = "explain"
)

// A Query is one search of a scope.
type Query struct {
	Q      string `json:"q,omitzero"`
	Mode   Mode   `json:"mode,omitzero"`
	Syntax Syntax `json:"syntax,omitzero"`
	// Typos lets the words of Q match near spellings too, and Prefix treats the
	// last one as unfinished. The word as it was typed outranks either.
	Typos  bool `json:"typos,omitzero"`
	Prefix bool `json:"prefix,omitzero"`
	// Vector and Space go together. Without them, the scope's embedder embeds Q.
	Vector Vector `json:"vector,omitzero"`
	Space  *Space `json:"space,omitzero"`
	// Limit is 1 to 1,000; zero means 10.
	Limit int `json:"limit,omitzero"`
	// Offset is how many hits to pass over. With Limit, it is at most 10,000.
	Offset int `json:"offset,omitzero"`
	// Depth is how many sections each leg of a hybrid search brings, up to
	// 10,000. Zero means 100, or Limit if that is more, whatever the Offset.
	Depth int `json:"depth,omitzero"`

	// Exact makes the semantic leg score every vector instead of using the index.
	Exact bool `json:"exact,omitzero"`
	// Effort overrides the scope's Settings.Effort, unless it is zero.
	Effort float64 `json:"effort,omitzero"`

	// Filter applies before ranking. With one, be it empty, or with Sort, Q may be
	// blank: then all that passes is listed, by source and section unless sorted.
	Filter Filter `json:"filter,omitzero"`
	// Within is a filter that hides more: what fails it counts for nothing in scores,
	// explanations and near spellings either, as if the scope did not hold it.
	Within Filter `json:"-"`
	// Sort orders all that the words match. If only the semantic leg can run, it
	// orders the Depth nearest sections. Hits then have a Score of 0.
	Sort *Sort `json:"sort,omitzero"`
	// Count asks for Answer.Total, and Facets names the fields of Answer.Facets.
	Count  bool     `json:"count,omitzero"`
	Facets []string `json:"facets,omitzero"`

	// Each of Fields must equal the source's value.
	Fields Fields `json:"fields,omitzero"`
	// After <= at < Before, compared as bytes.
	After  *string `json:"after,omitzero"`
	Before *string `json:"before,omitzero"`

	Weights Weights `json:"weights,omitzero"`
	Fusion  Fusion  `json:"fusion,omitzero"`
	Group   Group   `json:"group,omitzero"`

	// MinPosition refuses, with ErrUnavailable, to answer from a snapshot whose Mark
	// is at a lower position.
	MinPosition uint64 `json:"min_position,omitzero"`
	// MinVersion has the search see the commit that returned that version, whichever
	// engine made it. A version that the scope has not reached is ErrUnavailable.
	MinVersion uint64 `json:"min_version,omitzero"`

	Include []Include `json:"include,omitzero"`
	// Bare reads no stored text: hits have only their rank, source, section,
	// score and signals, and Scores and Explain if asked for.
	Bare bool `json:"bare,omitzero"`
}

// A Hit is a section that a search found.
type Hit struct {
	Rank int `json:"rank"`
	// Scope is set only by Engine.Search.
	Scope    string   `json:"scope,omitzero"`
	Source   string   `json:"source"`
	Section  string   `json:"section"`
	Revision string   `json:"revision"`
	Title    string   `json:"title"`
	Heading  *string  `json:"heading"`
	Context  []string `json:"context"`
	At       *string  `json:"at"`
	// Location is nil, and null in JSON, for a section without one.
	Location json.RawMessage `json:"location"`
	Snippet  string          `json:"snippet"`
	// Score is the sum of the legs' shares: by default, of 1/(60 + rank).
	Score float64 `json:"score"`
	// Signals lists the legs that found the section: Lexical, then Semantic.
	Signals []Mode `json:"signals"`

	// The rest is nil unless Query.Include asks for it.

	// Text is the whole chunk that the snippet comes from.
	Text   *string `json:"text,omitzero"`
	Fields Fields  `json:"fields,omitzero"`
	// Highlights are the [from, to) byte ranges of the query's words in Snippet.
	Highlights [][2]int     `json:"highlights,omitzero"`
	Scores     *Scores      `json:"scores,omitzero"`
	Explain    *Explanation `json:"explain,omitzero"`
}

// Scores holds the raw score of each leg that found a hit.
type Scores struct {
	// Lexical is BM25F.
	Lexical *float64 `json:"lexical,omitzero"`
	// Semantic is the cosine.
	Semantic *float64 `json:"semantic,omitzero"`
}

// An Answer is the result of a Query.
type Answer struct {
	Results []Hit `json:"results"`
	// Total, with Query.Count, is the number of sections that the words and the
	// filters match. Without a lexical leg it is that of all that pass.
	Total *int `json:"total,omitzero"`
	// Facets has the 1,000 commonest values of each field that was asked for, among
	// the sources of those sections: by count, and then by value.
	Facets map[string][]Facet `json:"facets,omitzero"`
	// Version is that of the snapshot searched.
	Version uint64 `json:"version"`
	// IndexedThrough is the Position of Mark, and nil for a ref that has none.
	IndexedThrough *uint64 `json:"indexed_through,omitzero"`
	// Mark is that of the snapshot searched.
	Mark   Mark  `json:"-"`
	TookUS int64 `json:"took_us"`
}
