package segment

import (
	"slices"
	"sync"
)

// A Cache keeps what searches derive from a segment, and drops what was used longest ago. It
// lies in the object that holds the values, and so never outlives them or turns stale.
type Cache struct {
	mu sync.Mutex
	// entries has the last used first.
	entries []cacheEntry
	// sources is the number of the segment's sources, by which its size is bounded.
	sources int
}

type cacheEntry struct {
	key   CacheKey
	value any
	bytes int
}

// A CacheKey names a derived value: what kind of thing it is, and of what it was made.
type CacheKey struct{ Kind, Of string }

// The bounds of a Cache. The last entry is kept whatever its size.
const (
	cacheEntries        = 256
	cacheBytesPerSource = 288
	cacheLeastBytes     = 16 << 10
)

// rowsPerVectorSource makes the VectorCache smaller than the others, at 36 bytes a row.
const rowsPerVectorSource = 8

// Cached returns the value under a key, which derive makes if it is not there. Searches may derive
// it side by side, since one that waited for another would hold on to its turn on the processor.
func Cached[T any](c *Cache, key CacheKey, derive func() (value T, bytes int, err error)) (T, error) {
	if value := c.find(key); value != nil {
		return value.(T), nil
	}
	value, bytes, err := derive()
	if err == nil {
		c.add(cacheEntry{key, value, bytes})
	}
	return value, err
}

func (c *Cache) find(key CacheKey) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, e := range c.entries {
		if e.key == key {
			copy(c.entries[1:], c.entries[:i])
			c.entries[0] = e
			return e.value
		}
	}
	return nil
}

func (c *Cache) add(added cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = slices.DeleteFunc(c.entries, func(e cacheEntry) bool { return e.key == added.key })
	c.entries = slices.Insert(c.entries, 0, added)
	room := cacheLeastBytes + cacheBytesPerSource*c.sources
	for i, e := range c.entries {
		if room -= e.bytes; i > 0 && room < 0 || i == cacheEntries {
			c.entries = slices.Delete(c.entries, i, len(c.entries))
			return
		}
	}
}

// FieldCache is for what depends on the values of fields, if none of them IsPatched.
func (s *Segment) FieldCache() *Cache { return s.FieldIndex().cache }

// VectorCache is for what depends on the vectors alone.
func (s *Segment) VectorCache() *Cache { return &s.vectorCache }

// CacheFor returns the cache for what is derived from one subject.
func (s *Segment) CacheFor(subject string) *Cache {
	switch {
	case s.IsPatched(subject):
		return s.PatchCache()
	case IsField(subject):
		return s.FieldCache()
	}
	return &s.cache
}
