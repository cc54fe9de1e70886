// Package prepare owns the costly work that is done on sources before they
// reach a scope's writer: finding their vectors, and analysing their words.
package prepare

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/analysis"
	"searchd/core/internal/segment"
)

// Less text than this is not worth a goroutine of its own.
const minShare = 64 << 10

// Parallel calls f for each index below n, on all cores, until one call fails.
// Indexes start in order and a started call is not cancelled, so the error
// returned is that of the lowest index that fails.
func Parallel(ctx context.Context, n int, f func(i int) error) error {
	if n == 1 {
		return f(0)
	}
	errs := make([]error, n)
	var next atomic.Int64
	group, stopped := errgroup.WithContext(ctx)
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for stopped.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					break
				}
				if errs[i] = f(i); errs[i] != nil {
					return errs[i]
				}
			}
			return nil
		})
	}
	if group.Wait() != nil {
		return errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
	}
	return ctx.Err()
}

// Weight estimates the bytes that a source takes in memory and in a segment.
func Weight(source *segment.Source) int {
	weight := 64 + len(source.ID) + len(source.Title)
	for _, section := range source.Sections {
		weight += len(section.Heading) + len(section.Location)
		for _, chunk := range section.Chunks {
			weight += 64 + len(chunk.Text) + 4*len(chunk.Vector)
		}
	}
	return weight
}

// TextSize returns the bytes of a source's text, each part counted once.
func TextSize(source *segment.Source) int {
	size := len(source.ID) + len(source.Title)
	for _, section := range source.Sections {
		size += len(section.ID) + len(section.Heading) + len(section.Location)
		for _, line := range section.Context {
			size += len(line)
		}
		for _, chunk := range section.Chunks {
			size += len(chunk.Text)
		}
	}
	return size
}

// Analyse is segment.Analyse, shared among the cores when there is much text.
func Analyse(a *analysis.Analyser, sources []*segment.Source) []*segment.Analysed {
	total := 0
	for _, source := range sources {
		total += Weight(source)
	}
	share := max(minShare, total/runtime.GOMAXPROCS(0)+1)

	analysed := make([]*segment.Analysed, len(sources))
	var workers sync.WaitGroup
	from, weight := 0, 0
	for i, source := range sources {
		if weight += Weight(source); weight >= share && i+1 < len(sources) {
			in, out := sources[from:i+1], analysed[from:]
			workers.Go(func() { copy(out, segment.Analyse(a, in)) })
			from, weight = i+1, 0
		}
	}
	if from < len(sources) {
		copy(analysed[from:], segment.Analyse(a, sources[from:]))
	}
	workers.Wait()
	return analysed
}
