package core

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

// A Match says how many of a Query's words a chunk must have. A word's synonyms count as the
// word, and so does what Typos or Prefix finds for it. Stop words are not asked for.
type Match string

// The matches of a Query. MatchAll and MatchMost bind the semantic leg too.
const (
	// MatchAny is the default.
	MatchAny Match = "any"
	MatchAll Match = "all"
	// MatchMost asks for as many words as any chunk has that passes the filters.
	MatchMost Match = "most"
)

// Weights change the balance of one Query. Each is 0 to 100, or nil for the
// usual one.
type Weights struct {
	// A leg's weight, which is 1 unless the scope's Settings have another, multiplies its
	// share of a hit's score. At 0 the leg is left out of a hybrid search.
	Lexical  *float64 `json:"lexical,omitzero" schema:"minimum=0,maximum=Weight"`
	Semantic *float64 `json:"semantic,omitzero" schema:"minimum=0,maximum=Weight"`
	// A field's weight is usually that of the scope's Settings. At 0 its words
	// do not match.
	Title   *float64      `json:"title,omitzero" schema:"minimum=0,maximum=Weight"`
	Heading *float64      `json:"heading,omitzero" schema:"minimum=0,maximum=Weight"`
	Context *float64      `json:"context,omitzero" schema:"minimum=0,maximum=Weight"`
	Body    *float64      `json:"body,omitzero" schema:"minimum=0,maximum=Weight"`
	Fields  *NamedWeights `json:"fields,omitzero" doc:"Those of searchable fields, by name."`
	// Section, usually 0, adds that much of the BM25F score of a whole section to that of its
	// best chunk, for the first 100 sections of the lexical leg, or for Depth of them.
	Section *float64 `json:"section,omitzero" schema:"minimum=0,maximum=Weight" doc:"Of the words' score over a whole section, beside that of its best chunk. Usually 0."`
}

// An Include names an optional field of a Hit.
type Include string

// The optional fields of a Hit.
const (
	IncludeText       Include = "text"
	IncludeFields     Include = "fields"
	IncludeHighlights Include = "highlights"
	IncludeMarks      Include = "marks"
	IncludeScores     Include = "scores"
	IncludeExplain    Include = "explain"
)

