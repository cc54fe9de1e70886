package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"searchd/core/internal/query"
	"searchd/core/internal/rank"
)

// rrfOffset damps the lead of a leg's first few ranks.
const rrfOffset = 60

// A Fusion says how the legs' rankings become one.
type Fusion struct {
	// Weights multiply each leg's share of a score.
	Weights [rank.Legs]float64
	// ByScore takes a leg's share from its score, scaled so that the leg's best is 1
	// and its floor is 0. Otherwise the share is 1/(60 + rank).
	ByScore bool
}

// A Hit is a section that one leg or both found. When grouping it is a source or a
// value, and each leg may have found it by another section.
type Hit struct {
	// Best is the candidate to show: the lexical leg's, or else the semantic leg's.
	Best *query.Candidate
	// Found has nil for a leg that did not find the hit. A listed hit has neither.
	Found [rank.Legs]*query.Candidate
	// Rank counts from 1 in each leg.
	Rank  [rank.Legs]int
	Share [rank.Legs]float64
	// InLieu stands in for the semantic share of a chunk whose vector is owed.
	InLieu float64
	// Score is the sum of those three.
	Score     float64
	Reranking Reranking
}

// creditNear gives each leg its due of a hit that was sorted among the matches of both.
func (h *Hit) creditNear() {
	if h.Best.Cosine != nil {
		byMeaning := *h.Best
		byMeaning.Leg, byMeaning.LegScore = rank.Semantic, *h.Best.Cosine
		h.Found[rank.Semantic] = &byMeaning
	}
	if h.Best.OnlyNear {
		h.Found[rank.Lexical] = nil
	}
}

// A fuser holds the memory of fusion.
type fuser struct {
	hits    []Hit
	ordered []*Hit
	index   map[hitKey]int
	// copies has the lexical leg's hits by their words, with Dedupe.
	copies map[string]int
	// values numbers those that hits are grouped by.
	values map[string]uint32
	scores []float64
	// reordered says that a hit has more than its legs' shares.
	reordered bool
}

type hitKey struct {
	scope, leaf int32
	group       uint32
}

func (f *fuser) keyOf(c *query.Candidate) hitKey {
	if c.GroupValue == nil {
		return hitKey{c.Scope, c.Leaf, c.Group}
	}
	if _, ok := f.values[string(c.GroupValue)]; !ok {
		f.values[string(c.GroupValue)] = uint32(len(f.values))
	}
	return hitKey{scope: -1, group: f.values[string(c.GroupValue)]}
}

// fuse makes one ranking of the legs, and returns at most n hits of it.
func (d *driver) fuse(ctx context.Context, scopes executor, n int) ([]*Hit, error) {
	f, sorted := &d.fuser, d.summary.Sorted
	d.joinLegs(sorted)
	// One leg is in order already, unless it is the semantic one under a sort.
	ordered := len(d.legs[rank.Semantic]) == 0 && !f.reordered || len(d.legs[rank.Lexical]) == 0 && !sorted
	// The legs' ranks tie in pairs all the way down, and ids are slow to read, so what
	// cannot be among the first n is dropped before ties are broken.
	hits, least := f.hits, 0.0
	if ordered {
		hits = hits[:min(len(hits), n)]
	} else {
		least = f.nthScore(n)
	}
	f.ordered = f.ordered[:0]
	for i := range hits {
		if hits[i].Score >= least {
			f.ordered = append(f.ordered, &hits[i])
		}
	}
	if ordered {
		return f.ordered, nil
	}
	if err := scopes.identify(ctx, d.bestOf(f.ordered)); err != nil {
		return nil, err
	}
	slices.SortFunc(f.ordered, func(a, b *Hit) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return d.compareSortKeys(a.Best, b.Best)
	})
	return f.ordered[:min(len(f.ordered), n)], nil
}

// addSectionScores reorders the first of the lexical leg, once all scopes are merged. Scores
// only rise by it, so those stay ahead of the rest.
func (d *driver) addSectionScores() {
	if d.WholeSections == 0 || d.summary.Listed {
		return
	}
	byWords, weight := d.legs[rank.Lexical], d.SectionWeight
	for i, c := range byWords {
		if i >= d.WholeSections {
			c.SectionScore, c.SectionLegScore = 0, 0
		}
		c.SectionLegScore *= weight
		c.LegScore += c.SectionLegScore
		// The mean is in proportion to the sum, and fits the integer.
		if added := float64(weight * float64(c.SectionScore)); d.Boost == nil {
			c.Score = int32(math.Ceil((float64(c.Score) + added) / (1 + weight)))
		} else {
			c.Score = rank.FromFloat(float32((d.linear(rank.Lexical, c.Score) + float64(added*c.Boost)) / (1 + weight)))
		}
	}
	slices.SortStableFunc(byWords[:min(len(byWords), d.WholeSections)], func(a, b *query.Candidate) int { return cmp.Compare(b.Score, a.Score) })
}

