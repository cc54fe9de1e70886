package core


// An Explanation says why a Hit has its score.
type Explanation struct {
	// Fusion is empty for a hit that was sorted or listed. Its legs have no Rank
	// and no Share, as they did not give it its place.
	Fusion Fusion `json:"fusion,omitzero" schema:"enum=rrf|score"`
	// A leg is nil if it did not find the hit.
	Lexical  *LegShare `json:"lexical,omitzero"`
	Semantic *LegShare `json:"semantic,omitzero"`
}

// A LegShare is one leg's part in a Hit.
type LegShare struct {
	// Rank is the hit's place in this leg, from 1.
	Rank int `json:"rank,omitzero"`
	// Section is the one that the leg found. It is the hit's own, unless the
	// query groups by source and the legs prefer different ones.
	Section string `json:"section"`
	// Score is the leg's own: BM25F or the cosine.
	Score  float64 `json:"score"`
	Weight float64 `json:"weight"`
	// Share includes Weight. The legs' shares add up to the hit's score.
	Share float64 `json:"share"`
	// Words, in the lexical leg, has each word that was looked for, found or
	// not. Their scores add up to Score.
	Words []WordShare `json:"words,omitzero"`
}

// A WordShare is one word's part in the BM25F score of a hit's best chunk.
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
	Title   int `json:"title"`
	Heading int `json:"heading"`
	Context int `json:"context"`
	Body    int `json:"body"`
}

