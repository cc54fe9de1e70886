package reindex

import (
	"context"

	"searchd/core/internal/catalog"
	"searchd/core/internal/prepare"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
)

const (
	pageSize = 1000
	// A lot stops growing at these, however few its chunks.
	maxLotBytes = 16 << 20
	maxLotPages = 16
)

// A place is one in the order of version, and then id.
type place struct {
	version uint64
	id      string
}

// A lot is a stretch of the walk: the sources in it that the branch lacks.
type lot struct {
	sources       []*segment.Source
	chunks, bytes int
	from, to      catalog.Pins
	end           place
	// last says that main has nothing after it.
	last bool
}

func (l *lot) add(source *segment.Source) {
	chunks := 0
	for _, section := range source.Sections {
		chunks += len(section.Chunks)
	}
	l.sources, l.chunks, l.bytes = append(l.sources, source), l.chunks+max(chunks, 1), l.bytes+prepare.Weight(source)
}

// next reads on from where the walk is, until it has so many chunks.
func (j *Job) next(main, branch *writer.Content, chunks int) lot {
	l := lot{from: main.Ref().Pins, to: branch.Ref().Pins, end: j.walked}
	var text segment.TextReader
	for range maxLotPages {
		page, more := main.Changes(l.end.version, l.end.id, pageSize)
		for _, info := range page {
			if l.chunks >= chunks || l.bytes >= maxLotBytes {
				return l
			}
			if l.end = (place{info.Version, info.ID}); branch.Stamp(info.ID) != main.Stamp(info.ID) {
				l.add(main.Source(&text, info.ID))
			}
		}
		if l.last = !more; l.last {
			break
		}
	}
	return l
}

// prune takes off the branch whatever is not a copy of a source of main, and starts
// the walk afresh.
func (j *Job) prune(ctx context.Context) error {
	j.main, j.walked = 0, place{}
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
				if after = info.ID; branch.Stamp(info.ID) != main.Stamp(info.ID) {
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