// boostNearest reorders the semantic leg, once the nearest of all scopes are known.
func (d *driver) boostNearest() {
	if d.Boost == nil {
		return
	}
	for _, c := range d.legs[rank.Semantic] {
		c.Score = rank.BoostedCosine(c.Score, c.Boost)
	}
	slices.SortStableFunc(d.legs[rank.Semantic], func(a, b *query.Candidate) int { return cmp.Compare(b.Score, a.Score) })
}

// joinLegs makes a hit of each section that a leg found, with its shares unless a sort
// will order it.
func (d *driver) joinLegs(sorted bool) {
	f := &d.fuser
	both := len(d.legs[rank.Lexical]) > 0 && len(d.legs[rank.Semantic]) > 0
	if f.index == nil {
		f.index, f.copies, f.values = map[hitKey]int{}, map[string]int{}, map[string]uint32{}
	}
	clear(f.index)
	clear(f.copies)
	clear(f.values)
	f.hits, f.reordered = f.hits[:0], false
	for leg, candidates := range d.legs {
		place := 0
		for i, c := range candidates {
			place = d.nextPlace(leg, place)
			at := len(f.hits)
			if both && leg == rank.Lexical {
				f.note(c, at)
			} else if both {
				at = f.find(c)
			}
			if at == len(f.hits) {
				f.hits = append(f.hits, Hit{Best: c})
			}
			hit := &f.hits[at]
			if hit.Found[leg] != nil { // A nearer copy has given it this leg's share.
				continue
			}
			if !d.summary.Listed {
				hit.Found[leg] = c
			}
			if !sorted {
				hit.Rank[leg], hit.Share[leg] = place, d.share(leg, i, place, d.Fusion.Weights[leg])
				hit.Score += hit.Share[leg]
			}
		}
	}
	if !sorted {
		d.makeUpForOwed()
	}
}

func (f *fuser) note(byWords *query.Candidate, at int) {
	if f.index[f.keyOf(byWords)] = at; byWords.Digest != nil {
		f.copies[string(byWords.Digest)] = at
	}
}

// find returns the place of a semantic candidate's hit, which may be a new one. The legs may prefer
// different copies of a passage, which gets the shares of both.
func (f *fuser) find(c *query.Candidate) int {
	if at, ok := f.index[f.keyOf(c)]; ok {
		return at
	}
	if at, ok := f.copies[string(c.Digest)]; ok {
		return at
	}
	return len(f.hits)
}

// nextPlace returns the rank that follows another in a leg. The semantic one passes over those
// that makeUpForOwed gives away, or the few chunks with vectors would have all the first.
func (d *driver) nextPlace(leg, place int) int {
	for byWords := d.legs[rank.Lexical]; leg == rank.Semantic && place < len(byWords) && byWords[place].Owed; {
		place++
	}
	return place + 1
}

// makeUpForOwed counts a chunk that waits for its vector as if the semantic leg had placed it
// where the lexical one did. The lexical leg's hits come first among all.
func (d *driver) makeUpForOwed() {
	for i, c := range d.legs[rank.Lexical] {
		if hit := &d.fuser.hits[i]; c.Owed {
			hit.InLieu = max(d.share(rank.Lexical, i, i+1, d.Fusion.Weights[rank.Semantic])-hit.Share[rank.Semantic], 0)
			hit.Score += hit.InLieu
			d.fuser.reordered = true
		}
	}
}

// nthScore returns the nth best score, or the least if there are fewer hits.
func (f *fuser) nthScore(n int) float64 {
	f.scores = f.scores[:0]
	for i := range f.hits {
		f.scores = append(f.scores, f.hits[i].Score)
	}
	slices.Sort(f.scores)
	return f.scores[max(0, len(f.scores)-n)]
}

// share returns what candidate i of a leg adds to its hit's score, at some rank and weight.
func (d *driver) share(leg, i, place int, weight float64) float64 {
	candidates := d.legs[leg]
	if !d.Fusion.ByScore {
		return weight / float64(rrfOffset+place)
	}
	best, floor := d.linear(leg, candidates[0].Score), d.linear(leg, d.floor(leg))
	if best <= floor {
		return weight
	}
	return weight * max((d.linear(leg, candidates[i].Score)-floor)/(best-floor), 0)
}

// floor returns the score at which a leg's share is zero. That is the leg's last score, so
// that a section which it just missed loses little. It is the least possible score where
// the lexical leg missed no match, and where one leg runs: its depth then follows the
// offset, and a score must be the same on any page. The semantic leg's least is any MinSimilarity.
func (d *driver) floor(leg int) int32 {
	candidates := d.legs[leg]
	switch n := len(candidates); {
	case leg == rank.Semantic && d.MinSimilarity != nil && d.Boost == nil && (!d.Lexical || n < d.Depth):
		return rank.FromFloat(float32(*d.MinSimilarity))
	case d.Lexical && d.Vector != nil && (n == d.Depth || leg == rank.Semantic):
		return candidates[n-1].Score
	case leg == rank.Semantic:
		return rank.FromFloat(-1)
	}
	return 0
}

// linear returns a number that is proportional to the leg's own score.
func (d *driver) linear(leg int, score int32) float64 {
	if leg == rank.Semantic || d.Boost != nil {
		return float64(rank.ToFloat(score))
	}
	return float64(score)
}
