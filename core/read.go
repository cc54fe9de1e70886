package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"searchd/core/internal/registry"
	"searchd/core/internal/segment"
	"searchd/core/internal/write"
	"searchd/internal/limits"
)

// read runs f on a snapshot, unless the scope does not exist. If f is cut short
// by a damaged copy, it runs again.
func (s *Scope) read(ctx context.Context, f func(*snapshot)) error {
	_, err := mending(ctx, s, func() (none struct{}, err error) {
		snap, err := s.snapshot(ctx)
		if snap == nil {
			return none, err
		}
		defer snap.release()
		return none, s.failure(segment.Guard(func() error {
			f(snap)
			return nil
		}))
	})
	return err
}

// mending is Writer.WithRepair for a read, which takes no lock while all is well.
func mending[T any](ctx context.Context, s *Scope, read func() (T, error)) (T, error) {
	result, err := read()
	if !s.engine.scopes.IsDamagedCopy(err) {
		return result, err
	}
	if err := s.use(func(open *registry.Scope) error { return open.Repair(ctx) }); err != nil {
		return result, err
	}
	return read()
}

// Known returns those of the hashes that have a vector on a live chunk, sorted
// and once each. An upsert need not send vectors for them.
func (s *Scope) Known(ctx context.Context, hashes []string) ([]string, error) {
	if err := checkCount("hashes", len(hashes), limits.Hashes); err != nil {
		return nil, err
	}
	for i, hash := range hashes {
		if err := checkHash("", hash); err != nil {
			return nil, within(fmt.Sprintf("hashes[%d]", i), err)
		}
	}
	known := []string{}
	err := s.read(ctx, func(snap *snapshot) {
		if known = known[:0]; snap.space == nil {
			return
		}
		for _, hash := range slices.Compact(slices.Sorted(slices.Values(hashes))) {
			if snap.held.Vector(write.ParseHash(hash)) != nil {
				known = append(known, hash)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return known, nil
}

// Sources returns one page of the scope's sources. It reads no text.
func (s *Scope) Sources(ctx context.Context, q SourcesQuery) (SourcesPage, error) {
	limit, err := pageLimit(q.Limit)
	if err != nil {
		return SourcesPage{}, err
	}
	page := SourcesPage{Sources: []SourceInfo{}}
	st := staleChunkers{scope: s, known: map[string]bool{}}
	var locked error
	err = s.read(ctx, func(snap *snapshot) {
		if snap.held.Ref().Pins.Key != "" {
			if locked = s.unlock(snap); locked != nil {
				return
			}
		}
		var infos []segment.Info
		var more bool
		if q.Stale {
			infos, more = snap.held.SourcesCutBy(func(stored []byte) bool { return st.isStale(ctx, stored) }, q.After, limit)
		} else {
			infos, more = snap.held.Sources(q.After, limit)
		}
		for _, info := range infos {
			info.Revision = snap.key.OpenRevision(info.Revision)
			page.Sources = append(page.Sources, sourceInfo(info))
		}
		if more {
			page.Next = new(infos[limit-1].ID)
		}
	})
	if err = cmp.Or(err, locked, publicError(st.err)); err != nil {
		return SourcesPage{}, err
	}
	return page, nil
}

func pageLimit(given int) (int, error) {
	if given < 0 || given > limits.Page {
		return 0, invalid("limit", "is %d; it must be 1 to %d", given, limits.Page)
	}
	return cmp.Or(given, limits.Page), nil
}

func sourceInfo(info segment.Info) SourceInfo {
	source := SourceInfo{Source: info.ID, Revision: info.Revision, Chunks: info.Chunks}
	if info.At != "" {
		source.At = &info.At
	}
	return source
}

// Status describes the scope.
func (s *Scope) Status(ctx context.Context) (Status, error) {
	var status Status
	err := s.read(ctx, func(snap *snapshot) {
		root, live := snap.held.Root, snap.held.Live()
		status = Status{
			Exists: true, Sources: int(live.Sources), Chunks: int(live.Chunks),
			Space: snap.space.clone(), Semantic: "off", Version: snap.version,
			Segments: len(snap.views), Erasure: Erasure{HeldBy: snap.whole.HeldBy(s.ref)},
		}
		for _, v := range snap.views {
			status.Bytes += v.Size()
		}
		if snap.space != nil {
			status.Semantic = "on"
		}
		status.Embedder = recordOf(snap.held.Ref().Pins)
		status.KeyID, status.OtherKey = snap.held.Ref().Pins.Key, s.unlock(snap) != nil
		status.StaleAnalysis = snap.staleAnalysis()
		if root.ReindexBranch() != nil {
			status.Reindex = new(s.describeReindex(snap.whole))
		}
		if due := root.EraseBy(); !due.IsZero() {
			status.Erasure.Pending, status.Erasure.DueAt = true, new(due.UTC().Truncate(time.Millisecond))
		}
		if len(root.Holds) > 0 {
			status.Erasure.HeldBy = append(status.Erasure.HeldBy, HeldByBackup)
		}
	})
	return status, err
}
