package core

import (
	"cmp"

	"searchd/core/internal/query"
	"searchd/core/internal/rank"
	"searchd/internal/limits"
)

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

// checkRanking needs a valid Limit.
func (q *Query) checkRanking() error {
	switch {
	case q.Offset < 0 || q.Offset > limits.Depth-q.Limit:
		return invalid("offset", "is %d; with a limit of %d it must be 0 to %d, as a search reaches %d hits deep", q.Offset, q.Limit, limits.Depth-q.Limit, limits.Depth)
	case q.Fusion != "" && q.Fusion != FuseRanks && q.Fusion != FuseScores:
		return invalid("fusion", `must be "rrf" or "score"`)
	case q.Group != "" && q.Group != GroupSection && q.Group != GroupSource:
		return invalid("group", `must be "section" or "source"`)
	}
	return nil
}

func (q *Query) fusion() rank.Fusion {
	return rank.Fusion{Group: q.Group == GroupSource, Weights: q.Weights.legs(), ByScore: q.Fusion == FuseScores}
}

// depth returns how many sections each leg brings. Pages are cut from one
// ranking only if that does not follow the offset, or if one exact leg runs.
func (q *Query) depth(r *query.Request) int {
	switch {
	case r.Vector == nil:
		return q.Offset + q.Limit
	case q.Sort != nil:
		return q.sortDepth()
	case !r.Lexical:
		return max(q.Depth, q.Offset+q.Limit)
	}
	return cmp.Or(q.Depth, max(q.Limit, hybridDepth))
}
