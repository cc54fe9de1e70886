package core

import (
	"encoding/json"

	"searchd/core/internal/query"
	"searchd/core/internal/rank"
	"searchd/core/internal/search"
)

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
	// Score is the sum of the legs' shares: by default, of 1/(60 + rank). A reranker changes
	// the order and not this.
	Score   float64 `json:"score"`
	Signals []Mode  `json:"signals" schema:"items.enum=lexical|semantic" doc:"The legs that found it. The lexical one comes first."`

	// Chunk is nil unless the query has Around or GroupChunk, and Before and After unless it has Around.
	Chunk  *int     `json:"chunk,omitzero" doc:"The number of the hit's chunk in its source, from 0."`
	Before []string `json:"before,omitzero" doc:"The texts of the chunks before it, in order."`
	After  []string `json:"after,omitzero" doc:"The texts of those after it."`

	// The rest is nil unless Query.Include asks for it.

	Text       *string      `json:"text,omitzero" doc:"The whole chunk. The snippet comes from it."`
	Fields     Fields       `json:"fields,omitzero"`
	Highlights [][2]int     `json:"highlights,omitzero" doc:"[from, to) byte ranges in the snippet. They hold the query's words."`
	Marks      *HitMarks    `json:"marks,omitzero" doc:"Such ranges in the title, the heading and the searchable fields."`
	Scores     *Scores      `json:"scores,omitzero" doc:"BM25F, cosine and the reranker's."`
	Explain    *Explanation `json:"explain,omitzero"`
}

// Scores holds the raw score of each leg that found a hit.
type Scores struct {
	// Lexical is BM25F. Like Semantic, it is without any boost.
	Lexical *float64 `json:"lexical,omitzero"`
	// Semantic is the cosine.
	Semantic *float64 `json:"semantic,omitzero"`
	// Rerank is the reranker's, on its own scale.
	Rerank *float64 `json:"rerank,omitzero"`
}

// An Explanation says why a Hit has its score.
type Explanation struct {
	// Fusion is empty for a hit that was sorted or listed. Its legs have no Rank
	// and no Share, as they did not give it its place.
	Fusion Fusion `json:"fusion,omitzero" schema:"enum=rrf|score"`
	// A leg is nil if it did not find the hit.
	Lexical  *LegShare `json:"lexical,omitzero"`
	Semantic *LegShare `json:"semantic,omitzero"`
	// Boost is nil unless the query has one.
	Boost []float64 `json:"boost,omitzero" doc:"The hit's factor by each of the search's boosts."`
	// Rerank is nil unless the reranker gave the hit its place.
	Rerank *Reranking `json:"rerank,omitzero"`
}

// A LegShare is what one leg adds to a Hit.
type LegShare struct {
	// Rank is the hit's place in this leg, from 1.
	Rank int `json:"rank,omitzero"`
	// Section is the one that the leg found. It is the hit's own, unless the
	// query groups or dedupes, and the legs prefer different ones.
	Section string `json:"section"`
	Source  string `json:"source,omitzero" doc:"That section's, if the search dedupes or groups by a field, and it is not the hit's."`
	// Score is the leg's own: BM25F or the cosine.
	Score  float64 `json:"score"`
	Boost  float64 `json:"boost,omitzero" doc:"The product of the boosts. The leg ranks by score times this."`
	Weight float64 `json:"weight"`
	// Share includes Weight. The legs' shares add up to the hit's score.
	Share float64 `json:"share"`
	// InLieu is the part of the lexical leg's Share that makes up for a vector that is pending.
	InLieu float64 `json:"in_lieu,omitzero"`
	// WholeSection is the part of the lexical leg's Score that Weights.Section adds.
	WholeSection float64 `json:"whole_section,omitzero"`
	// Words, in the lexical leg, has each word that was looked for, found or
	// not. Their scores add up to the rest of Score.
	Words []WordShare `json:"words,omitzero"`
}

// A WordShare is what one word adds to the BM25F score of a hit's best chunk.
type WordShare struct {
	// Word is as it was typed, and Term as the index has it.
	Word  string  `json:"word"`
	Term  string  `json:"term"`
	Score float64 `json:"score"`
	// IDF is higher for a rarer term, and zero for one that the scope lacks.
	IDF    float64     `json:"idf"`
	Counts FieldCounts `json:"counts"`
}

