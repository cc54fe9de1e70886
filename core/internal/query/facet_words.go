package query

import (
	"math/bits"

	"searchd/core/internal/segment"
)

// wordsFrom is the number of sources from which a segment gets facetWords.
const wordsFrom = 4096

// facetWords have, for each source, the codes of several facets side by side. Counting waits for
// memory once for each array that it reads, and a sidebar asks for the same facets every time.
type facetWords []uint32

// packFacets gives the present leaf words for as many facets as fit, if those are several.
func (c *counter) packFacets() {
	if c.words = nil; c.leaf.Counts().Sources < wordsFrom {
		return
	}
	var fitting []*keyCounts
	names, used := "", 0
	for i, leaves := range c.facets {
		k := &leaves[len(leaves)-1]
		name, width := c.request.Facets[i], bits.Len(uint(k.column.Codes))
		// The words outlast patches, so they leave out the fields that those change.
		if width > 0 && used+width <= 32 && !k.column.HasSeveral() && !c.leaf.IsPatched(name) {
			k.shift, k.mask = uint(used), uint32(1<<width-1)
			fitting, names, used = append(fitting, k), names+name+"\x00", used+width
		}
	}
	if len(fitting) < 2 {
		return
	}
	c.words, _ = segment.Cached(c.leaf.FieldCache(), segment.CacheKey{Kind: "facet words", Of: names}, func() (facetWords, int, error) {
		words := make(facetWords, len(fitting[0].column.Least))
		for _, k := range fitting {
			for source, code := range k.column.Least {
				words[source] |= code << k.shift
			}
		}
		return words, 4 * len(words), nil // So Cached cannot fail.
	})
}

// addFacets counts some sources of the present leaf in every facet.
func (c *counter) addFacets(sources []uint32) {
	buffer := c.codeBuffer(2 * len(sources))
	words, spare := buffer[:len(sources)], buffer[len(sources):]
	if all := c.words; all != nil {
		for i, source := range sources {
			words[i] = all[source]
		}
	}
	for _, leaves := range c.facets {
		k := &leaves[len(leaves)-1]
		if c.words == nil || k.mask == 0 {
			k.add(sources, spare)
			continue
		}
		counts, shift, mask := k.counts, k.shift%32, k.mask
		for _, word := range words {
			counts[word>>shift&mask]++
		}
	}
}
