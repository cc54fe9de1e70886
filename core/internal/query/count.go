package query

import (
	"slices"

	"searchd/core/internal/rank"
)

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
	words  facetWords
	stats  []statsCounter
	ranges []rangeCounter
	// sources are the distinct ones of a batch, and next is the least that is not counted yet.
	sources []uint32
	next    uint32
}

func (s *Searcher) newCounter(out *Summary) *counter {
	out.Stats, out.Ranges = s.request.NoNumbers()
	s.counts = s.counts[:0]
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
	c.addFacets(sources)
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
		c.facets[i] = append(c.facets[i], keyCounts{column: column, cache: leaf.CacheFor(name), first: 1, counts: c.zeroCounts(column.Codes + 1)})
	}
	c.packFacets()
	for _, name := range c.request.Stats {
		c.stats = append(c.stats, newStatsCounter(leaf.Segment, name))
	}
	for i, asked := range c.request.Ranges {
		c.ranges = append(c.ranges, newRangeCounter(leaf.Segment, asked, c.out.Ranges[i]))
	}
	return c.hold(0)
}

// keptCounts is the number of counts whose memory a Searcher keeps from one search to the next.
const keptCounts = 32 << 10

func (c *counter) zeroCounts(n int) []uint32 {
	used := len(c.counts)
	if used+n > keptCounts {
		return make([]uint32, n)
	}
	c.counts = slices.Grow(c.counts, n)[:used+n]
	clear(c.counts[used:])
	return c.counts[used:]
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
		c.out.Facets[i], err = c.sumFacet(c.request.Facets[i], c.facets[i])
	}
	return err
}
