package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"searchd/core/internal/analysis"
	"searchd/core/internal/handle"
	"searchd/core/internal/segment"
	"searchd/core/internal/write"
	"searchd/internal/limits"
)

// read runs f on a snapshot, unless the scope does not exist. If f meets a damaged
// copy of a segment, it runs again.
func (s *Scope) read(ctx context.Context, f func(*handle.Snapshot) error) error {
	return s.withRefetch(ctx, func() error {
		snap, err := s.snapshot(ctx)
		if snap == nil {
			return err
		}
		defer snap.Release()
		return s.failure(segment.Guard(func() error { return f(snap) }))
	})
}

// withRefetch runs a read, and again after it has met a damaged copy of a segment.
func (s *Scope) withRefetch(ctx context.Context, read func() error) error {
	return s.failure(s.engine.shared.WithRefetch(ctx, 1, read))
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
	err := s.read(ctx, func(snap *handle.Snapshot) error {
		if snap.Pins.Space != nil {
			distinct := slices.Compact(slices.Sorted(slices.Values(hashes)))
			known = append(known, slices.DeleteFunc(distinct, func(hash string) bool { return snap.Vector(write.ParseHash(hash)) == nil })...)
		}
		return nil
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
	st := staleChunkers{scope: s, requested: q.Chunker, known: map[string]bool{}}
	err = s.read(ctx, func(snap *handle.Snapshot) error {
		if err := s.unlockRevisions(snap); err != nil {
			return err
		}
		var infos []segment.Info
		var more bool
		if q.Stale {
			infos, more = snap.SourcesCutBy(func(stored []byte) bool { return st.isStale(ctx, stored) }, q.After, limit)
		} else {
			infos, more = snap.Sources(q.After, limit)
		}
		for _, info := range infos {
			page.Sources = append(page.Sources, sourceInfo(snap, info))
		}
		if more {
			page.Next = new(infos[limit-1].ID)
		}
		return st.err
	})
	if err != nil {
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

// unlockRevisions comes before sourceInfo. A scope with plain terms can be listed under any key.
func (s *Scope) unlockRevisions(snap *handle.Snapshot) error {
	if snap.Pins.Key == "" {
		return nil
	}
	return s.handle().Unlock(snap)
}

func sourceInfo(snap *handle.Snapshot, info segment.Info) SourceInfo {
	source := SourceInfo{Source: info.ID, Revision: snap.Key.OpenRevision(info.Revision), Chunks: info.Chunks}
	if info.At != "" {
		source.At = &info.At
	}
	return source
}

// Status describes the scope.
func (s *Scope) Status(ctx context.Context) (Status, error) {
	var status Status
	err := s.read(ctx, func(snap *handle.Snapshot) error {
		root, live := snap.Root, snap.Live()
		status = Status{
			Exists: true, Sources: int(live.Sources), Chunks: int(live.Chunks),
			Space: spaceOf(snap.Pins), Semantic: "off", Version: snap.Ref().Version,
			Segments: len(snap.Views), Erasure: Erasure{HeldBy: snap.Whole.HeldBy(s.ref)}, Embedder: recordOf(snap.Pins),
			KeyID: snap.Pins.Key, OtherKey: s.handle().Unlock(snap) != nil,
			StaleAnalysis: snap.Pins.Analysis < analysis.FirstVersion, NewerAnalysis: snap.Pins.Analysis < analysis.Version && snap.Pins.Key == "",
		}
		for _, v := range snap.Views {
			status.Bytes += v.Size()
		}
		if snap.Pins.Space != nil || snap.Pins.AwaitsModel() {
			status.Semantic = "on"
		}
		if named := pinnedWeights(snap.Pins, root.Settings.SearchableOver(new(s.settings()).searchable())); named != nil {
			status.Searchable = &named
		}
		if owed := snap.Owed(); owed > 0 {
			status.PendingVectors, status.Embedding = int(owed), s.describeEmbedding(snap.Pins, owed)
		}
		if root.ReindexBranch() != nil {
			status.Reindex = new(s.describeReindex(snap.Whole))
		}
		if due := root.EraseBy(); !due.IsZero() {
			status.Erasure.Pending, status.Erasure.DueAt = true, new(due.UTC().Truncate(time.Millisecond))
			status.Erasure.Warning = s.engine.shared.Scopes.ErasureWarning(s.name)
		}
		if len(root.Holds) > 0 {
			status.Erasure.HeldBy = append(status.Erasure.HeldBy, HeldByBackup)
		}
		return nil
	})
	return status, err
}
