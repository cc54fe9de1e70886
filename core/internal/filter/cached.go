package filter

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/digest"
	"searchd/core/internal/segment"
)

// cachedFrom is the number of sources from which a segment remembers the rows of a filter. A page
// that searches while people type sends the same one with every letter.
const cachedFrom = 4096

// rows returns the rows that pass, dead or not. The caller must not change them.
func (c *Condition) rows(ctx context.Context, v *segment.View, hold segment.Hold) (*roaring.Bitmap, error) {
	if v.Counts().Sources < cachedFrom {
		return c.evaluate(ctx, v, hold)
	}
	return segment.Cached(c.cacheIn(v), c.cacheKey("rows"), func() (*roaring.Bitmap, int, error) {
		rows, err := c.evaluate(ctx, v, hold)
		return rows, int(rows.GetSizeInBytes()), err
	})
}

// RowBits has a bit for each row, dead or not, which is set if that passes. The caller must not
// change them.
func (c *Condition) RowBits(ctx context.Context, v *segment.View, hold segment.Hold) ([]uint64, error) {
	return segment.Cached(c.cacheIn(v), c.cacheKey("bits"), func() ([]uint64, int, error) {
		rows, err := c.evaluate(ctx, v, hold)
		words := make([]uint64, (v.Rows()+63)/64)
		rows.WriteDenseTo(words)
		return words, 8 * len(words), err
	})
}

func (c *Condition) cacheIn(v *segment.View) *segment.Cache {
	switch {
	case c.mentions(v.IsPatched):
		return v.PatchCache()
	case c.mentions(segment.IsField):
		return v.FieldCache()
	}
	return v.CacheFor(Source)
}

func (c *Condition) cacheKey(kind string) segment.CacheKey {
	sum := c.digest.Load()
	if sum == nil {
		h := digest.New()
		c.Hash(h)
		bytes := h.Sum()
		sum = new(string(bytes[:]))
		c.digest.Store(sum)
	}
	return segment.CacheKey{Kind: kind, Of: *sum}
}
