package reindex

import (
	"context"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/write"
	"searchd/core/internal/writer"
)

const (
	pageSize = 1000
	// A batch stops growing at these, however few its chunks.
	maxBatchBytes = 16 << 20
	maxBatchPages = 16
)

// A position is a point in the order of version, and then id.
type position struct {
	version uint64
	id      string
}

// A batch is a stretch of the walk: the sources in it that the branch lacks.
type batch struct {
	sources       []*segment.Source
	chunks, bytes int
	from, to      catalog.Pins
	end           position
	// last says that main has nothing after it.
	last bool
}

func (b *batch) add(source *segment.Source) {
	b.sources, b.chunks, b.bytes = append(b.sources, source), b.chunks+max(write.CountChunks(source), 1), b.bytes+write.Weight(source)
}

// next reads on from where the walk is, until it has so many chunks.
func (j *job) next(main, branch *writer.Content, chunks int) batch {
	b := batch{from: main.Ref().Pins, to: branch.Ref().Pins, end: j.walked}
	var text segment.TextReader
	for range maxBatchPages {
		page, more := main.Changes(b.end.version, b.end.id, pageSize)
		for _, info := range page {
			if b.chunks >= chunks || b.bytes >= maxBatchBytes {
				return b
			}
			b.end = position{info.Version, info.ID}
			if branch.Stamp(info.ID) != main.Stamp(info.ID) {
				b.add(main.Source(&text, info.ID))
			}
		}
		b.last = !more
		if b.last {
			break
		}
	}
	return b
}

// prune takes off the branch whatever is not a copy of a source of main, and starts
// the walk afresh.
func (j *job) prune(ctx context.Context) error {
	j.main, j.walked = 0, position{}
	// After this, no snapshot is older than the root that called for the job.
	if err := j.edit(ctx, 0, func(_, _ *writer.Draft) error { return nil }); err != nil {
		return err
	}
	for after, more := "", true; more; {
		var stale []string
		err := j.read(ctx, func(main, branch *writer.Content) {
			j.main = main.Ref().Generation
			var page []segment.Info
			page, more = branch.Sources(after, pageSize)
			for _, info := range page {
				after = info.ID
				if branch.Stamp(info.ID) != main.Stamp(info.ID) {
					stale = append(stale, info.ID)
				}
			}
		})
		if err == nil && stale != nil {
			err = j.edit(ctx, 0, func(_, branch *writer.Draft) error {
				branch.Mirror(nil, stale)
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
