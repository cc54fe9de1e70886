package repair

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/analysis"
	"searchd/core/internal/audit"
	"searchd/core/internal/cache"
	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/write"
	"searchd/core/internal/writer"
	"searchd/core/storage"
)

// maxBatchMemory bounds the sources that are indexed again at once. Each batch makes a
// segment, and upkeep merges those later.
const maxBatchMemory = 128 << 20

// A damagedSegment is one that is to be dropped. Its bitmaps hold its ordinals.
type damagedSegment struct {
	row    catalog.Segment
	pins   catalog.Pins
	params segment.Params
	// segment is nil if nothing in the file verifies.
	segment *segment.Segment
	// wanted has the sources that some ref had live, and readable those of them that are saved.
	wanted, readable *roaring.Bitmap
	salvaged         []writer.Salvaged
	// lost has those that some ref loses, and nameable those of them that are surely live.
	// Both are nil if the segment has left the scope by other means.
	lost, nameable *roaring.Bitmap
}

// isLost reports whether an error says that an object is damaged or missing.
func isLost(err error) bool { return writer.IsDamage(err) || errors.Is(err, storage.ErrNotFound) }

// salvage finds the readable sources of a segment, and stores them if the job is confirmed.
func (j *job) salvage(ctx context.Context, s *damagedSegment) (err error) {
	s.segment, err = j.open(ctx, &s.row)
	switch {
	case isLost(err):
		return nil
	case err != nil:
		return err
	case s.pins.Key != "" && !s.segment.CanMerge(): // Keyed terms have no text to be derived from.
		return nil
	}
	var text segment.TextReader
	var batches []*batch
	for ordinal := range roaring.Values(s.wanted) {
		if err := ctx.Err(); err != nil {
			return err
		}
		source := text.SoundSource(s.segment, ordinal)
		if source == nil {
			continue
		}
		s.readable.Add(ordinal)
		cost := write.Memory(source, &s.pins)
		if len(batches) == 0 || batches[len(batches)-1].memory+cost > min(maxBatchMemory, j.scope.Memory.Size()) {
			batches = append(batches, &batch{sources: roaring.New()})
		}
		batches[len(batches)-1].add(ordinal, cost)
	}
	if !j.confirmed || len(batches) == 0 {
		return nil
	}
	if s.pins.Key != "" {
		return j.mergeReadable(ctx, s)
	}
	for _, b := range batches {
		if err := j.indexAgain(ctx, s, b); err != nil {
			return err
		}
	}
	return nil
}

// open maps the best bytes there are for a segment: a sound copy, or else the stored object.
func (j *job) open(ctx context.Context, row *catalog.Segment) (*segment.Segment, error) {
	if sound := j.soundCopy(ctx, row); sound != nil {
		return sound, nil
	}
	s, err := segment.OpenDamaged(row.HeadSize(), func(object int) (*os.File, error) {
		if object == 0 {
			return audit.Open(ctx, j.auditRequest(), row.ID)
		}
		if object > len(row.Packs) {
			return nil, catalog.ErrCorrupt
		}
		file, err := audit.Open(ctx, j.auditRequest(), row.Packs[object-1].ID)
		if errors.Is(err, storage.ErrNotFound) {
			return nil, nil
		}
		return file, err
	})
	if err != nil {
		return nil, err
	}
	if err := cache.Matches(row.Size, s.Counts(), row); err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

// soundCopy returns nil unless the segment survives in the cache, or in a mapping that
// has outlived its file. The caller releases it.
func (j *job) soundCopy(ctx context.Context, row *catalog.Segment) *segment.Segment {
	if snapshot := j.writer.LoadedFor(writer.NoRef); snapshot != nil {
		defer snapshot.Release()
		for _, ref := range snapshot.Root.Refs {
			if view := snapshot.At(ref.Name).View(row.ID); view != nil && view.Hydrated() && view.Verify() == nil {
				view.Retain()
				return view.Unpatched()
			}
		}
	}
	s, err := j.writer.Cache.Map(ctx, j.scope.Name, row, 0)
	if err != nil {
		return nil
	}
	if !s.Hydrated() || s.Verify() != nil {
		s.Release()
		return nil
	}
	return s
}

// A batch is the sources of one new segment, with the memory that indexing them takes.
type batch struct {
	sources *roaring.Bitmap
	memory  int64
}

func (b *batch) add(ordinal uint32, memory int64) {
	b.sources.Add(ordinal)
	b.memory += memory
}

// indexAgain stores a batch as a write would, from its text and vectors alone. So it does
// not matter whether the postings, the terms or the vector index are sound.
func (j *job) indexAgain(ctx context.Context, s *damagedSegment, b *batch) error {
	analyser, err := analysis.NewOfVersion(s.pins.Language, s.pins.Analysis)
	if err != nil {
		return err
	}
	lease := j.scope.Memory.Lease()
	defer lease.Release()
	if err := lease.Wait(ctx, min(b.memory, j.scope.Memory.Size())); err != nil {
		return err
	}
	var sources []*segment.Source
	err = segment.Guard(func() error {
		var text segment.TextReader
		for ordinal := range roaring.Values(b.sources) {
			sources = append(sources, text.Source(s.segment, ordinal))
		}
		return nil
	})
	if err != nil {
		return err
	}
	params := s.params
	params.UnitVectors = true
	analysed, err := segment.AnalyseWithRoom(analyser, s.pins.Searchable, sources, func(int, int) error { return ctx.Err() })
	if err != nil {
		return err
	}
	return j.store(ctx, s, b.sources, func(out io.Writer) error { return segment.Write(out, analysed, params) })
}

// mergeReadable stores the readable sources with the terms that they have.
func (j *job) mergeReadable(ctx context.Context, s *damagedSegment) error {
	return segment.Guard(func() error {
		readable := segment.NewView(s.segment, roaring.AndNot(allSources(&s.row), s.readable))
		for _, views := range segment.Split([]*segment.View{readable}, maxBatchMemory) {
			sources := roaring.AndNot(s.readable, views[0].Dead())
			if err := j.store(ctx, s, sources, func(out io.Writer) error { return segment.Merge(ctx, out, views, s.params) }); err != nil {
				return err
			}
		}
		return nil
	})
}

func (j *job) store(ctx context.Context, s *damagedSegment, sources *roaring.Bitmap, build func(io.Writer) error) error {
	var id catalog.ID
	j.writer.Between(func(log *catalog.Log) { id = log.Begin() })
	j.uploads = append(j.uploads, id)
	var data writer.Buffer
	if err := build(&data); err != nil {
		return err
	}
	if err := j.writer.Cache.Upload(ctx, j.scope.Name, id, data.Size(), data.CopyTo); err != nil {
		return err
	}
	row := catalog.Segment{ID: id, Size: data.Size(), Sources: int64(sources.GetCardinality()), Owes: s.row.Owes, Patches: s.row.Patches}
	err := segment.Guard(func() error {
		for ordinal := range roaring.Values(sources) {
			from, to := s.segment.SourceRows(ordinal)
			row.Chunks += int64(to - from)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if writer.WantsIndexing(&row, s.params) {
		row.IndexAt = time.UnixMilli(time.Now().UnixMilli())
	}
	s.salvaged = append(s.salvaged, writer.Salvaged{Row: row, Sources: sources})
	return nil
}
