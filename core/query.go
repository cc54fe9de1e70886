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
	Lexical  *float64 `json:"lexical,omitzero" schema:"minimum=0,maximum=Weight"`
	Semantic *float64 `json:"semantic,omitzero" schema:"minimum=0,maximum=Weight"`
	// A field's weight is usually that of the scope's Settings. At 0 its words
	// do not match.
	Title   *float64 `json:"title,omitzero" schema:"minimum=0,maximum=Weight"`
	Heading *float64 `json:"heading,omitzero" schema:"minimum=0,maximum=Weight"`
	Context *float64 `json:"context,omitzero" schema:"minimum=0,maximum=Weight"`
	Body    *float64 `json:"body,omitzero" schema:"minimum=0,maximum=Weight"`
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
	Q      string `json:"q,omitzero" schema:"maxLength=Query"`
	Mode   Mode   `json:"mode,omitzero" check:"nonempty" schema:"enum=hybrid|lexical|semantic,default=hybrid"`
	Syntax Syntax `json:"syntax,omitzero" check:"nonempty" schema:"enum=plain|web,default=plain" doc:"web also reads \"a phrase\", +word, -word, prefix* and title:word."`
	// The word as it was typed outranks what Typos or Prefix finds.
	Typos  bool `json:"typos,omitzero" doc:"Also match near spellings."`
	Prefix bool `json:"prefix,omitzero" doc:"Treat the last word as unfinished."`
	// Vector and Space go together. Without them, the scope's embedder embeds Q.
	Vector Vector `json:"vector,omitzero"`
	Space  *Space `json:"space,omitzero"`
	// In Go, a zero Limit, Depth or Effort stands for the default.
	Limit  int `json:"limit,omitzero" check:"min=1,max=Results" schema:"default=10"`
	Offset int `json:"offset,omitzero" check:"max=Offset" doc:"Hits to pass over. With limit, at most 10,000."`
	Depth  int `json:"depth,omitzero" check:"min=1,max=Depth" doc:"How many sections each leg of a hybrid search brings. By default 100, or limit if that is more, whatever the offset."`

	Exact  bool    `json:"exact,omitzero" doc:"Score every vector. The vector index is not used."`
	Effort float64 `json:"effort,omitzero" check:"min=MinEffort,max=MaxEffort" doc:"Trades the vector index's time for recall, from 0.1. By default the scope's."`

	// Filter applies before ranking. With one, be it empty, or with Sort, Q may be
	// blank: then all that passes is listed, by source and section unless sorted.
	Filter Filter `json:"filter,omitzero"`
	// Within is a filter that hides more: what fails it counts for nothing in scores,
	// explanations and near spellings either, as if the scope did not hold it.
	Within Filter `json:"-"`
	// Sort orders all that the words match. If only the semantic leg can run, it
	// orders the Depth nearest sections. Hits then have a Score of 0.
	Sort   *Sort    `json:"sort,omitzero"`
	Count  bool     `json:"count,omitzero" doc:"Adds total to the answer."`
	Facets []string `json:"facets,omitzero" schema:"maxItems=Fields" doc:"The fields whose values to count."`

	// Each of Fields must equal the source's value.
	Fields Fields `json:"fields,omitzero"`
	// After and Before are compared as bytes.
	After  *string `json:"after,omitzero" schema:"maxLength=At" doc:"Keeps sections whose at is this or later."`
	Before *string `json:"before,omitzero" schema:"maxLength=At" doc:"Keeps sections whose at is earlier."`

	Weights Weights `json:"weights,omitzero" doc:"For each leg and each field. 0 leaves it out."`
	Fusion  Fusion  `json:"fusion,omitzero" check:"nonempty" schema:"enum=rrf|score,default=rrf"`
	Group   Group   `json:"group,omitzero" check:"nonempty" schema:"enum=section|source,default=section"`

	// A snapshot whose Mark is below MinPosition is ErrUnavailable, and so is a
	// MinVersion that the scope has not reached, whichever engine made the commit.
	MinPosition uint64 `json:"min_position,omitzero" doc:"The position that a followed scope must have reached."`
	MinVersion  uint64 `json:"min_version,omitzero" doc:"A version that a write returned, which the search must see."`

	Include []Include `json:"include,omitzero" schema:"items.enum=text|fields|highlights|scores|explain" doc:"Keys to add to each hit."`
	// With Bare, hits have only their rank, source, section, score and signals, and
	// Scores and Explain if asked for.
	Bare bool `json:"bare,omitzero" doc:"Read no stored text, for speed."`
}

// A Hit is a section that a search found.
type Hit struct {
	Rank     int      `json:"rank"`
	Scope    string   `json:"scope,omitzero" doc:"In a search of several scopes."`
	Source   string   `json:"source"`
	Section  string   `json:"section"`
	Revision string   `json:"revision"`
	Title    string   `json:"title"`
	Heading  *string  `json:"heading"`
	Context  []string `json:"context"`
	At       *string  `json:"at"`
	// Location is nil, and null in JSON, for a section without one.
	Location json.RawMessage `json:"location" doc:"Any object of up to 1,024 bytes, which hits return."`
	Snippet  string          `json:"snippet" doc:"Up to 300 bytes of plain text: escape it for HTML."`
	// Score is the sum of the legs' shares: by default, of 1/(60 + rank).
	Score   float64 `json:"score"`
	Signals []Mode  `json:"signals" schema:"items.enum=lexical|semantic" doc:"The legs that found it. The lexical one comes first."`

	// The rest is nil unless Query.Include asks for it.

	Text       *string      `json:"text,omitzero" doc:"The whole chunk. The snippet comes from it."`
	Fields     Fields       `json:"fields,omitzero"`
	Highlights [][2]int     `json:"highlights,omitzero" doc:"[from, to) byte ranges in the snippet. They hold the query's words."`
	Scores     *Scores      `json:"scores,omitzero" doc:"BM25F and cosine."`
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
	// Total is set with Query.Count. Without a lexical leg it counts all that pass the filters.
	Total *int `json:"total,omitzero" doc:"The number of sections that match."`
	// Facets has the 1,000 commonest values of each field that was asked for, among
	// the sources of those sections: by count, and then by value.
	Facets map[string][]Facet `json:"facets,omitzero"`
	// Version is that of the snapshot searched.
	Version uint64 `json:"version"`
	// IndexedThrough is the Position of Mark, and nil for a ref that has none.
	IndexedThrough *uint64 `json:"indexed_through,omitzero" doc:"The watermark of a followed scope."`
	// Mark is that of the snapshot searched.
	Mark   Mark  `json:"-"`
	TookUS int64 `json:"took_us"`
}