// FieldCounts says how often each field of a chunk has a term.
type FieldCounts struct {
	Title   int          `json:"title"`
	Heading int          `json:"heading"`
	Context int          `json:"context"`
	Body    int          `json:"body"`
	Fields  *NamedCounts `json:"fields,omitzero" doc:"The searchable fields that have it."`
}

// hits returns the page of a search. With scopes, each hit names its own.
func (q *Query) hits(found *search.Answer, scopes []string) []Hit {
	hits := make([]Hit, len(found.Hits))
	signals := make([]Mode, 0, len(hits))
	scores, explain := q.includes(IncludeScores), q.includes(IncludeExplain)
	for i, from := range found.Hits {
		hit, best, first := &hits[i], from.Best, len(signals)
		byWords, byMeaning := from.Found[rank.Lexical], from.Found[rank.Semantic]
		if byWords != nil {
			signals = append(signals, Lexical)
		}
		if byMeaning != nil {
			signals = append(signals, Semantic)
		}
		hit.Rank, hit.Score, hit.Source, hit.Section = q.Offset+i+1, from.Score, best.Source, best.Section
		hit.Signals = signals[first:len(signals):len(signals)]
		if scopes != nil {
			hit.Scope = scopes[best.Scope]
		}
		if q.Around != nil || q.Group == GroupChunk {
			hit.Chunk = new(best.Chunk)
		}
		if !q.Bare {
			q.addContent(hit, best.Content)
		}
		if scores {
			hit.Scores = &Scores{Lexical: legScore(byWords), Semantic: legScore(byMeaning)}
			if from.Reranking.FusedRank > 0 {
				hit.Scores.Rerank = new(float64(from.Reranking.Score))
			}
		}
		if explain {
			hit.Explain = q.explanation(from, found.Sorted)
		}
	}
	return hits
}

func (q *Query) addContent(hit *Hit, c *query.Content) {
	hit.Revision, hit.Title, hit.Location, hit.Snippet = c.Revision, c.Title, c.Location, c.Snippet
	hit.Context, hit.Fields, hit.Highlights = c.Context, c.Fields, c.Highlights
	hit.Marks = marksOf(c.Marks)
	if c.At != "" {
		hit.At = &c.At
	}
	if c.Heading != "" {
		hit.Heading = &c.Heading
	}
	if hit.Context == nil {
		hit.Context = []string{}
	}
	if hit.Fields == nil && q.includes(IncludeFields) {
		hit.Fields = Fields{}
	}
	if q.Around != nil {
		hit.Before, hit.After = append([]string{}, c.Before...), append([]string{}, c.After...)
	}
	if q.includes(IncludeText) {
		hit.Text = &c.Text
	}
}

func legScore(c *query.Candidate) *float64 {
	if c == nil {
		return nil
	}
	return new(c.LegScore)
}

func (q *Query) explanation(hit *search.Hit, sorted bool) *Explanation {
	var legs [rank.Legs]*LegShare
	for leg, c := range hit.Found {
		if c != nil {
			legs[leg] = &LegShare{Rank: hit.Rank[leg], Section: c.Section, Score: c.LegScore, Weight: q.Weights.legs()[leg], Share: hit.Share[leg], WholeSection: c.SectionLegScore, Boost: c.Boost}
			if c.Source != hit.Best.Source {
				legs[leg].Source = c.Source
			}
		}
	}
	e := &Explanation{Lexical: legs[rank.Lexical], Semantic: legs[rank.Semantic], Boost: hit.Best.Factors}
	if !sorted {
		e.Fusion = q.Fusion
	}
	if r := hit.Reranking; r.FusedRank > 0 {
		e.Rerank = &Reranking{Score: float64(r.Score), FusedRank: r.FusedRank}
	}
	if e.Lexical != nil {
		e.Lexical.InLieu = hit.InLieu
		e.Lexical.Share += hit.InLieu
		for _, s := range hit.Best.Content.Words {
			counts := FieldCounts{Title: s.Counts[0], Heading: s.Counts[1], Context: s.Counts[2], Body: s.Counts[3]}
			if s.Named != nil {
				counts.Fields = new(NamedCounts(s.Named))
			}
			e.Lexical.Words = append(e.Lexical.Words, WordShare{Word: s.Typed, Term: s.Term, Score: s.Score, IDF: s.IDF, Counts: counts})
		}
	}
	return e
}
