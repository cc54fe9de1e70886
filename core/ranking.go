package core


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

// The groups of a Query.
const (
	// GroupSection is the default.
	GroupSection Group = "section"
	// GroupSource makes each leg rank sources, by their best sections. A hit is
	// the lexical leg's section, or else the semantic leg's.
	GroupSource Group = "source"
)

