package query

import (
	"cmp"
	"context"
	"math"
	"slices"

	"searchd/core/internal/lexical"
	"searchd/core/internal/rank"
	"searchd/core/internal/timing"
	"searchd/core/internal/vector"
)

// With a MinSimilarity, the matches are what the words match and all that is near enough, however
// far beyond the leg's depth. So they are the same on every page, and those of scopes add up.

// matchesNear reports whether the request has to find all of those.
func (r *Request) matchesNear() bool {
	return r.MinSimilarity != nil && r.Vector != nil && (r.Counts() || r.Sort != nil)
}

// SortsMatches reports whether a Sort orders all the matches, and not only the Depth nearest.
func (r *Request) SortsMatches() bool {
	return r.Sort != nil && (r.Vector == nil || r.MinSimilarity != nil)
}

// LeastCosine is MinSimilarity as a score of the semantic leg.
func (r *Request) LeastCosine() int32 {
	if r.MinSimilarity == nil || *r.MinSimilarity == -1 { // Rounding can take a cosine below that.
		return vector.Least
	}
	least := float32(*r.MinSimilarity)
	if float64(least) < *r.MinSimilarity {
		least = math.Nextafter32(least, 2)
	}
	return rank.FromFloat(least)
}

// entrySize is the memory of an entry in a slice that grows.
const entrySize = 24

func (s *Searcher) findNear(ctx context.Context) error {
	var full error
	err := s.index.Observer.Time(timing.SemanticLeg, func() error {
		return s.vector.Each(ctx, s.leaves, s.request.Vector, s.index.Effort, s.request.LeastCosine(), func(e rank.Entry) {
			if full = cmp.Or(full, s.hold(entrySize)); full == nil {
				s.near = append(s.near, e)
			}
		})
	})
	slices.SortFunc(s.near, byRow)
	return cmp.Or(full, err)
}

func byRow(a, b rank.Entry) int {
	return cmp.Or(cmp.Compare(a.Leaf, b.Leaf), cmp.Compare(a.Row, b.Row))
}

// eachMatchOrNear visits the rows that the words match, and in their places the near ones that those lack.
func (s *Searcher) eachMatchOrNear(ctx context.Context, visit lexical.Visitor) (err error) {
	near := s.near
	var rows []uint32
	var scores []int32
	// addNear takes those of a leaf that come before a row.
	addNear := func(leaf int32, before uint32) {
		for ; len(near) > 0 && near[0].Leaf == leaf && near[0].Row < before; near = near[1:] {
			rows, scores = append(rows, near[0].Row), append(scores, s.nearScore(near[0].Score))
			if len(rows) >= batchSize {
				visit(leaf, rows, scores)
				rows, scores = rows[:0], scores[:0]
			}
		}
	}
	finishLeaves := func(before int32) {
		for len(near) > 0 && near[0].Leaf < before {
			leaf := near[0].Leaf
			addNear(leaf, math.MaxUint32)
			visit(leaf, rows, scores)
			rows, scores = rows[:0], scores[:0]
		}
	}
	if s.request.Lexical {
		err = s.lexical.Each(ctx, s.scoresLater, func(leaf int32, matched []uint32, matchScores []int32) {
			finishLeaves(leaf)
			for i, row := range matched {
				if addNear(leaf, row); len(near) > 0 && near[0].Leaf == leaf && near[0].Row == row {
					near = near[1:]
				}
				rows, scores = append(rows, row), append(scores, matchScores[i])
			}
			visit(leaf, rows, scores)
			rows, scores = rows[:0], scores[:0]
		})
	}
	finishLeaves(math.MaxInt32)
	return err
}

// nearScore is that of a match by meaning alone. Beside words it is below 0, and so behind all of theirs.
func (s *Searcher) nearScore(cosine int32) int32 {
	if s.request.Lexical {
		return rank.FromFloat(rank.ToFloat(cosine) - 2)
	}
	return cosine
}

// isOnlyNear reports whether a match has its score from nearScore.
func (s *Searcher) isOnlyNear(e rank.Entry) bool {
	return s.request.matchesNear() && (!s.request.Lexical || e.Score < 0)
}

// describeNear says which legs have found a candidate that was sorted among the matches.
func (s *Searcher) describeNear(c *Candidate) {
	if i, found := slices.BinarySearchFunc(s.near, c.Entry, byRow); found {
		c.Cosine = new(cosineOf(s.near[i].Score))
	}
	if c.OnlyNear = s.isOnlyNear(c.Entry); c.OnlyNear {
		c.LegScore = 0
	}
}

func cosineOf(score int32) float64 { return min(max(float64(rank.ToFloat(score)), -1), 1) }
