package query

import (
	"bytes"
	"cmp"
	"slices"

	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
)

// FacetCounts has the number of matching sources for each of a field's keys.
type FacetCounts map[string]int

// A Facet is a field's value, and the number of sources that have it.
type Facet struct {
	Value any
	Count int
}

// Counts reports whether the request asks for anything that describes all its matches.
func (r *Request) Counts() bool { return r.Count || r.countsSources() }

func (r *Request) countsSources() bool { return len(r.Facets)+len(r.Stats)+len(r.Ranges) > 0 }

// A counter fills in a Summary from all the matches.
type counter struct {
	*Searcher
	out *Summary
	// facets has each field's counts in each leaf so far.
	facets [][]keyCounts

	// The rest is about the present leaf, which is nil before the first.
	leaf   *rank.Leaf
	stats  []statsCounter
	ranges []rangeCounter
	// sources are the distinct ones of a batch, and next is the least that is not counted yet.
	sources []uint32
	next    uint32
}

func (s *Searcher) newCounter(out *Summary) *counter {
	out.Stats, out.Ranges = s.request.NoNumbers()
	return &counter{Searcher: s, out: out, facets: make([][]keyCounts, len(s.request.Facets))}
}

// NoNumbers returns a Summary's Stats and Ranges for no matches.
func (r *Request) NoNumbers() (stats []Stats, ranges [][]int) {
	for _, asked := range r.Ranges {
		ranges = append(ranges, make([]int, len(asked.Bounds)+1))
	}
	return make([]Stats, len(r.Stats)), ranges
}

func (c *counter) visit(b *batch) error {
	if c.out.Total += len(b.rows); !c.request.countsSources() {
		return nil
	}
	if leaf := &c.leaves[b.leaf]; leaf != c.leaf {
		if err := c.enter(leaf); err != nil {
			return err
		}
	}
	sources := c.distinct(b.sources)
	for _, leaves := range c.facets {
		leaves[len(leaves)-1].add(sources)
	}
	for i := range c.stats {
		c.stats[i].add(sources)
	}
	for i := range c.ranges {
		c.ranges[i].add(sources)
	}
	return nil
}

// distinct returns those of some ascending sources that are not counted yet, each once.
func (c *counter) distinct(sources []uint32) []uint32 {
	if c.leaf.IsFlat() {
		return sources
	}
	c.sources = c.sources[:0]
	for _, source := range sources {
		if source >= c.next {
			c.sources, c.next = append(c.sources, source), source+1
		}
	}
	return c.sources
}

func (c *counter) enter(leaf *rank.Leaf) error {
	c.finishLeaf()
	c.leaf, c.next, c.stats, c.ranges = leaf, 0, c.stats[:0], c.ranges[:0]
	for i, name := range c.request.Facets {
		column := leaf.CheapColumn(name)
		if err := c.hold(4 * column.Codes); err != nil {
			return err
		}
		c.facets[i] = append(c.facets[i], keyCounts{column, 1, make([]uint32, column.Codes+1)})
	}
	for _, name := range c.request.Stats {
		c.stats = append(c.stats, newStatsCounter(leaf.Segment, name))
	}
	for i, asked := range c.request.Ranges {
		c.ranges = append(c.ranges, newRangeCounter(leaf.Segment, asked, c.out.Ranges[i]))
	}
	return c.hold(0)
}

func (c *counter) finishLeaf() {
	for i := range c.stats {
		c.out.Stats[i].Add(c.stats[i].stats())
	}
}

func (c *counter) finish() (err error) {
	c.finishLeaf()
	c.out.Facets = make([]FacetCounts, len(c.facets))
	for i := 0; i < len(c.facets) && err == nil; i++ {
		c.out.Facets[i], err = c.sumLeaves(c.facets[i])
	}
	return err
}

// checkEvery is the number of keys between two looks at the context.
const checkEvery = 4096

// keyCounts has the number of matching sources for each of a field's codes in one segment.
// Those below first have been taken.
type keyCounts struct {
	column *segment.Column
	first  int
	counts []uint32
}

// add counts by codes, and so reads no key.
func (k *keyCounts) add(sources []uint32) {
	codes, counts := k.column.Least, k.counts
	if !k.column.HasSeveral() {
		for _, source := range sources {
			counts[codes[source]]++
		}
		return
	}
	for _, source := range sources {
		for _, code := range k.column.All(source) {
			counts[code]++
		}
	}
}

// peek moves to the first key that any source has, and returns it, or nil at the end.
func (k *keyCounts) peek() []byte {
	for ; k.first < len(k.counts); k.first++ {
		if k.counts[k.first] > 0 {
			return k.column.Key(uint32(k.first))
		}
	}
	return nil
}

// nextKey takes the least key of all the leaves, with the sum of its counts, or returns nil
// at the end. heads has each leaf's peek.
func nextKey(leaves []keyCounts, heads [][]byte) (key []byte, count int) {
	for _, head := range heads {
		if head != nil && (key == nil || bytes.Compare(head, key) < 0) {
			key = head
		}
	}
	for i := range leaves {
		if key != nil && heads[i] != nil && bytes.Equal(heads[i], key) {
			count += int(leaves[i].counts[leaves[i].first])
			leaves[i].first++
			heads[i] = leaves[i].peek()
		}
	}
	return key, count
}

// Add takes in the counts of other scopes, and returns by how many bytes it grew.
func (f FacetCounts) Add(other FacetCounts) (grown int) {
	for key, n := range other {
		if f[key] == 0 {
			grown += len(key) + entryBytes
		}
		f[key] += n
	}
	return grown
}

// sumLeaves adds up one field's counts in the order of its keys. With a limit it keeps only
// what may be among the commonest, so a field of unique values costs no memory for each.
func (s *Searcher) sumLeaves(leaves []keyCounts) (FacetCounts, error) {
	limit := s.request.FacetLimit
	type counted struct {
		key   []byte
		count int
	}
	heads := make([][]byte, len(leaves))
	for i := range leaves {
		heads[i] = leaves[i].peek()
	}
	var kept []counted
	toBeat, uncharged := 0, 0
	for n := 1; ; n++ {
		key, count := nextKey(leaves, heads)
		if key == nil || n%checkEvery == 0 {
			if err := s.hold(uncharged); err != nil {
				return nil, err
			}
			uncharged = 0
		}
		if key == nil {
			break
		}
		if count > toBeat { // A later key loses a tie.
			kept = append(kept, counted{key, count})
		}
		if limit == 0 || n <= 2*limit {
			uncharged += len(key) + entryBytes
		}
		if limit > 0 && len(kept) == 2*limit {
			slices.SortStableFunc(kept, func(a, b counted) int { return b.count - a.count })
			kept, toBeat = kept[:limit], kept[limit-1].count
		}
	}
	counts := make(FacetCounts, len(kept))
	for _, k := range kept {
		counts[string(k.key)] = k.count
	}
	return counts, nil
}

// Commonest returns up to limit values, by count and then by value. It fails if a key is
// damaged.
func (counts FacetCounts) Commonest(limit int) ([]Facet, error) {
	type counted struct {
		key   string
		count int
	}
	all := make([]counted, 0, len(counts))
	for key, n := range counts {
		all = append(all, counted{key, n})
	}
	slices.SortFunc(all, func(a, b counted) int { return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.key, b.key)) })
	facets := make([]Facet, min(len(all), limit))
	return facets, segment.Guard(func() error {
		for i := range facets {
			facets[i] = Facet{segment.FieldValue(all[i].key), all[i].count}
		}
		return nil
	})
}