// A Query is one search of a scope.
type Query struct {
	Q      string `json:"q,omitzero" schema:"maxLength=Query"`
	Mode   Mode   `json:"mode,omitzero" check:"nonempty" schema:"enum=hybrid|lexical|semantic,default=hybrid"`
	Syntax Syntax `json:"syntax,omitzero" check:"nonempty" schema:"enum=plain|web,default=plain" doc:"web also reads \"a phrase\", +word, -word, prefix* and title:word."`
	Match  Match  `json:"match,omitzero" check:"nonempty" schema:"enum=any|all|most,default=any" doc:"How many of the words a hit must have. most is as many as any match has."`
	// The word as it was typed outranks what Typos or Prefix finds.
	Typos  bool `json:"typos,omitzero" doc:"Also match near spellings."`
	Prefix bool `json:"prefix,omitzero" doc:"Treat the last word as unfinished."`
	// Vector and Space go together. Without them, the scope's embedder embeds Q.
	Vector Vector `json:"vector,omitzero"`
	Space  *Space `json:"space,omitzero"`
	Like   *Like  `json:"like,omitzero" doc:"In place of q: finds what resembles this, and leaves it out."`
	// In Go, a zero Limit, Depth or Effort stands for the default.
	Limit  int `json:"limit,omitzero" check:"min=1,max=Results" schema:"default=10"`
	Offset int `json:"offset,omitzero" check:"max=Offset" doc:"Hits to pass over. With limit, at most 10,000."`
	Depth  int `json:"depth,omitzero" check:"min=1,max=Depth" doc:"How many sections each leg of a hybrid search brings. By default 100, or limit if that is more, whatever the offset."`

	// With MinSimilarity, all that reaches it is a match, for Count, Facets and Sort.
	MinSimilarity *float64 `json:"min_similarity,omitzero" schema:"minimum=-1,maximum=1" doc:"The least cosine that the semantic leg takes. All that reach it count among the matches."`
	Exact         bool     `json:"exact,omitzero" doc:"Score every vector. The vector index is not used."`
	Effort        float64  `json:"effort,omitzero" check:"min=MinEffort,max=MaxEffort" doc:"Trades the vector index's time for recall, from 0.1. By default the scope's."`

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
	Stats  []string `json:"stats,omitzero" schema:"maxItems=Fields" doc:"The fields whose least and greatest numbers to find."`
	Ranges Ranges   `json:"ranges,omitzero"`

	// Each of Fields must equal the source's value.
	Fields Fields `json:"fields,omitzero"`
	// After and Before are compared as bytes.
	After  *string `json:"after,omitzero" schema:"maxLength=At" doc:"Keeps sections whose at is this or later."`
	Before *string `json:"before,omitzero" schema:"maxLength=At" doc:"Keeps sections whose at is earlier."`

	Weights Weights `json:"weights,omitzero" doc:"For each leg and each field. 0 leaves it out."`
	Boost   []Boost `json:"boost,omitzero" schema:"maxItems=Boosts" doc:"Factors that multiply the score of every lexical match, and reorder the semantic leg's depth."`
	Fusion  Fusion  `json:"fusion,omitzero" check:"nonempty" schema:"enum=rrf|score" doc:"By default the scope's, which is rrf unless it is set."`
	Group   Group   `json:"group,omitzero" check:"nonempty" schema:"enum=section|source|chunk,default=section"`
	Dedupe  bool    `json:"dedupe,omitzero" doc:"Leaves out a hit whose words are those of a better one."`
	Rerank  Rerank  `json:"rerank,omitzero"`

	// A snapshot whose Mark is below MinPosition is ErrUnavailable, and so is a
	// MinVersion that the scope has not reached, whichever engine made the commit.
	MinPosition uint64 `json:"min_position,omitzero" doc:"The position that a followed scope must have reached."`
	MinVersion  uint64 `json:"min_version,omitzero" doc:"A version that a write returned, which the search must see."`

	Include []Include `json:"include,omitzero" schema:"items.enum=text|fields|highlights|marks|scores|explain" doc:"Keys to add to each hit."`
	Around  *int      `json:"around,omitzero" check:"max=Around" doc:"Adds chunk to each hit, and before and after with the texts of so many neighbours."`
	// With Bare, hits have only their rank, source, section, score and signals, and
	// Scores and Explain if asked for.
	Bare bool `json:"bare,omitzero" doc:"Read no stored text, for speed."`
}

// A Like names what the hits of a Query are to resemble. The lexical leg looks for its most telling
// words, and the semantic leg for the mean of its vectors.
type Like struct {
	Source string `json:"source" check:"required" schema:"is=SourceID"`
	// Section is "" for the whole source.
	Section string `json:"section,omitzero" check:"nonempty" schema:"maxLength=SectionID"`
}

// A Fusion says what share of a hit's score each leg gives, before its weight.
type Fusion string

// The fusions of a Query.
const (
	// FuseRanks, the default, gives 1/(60 + rank).
	FuseRanks Fusion = "rrf"
	// FuseScores gives the leg's own score, scaled to lie between 0 and 1.
	FuseScores Fusion = "score"
)

// A Group says what a search returns at most one hit of.
type Group string

// The groups of a Query, besides those of GroupByField.
const (
	// GroupSection is the default.
	GroupSection Group = "section"
	// GroupSource makes each leg rank sources, by their best sections. A hit is
	// the lexical leg's section, or else the semantic leg's.
	GroupSource Group = "source"
	// GroupChunk gives a hit for each chunk, and has Count count those.
	GroupChunk Group = "chunk"
)
