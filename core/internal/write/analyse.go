package write

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// Less text than this is not worth a goroutine of its own.
const minShare = 64 << 10

// analyse cuts the text that will be stored into terms.
func (b *batch) analyse(ctx context.Context) error {
	if err := b.reserveMemory(); err != nil {
		return err
	}
	todo := b.opsThat((*Op).lacksTerms)
	if len(todo) == 0 {
		return nil
	}
	sources := make([]*segment.Source, len(todo))
	for i, o := range todo {
		sources[i] = o.chunked
	}
	found := account{batch: b, counting: "the words that it has so far"}
	analysed, err := found.analyse(&b.target.pins, sources, ctx.Err)
	if err != nil {
		return err
	}
	if b.key != nil {
		b.key.Conceal(analysed)
	}
	for i, o := range todo {
		o.analysed = analysed[i]
	}
	return nil
}

// analyse is analyseSources that charges the words as they are found.
func (a *account) analyse(pins *catalog.Pins, sources []*segment.Source, stopped func() error) ([]*segment.Analysed, error) {
	return analyseSources(pins, sources, func(words, terms int) error {
		return cmp.Or(a.add(int64(words)*bytesPerFoundWord+int64(terms)*bytesPerFoundTerm), stopped())
	})
}

func (o *Op) lacksTerms() bool { return o.needsTerms && o.analysed == nil }

// analyseSources is segment.AnalyseWithRoom, shared among the cores when there is much text.
func analyseSources(pins *catalog.Pins, sources []*segment.Source, room func(words, terms int) error) ([]*segment.Analysed, error) {
	analyser, err := analysis.NewOfVersion(pins.Language, pins.Analysis)
	if err != nil {
		return nil, err
	}
	total := 0
	for _, source := range sources {
		total += Weight(source)
	}
	share := max(minShare, total/shareOfCores()+1)

	analysed := make([]*segment.Analysed, len(sources))
	analyse := func(from, to int) error {
		part, err := segment.AnalyseWithRoom(analyser, pins.Searchable, sources[from:to], room)
		copy(analysed[from:], part)
		return err
	}
	var workers errgroup.Group
	from, weight := 0, 0
	for i, source := range sources {
		weight += Weight(source)
		if weight >= share && i+1 < len(sources) {
			first := from
			workers.Go(func() error { return analyse(first, i+1) })
			from, weight = i+1, 0
		}
	}
	err = analyse(from, len(sources))
	return analysed, cmp.Or(workers.Wait(), err)
}
