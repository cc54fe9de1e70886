package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/audit"
	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/storage"
)

const (
	parallelSends = 4
	bufferSize    = 256 << 10
)

// wanted returns the objects to send or to compare. One is taken on trust if the
// destination's root reaches it and it has the right size.
func (r *run) wanted() []catalog.ID {
	sizes := map[catalog.ID]int64{}
	for _, object := range r.found {
		sizes[object.ID] = object.Size
	}
	trusted, stated := map[catalog.ID]bool{}, r.old.SegmentObjects()
	for _, id := range r.old.Content() {
		trusted[id] = !r.verify && sizes[id] > 0 && (stated[id] == 0 || stated[id] == sizes[id])
	}
	return slices.DeleteFunc(r.Root.Content(), func(id catalog.ID) bool { return trusted[id] })
}

func (r *run) sendAll(ctx context.Context) error {
	var mu sync.Mutex
	source := audit.NewVerifier(audit.Request{Store: r.from.Store, Cache: r.from.Cache, Scope: r.scope}, r.Root)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelSends)
	for _, id := range r.wanted() {
		group.Go(func() error {
			err := source.With(ctx, id, func(data []byte) error {
				sent, err := r.send(ctx, id.Key(r.scope), data)
				mu.Lock()
				if sent {
					r.Sent, r.SentBytes = r.Sent+1, r.SentBytes+int64(len(data))
				}
				mu.Unlock()
				if errors.Is(err, segment.ErrCorrupt) { // The source's file was cut short.
					return err
				}
				return atDestination(err)
			})
			if _, atDest := errors.AsType[destinationError](err); !atDest && errors.Is(err, storage.ErrNotFound) {
				return r.explainMissing(ctx, id)
			}
			return err
		})
	}
	return group.Wait()
}

// explainMissing tells a lost object from one that was collected because the hold had ended.
func (r *run) explainMissing(ctx context.Context, id catalog.ID) error {
	newest, err := catalog.Load(ctx, r.from.Store, r.scope)
	if err != nil {
		return err
	}
	if !slices.Contains(slices.Collect(newest.Objects()), id) {
		return errHoldLost
	}
	return fmt.Errorf("%w: %s is missing", catalog.ErrCorrupt, id.Key(r.scope))
}

// send makes the destination's object equal to data. A name is never used twice,
// so other bytes under it are damage, and are replaced.
func (r *run) send(ctx context.Context, key string, data []byte) (sent bool, err error) {
	if slices.ContainsFunc(r.found, func(object catalog.Listed) bool { return object.Key == key }) {
		if same, err := r.has(ctx, key, data); same || err != nil {
			return false, err
		}
		if err := r.to.Delete(ctx, key); err != nil {
			return false, err
		}
	}
	err = r.to.Create(ctx, key, func(w io.Writer) error {
		// The store is given a buffer, since it may read on a goroutine with no guard.
		buffer := make([]byte, min(len(data), bufferSize))
		return segment.Guard(func() error {
			for piece := range slices.Chunk(data, bufferSize) {
				if _, err := w.Write(buffer[:copy(buffer, piece)]); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err != nil && !errors.Is(err, storage.ErrExists) {
		return false, err
	}
	same, err := r.has(ctx, key, data)
	if err == nil && !same {
		err = errors.Join(fmt.Errorf("%s reads back as other bytes than were sent", key), r.to.Delete(ctx, key))
	}
	return err == nil, err
}

// has reports whether the destination's object is exactly data.
func (r *run) has(ctx context.Context, key string, data []byte) (same bool, err error) {
	body, err := catalog.Fetch(ctx, r.to, key, 0, storage.ToEnd)
	if errors.Is(err, storage.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer body.Close()
	buffer := make([]byte, min(len(data)+1, bufferSize))
	err = segment.Guard(func() error {
		for {
			n, err := body.Read(buffer)
			if !bytes.HasPrefix(data, buffer[:n]) {
				return nil
			}
			data = data[n:]
			if err == io.EOF {
				same = len(data) == 0
				return nil
			} else if err != nil {
				return err
			}
		}
	})
	return same, err
}
