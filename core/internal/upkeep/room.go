package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/internal/limits"
)

// ErrNoRoom is the failure of a rewrite that was stopped before it could fill the disk.
var ErrNoRoom = errors.New("no room to rewrite a segment")

// uploadWithinRoom stores a rewrite's segment, unless that would take the room that writes
// need. It goes by an estimate, before any work. If the segment outgrows both that and
// the room, the estimate is raised, so that the next attempt stops before it starts.
func (k *Scheduler) uploadWithinRoom(ctx context.Context, r *writer.Rewrite, write func(io.Writer) error) (*segment.Segment, error) {
	w := k.writer
	var plain, estimate float64
	w.Between(func(log *catalog.Log) {
		maps.DeleteFunc(k.growth, func(id catalog.ID, _ float64) bool { return log.Root().Segment(id) == nil })
		for i, view := range r.Views {
			size := liveSize(view)
			plain, estimate = plain+size, estimate+size*max(1, k.growth[r.Inputs[i]])
		}
	})
	room := &roomWriter{pool: k.pool, free: func() int64 { return w.Cache.Room(w.Scope) }}
	defer room.release()
	if err := room.extend(int64(estimate)); err != nil {
		return nil, err
	}
	made, err := w.Cache.Upload(ctx, w.Scope, r.ID, func(out io.Writer) error {
		room.out = out
		return write(room)
	})
	if errors.Is(err, ErrNoRoom) {
		w.Between(func(*catalog.Log) {
			for _, id := range r.Inputs {
				k.growth[id] = float64(room.wanted) / plain
			}
		})
	}
	return made, err
}

// liveSize estimates the bytes that a view's live rows take.
func liveSize(view *segment.View) float64 {
	live, all := view.Live(), view.Counts()
	return float64(view.Size()) * float64(live.Sources+live.Chunks) / float64(max(1, all.Sources+all.Chunks))
}

// A roomWriter passes on only as many bytes as the disk has room for, beside the headroom and
// what other rewrites were promised.
type roomWriter struct {
	pool *Pool
	free func() int64
	out  io.Writer
	// left is what it was promised and has yet to write.
	written, left int64
	// wanted is the whole size that it last asked for.
	wanted int64
}

// extend asks for room for more bytes.
func (w *roomWriter) extend(more int64) error {
	w.wanted = w.written + w.left + more
	needed := w.pool.promised.Add(more) + min(w.wanted, limits.RewriteHeadroom)
	if free := w.free(); free < needed {
		w.pool.promised.Add(-more)
		return fmt.Errorf("%w: it needs %d bytes free, and the disk has %d", ErrNoRoom, needed, free)
	}
	w.left += more
	return nil
}

func (w *roomWriter) Write(p []byte) (int, error) {
	size := int64(len(p))
	if size > w.left {
		const step = 8 // Asking for an eighth more each time makes the questions few.
		if err := w.extend(size - w.left + w.written/step); err != nil {
			return 0, err
		}
	}
	w.written, w.left = w.written+size, w.left-size
	defer w.pool.promised.Add(-size)
	return w.out.Write(p)
}

func (w *roomWriter) release() { w.pool.promised.Add(-w.left) }
