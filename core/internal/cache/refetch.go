package cache

import (
	"errors"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// triesPerScope bounds WithRefetch on a disk that damages copies as fast as they are made.
const triesPerScope = 4

// ErrUnreliable is not damage, since the store's objects are sound.
var ErrUnreliable = errors.New("the local copies keep getting damaged: check the cache's disk, and that no other program writes there")

// A GoneError says that an object was not in the store when a read wanted a block of it. Either
// the snapshot is so old that the object has been collected, or that is lost.
type GoneError struct{ ID catalog.ID }

func (e GoneError) Error() string { return "object " + e.ID.String() + " is gone" }

// WithRefetch runs work that reads the segments of so many scopes. Whenever that meets a
// damaged copy or an object that is gone, it has refetch see to that, and runs work again.
// So it reports damage only if that is in the store.
func (c *Cache) WithRefetch(scopes int, work func() error, refetch func(damage error) error) error {
	for try := 1; try <= triesPerScope*scopes; try++ {
		before := c.refetched.Load()
		damage := work()
		if !c.isDamagedCopy(damage) {
			return damage
		}
		// One copy can be damaged while another is being fetched.
		if err := refetch(damage); err != nil && !c.isDamagedCopy(err) {
			return err
		}
		// The first try may have read copies that were no longer in use. If a later one
		// leaves none to replace, then its checksums hold, and the object itself is wrong.
		if try > 1 && c.refetched.Load() == before {
			return damage
		}
	}
	return ErrUnreliable
}

// NoteRefetch must be called once reads no longer see a copy that was found damaged,
// or an object that was gone.
func (c *Cache) NoteRefetch() { c.refetched.Add(1) }

// isDamagedCopy reports whether an error comes from reading a copy, and not from
// downloading the object in the store, so that another download may cure it.
func (c *Cache) isDamagedCopy(err error) bool {
	if err == nil || c.local != nil {
		return false
	}
	_, gone := errors.AsType[GoneError](err)
	return gone || errors.Is(err, segment.ErrCorrupt)
}
