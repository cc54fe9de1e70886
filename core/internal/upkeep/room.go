package upkeep

import (
	"errors"
	"fmt"
	"maps"

	"searchd/core/internal/catalog"
	"searchd/internal/limits"
)

// ErrNoRoom is the failure of a rewrite that was stopped before it could fill the disk.
var ErrNoRoom = errors.New("no room to rewrite a segment")

// withinRoom runs a rewrite's uploads, unless they would take the room that writes need. It goes
// by an estimate for each input, before any work. If the uploads outgrow both that and the room,
// the estimate is raised, so that the next attempt stops before it starts.
func (k *Scheduler) withinRoom(inputs []catalog.ID, sizes []float64, upload func(*room) error) error {
	var plain, estimate float64
	k.writer.Between(func(log *catalog.Log) {
		maps.DeleteFunc(k.growth, func(id catalog.ID, _ float64) bool { return log.Root().Segment(id) == nil })
		for i, size := range sizes {
			plain, estimate = plain+size, estimate+size*max(1, k.growth[inputs[i]])
		}
	})
	r := &room{pool: k.pool, free: func() int64 { return k.writer.Cache.Room(k.writer.Scope) }}
	defer r.release()
	if err := r.extend(int64(estimate)); err != nil {
		return err
	}
	err := upload(r)
	if errors.Is(err, ErrNoRoom) {
		k.writer.Between(func(*catalog.Log) {
			for _, id := range inputs {
				k.growth[id] = float64(r.wanted) / plain
			}
		})
	}
	return err
}

// spareRoom returns how much a large rewrite could be given now.
func (k *Scheduler) spareRoom() int64 {
	return k.writer.Cache.Room(k.writer.Scope) - k.pool.promised.Load() - limits.RewriteHeadroom
}

// A room gives a rewrite only as many bytes as the disk has, beside the headroom and what other
// rewrites were promised.
type room struct {
	pool *Pool
	free func() int64
	// left is what it was promised and has yet to take.
	taken, left int64
	// wanted is the whole size that it last asked for.
	wanted int64
}

// extend asks for room for more bytes.
func (r *room) extend(more int64) error {
	r.wanted = r.taken + r.left + more
	needed := r.pool.promised.Add(more) + min(r.wanted, limits.RewriteHeadroom)
	if free := r.free(); free < needed {
		r.pool.promised.Add(-more)
		return fmt.Errorf("%w: it needs %d bytes free, and the disk has %d", ErrNoRoom, needed, free)
	}
	r.left += more
	return nil
}

// take gives room for an object. The caller calls written once that is on the disk, or has failed.
func (r *room) take(size int64) (written func(), err error) {
	if size > r.left {
		if err := r.extend(size - r.left); err != nil {
			return nil, err
		}
	}
	r.taken, r.left = r.taken+size, r.left-size
	return func() { r.pool.promised.Add(-size) }, nil
}

// use runs write, if there is room for its size.
func (r *room) use(size int64, write func() error) error {
	written, err := r.take(size)
	if err != nil {
		return err
	}
	defer written()
	return write()
}

func (r *room) release() { r.pool.promised.Add(-r.left) }
